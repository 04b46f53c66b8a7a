//! Shows what an agent sends, so that none of it can drive the terminal.

use std::io::{Write, stderr};

use a2a_codegen::printable;
use a2a_types::PartContent;
use serde_json::Value;

use crate::tools::task::Update;

/// What is shown on stderr while a task runs.
#[derive(Default)]
pub struct Terminal {
    /// The last character of a line that chunks have begun.
    last: Option<char>,
}

impl Terminal {
    pub fn show(&mut self, update: &Update) {
        match update {
            Update::Progress(text) => self.note(text),
            Update::Chunk(Value::String(text)) => {
                // A chunk may be a token or a whole sentence. A sentence gets its own line.
                if self.last.is_some_and(|it| ".!?".contains(it))
                    && text.starts_with(char::is_uppercase)
                {
                    self.end_line();
                }
                self.stream(text);
            }
            Update::Chunk(data) => self.line(&data.to_string()),
            Update::Part(part) => match &part.content {
                PartContent::Text(text) => self.stream(text),
                PartContent::Data(data) => self.line(&data.to_string()),
                PartContent::Url(url) => self.note(&format!("file {url}")),
                _ => {
                    self.note(format!("file {}", part.filename.as_deref().unwrap_or("")).trim_end())
                }
            },
        }
    }

    /// Shows a remark, set apart from the agent's chunks.
    pub fn note(&mut self, text: &str) {
        self.line(&format!("[{text}]"));
    }

    pub fn line(&mut self, text: &str) {
        self.end_line();
        write(&(inert(text) + "\n"));
    }

    /// Ends the line that chunks have begun.
    pub fn end_line(&mut self) {
        if self.last.take().is_some() {
            write("\n");
        }
    }

    fn stream(&mut self, text: &str) {
        if !text.is_empty() {
            write(&inert(text));
            self.last = text.chars().next_back().filter(|it| *it != '\n');
        }
    }
}

/// A reader that has stopped listening, like `head`, does not end the call.
fn write(text: &str) {
    _ = stderr().write_all(text.as_bytes());
}

/// The text with its lines and tabs, and with every other control character escaped.
pub fn inert(text: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(printable)).join("\t");
    Vec::from_iter(text.replace("\r\n", "\n").split('\n').map(line)).join("\n")
}

/// Indented JSON, with escapes for the control characters that JSON would let stand.
pub fn json(value: &Value) -> String {
    let text = format!("{value:#}");
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let is_shown = || printable(character.encode_utf8(&mut [0; 4])).starts_with(character);
        if character < '\u{7f}' || is_shown() {
            escaped.push(character);
        } else {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        }
    }
    escaped
}
