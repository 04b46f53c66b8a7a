//! Lays text out, and makes users' text safe to put in code.

use std::fmt::Write;

use serde_json::Value;

/// The width that generated code keeps to where it can.
pub const WIDTH: usize = 100;

/// Whether a character can hide or reorder what stands around it in an editor.
fn is_deceptive(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The lines of a comment that holds `text`, none over `width` but for a long word.
/// Paragraphs and the items of lists stay apart.
pub fn comment_lines(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for source in text.trim().lines() {
        let source = source.replace(is_deceptive, " ");
        let is_blank = source.trim().is_empty();
        let starts_item = ["- ", "* "]
            .iter()
            .any(|mark| source.trim_start().starts_with(mark));
        let mut needs_line = starts_item || lines.last().is_none_or(String::is_empty);
        if is_blank && !needs_line {
            lines.push(String::new());
        }
        for word in source.split_whitespace() {
            match lines.last_mut() {
                Some(line) if !needs_line && line.len() + 1 + word.len() <= width => {
                    line.push(' ');
                    line.push_str(word);
                }
                _ => lines.push(word.to_owned()),
            }
            needs_line = false;
        }
    }
    lines
}

/// A string literal that Python and TypeScript both read as `text`.
pub fn quote(text: &str) -> String {
    json(&text.into())
}

/// The same for [`json`]'s text, in the quotes that spare it most escapes.
pub fn single_quoted(json: &str) -> String {
    format!("'{}'", json.replace('\\', r"\\").replace('\'', r"\'"))
}

/// JSON text on one line, with nothing in it that hides.
pub fn json(value: &Value) -> String {
    without_deception(&value.to_string())
}

/// The same, with a line for each member and item.
pub fn indented_json(value: &Value) -> String {
    Vec::from_iter(format!("{value:#}").lines().map(without_deception)).join("\n")
}

/// JSON text with each character that hides written as an escape.
pub fn without_deception(json: &str) -> String {
    let mut literal = String::new();
    for character in json.chars() {
        if is_deceptive(character) {
            let _ = write!(literal, "\\u{:04x}", character as u32);
        } else {
            literal.push(character);
        }
    }
    literal
}

/// A number as both languages write it: whole ones without a point.
pub fn number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e16 {
        format!("{value}")
    } else {
        format!("{value:?}")
    }
}

/// `open`, the items and `close` on one line if that fits in `room`, or else one item a line.
/// `indent` is that of the line on which it starts, and `step` is one level more.
pub fn list(
    open: &str,
    items: &[String],
    close: &str,
    room: usize,
    indent: &str,
    step: &str,
) -> String {
    let flat = format!("{open}{}{close}", items.join(", "));
    if items.is_empty() || (flat.len() <= room && !flat.contains('\n')) {
        return flat;
    }
    let mut broken = open.trim_end().to_owned();
    for item in items {
        let _ = write!(broken, "\n{indent}{step}{item},");
    }
    format!("{broken}\n{indent}{}", close.trim_start())
}

/// How a language spells JSON.
pub struct JsonSyntax {
    pub null: &'static str,
    /// False, then true.
    pub booleans: [&'static str; 2],
    pub step: &'static str,
    pub key: fn(&str) -> String,
}

impl JsonSyntax {
    /// A literal for `value`, to start on a line with this indentation.
    pub fn literal(&self, value: &Value, indent: &str) -> String {
        let inner = format!("{indent}{}", self.step);
        // Leaves room for the key that may stand before it.
        let room = WIDTH.saturating_sub(indent.len() + 40);
        match value {
            Value::Null => self.null.to_owned(),
            Value::Bool(flag) => self.booleans[usize::from(*flag)].to_owned(),
            Value::Number(number) => number.to_string(),
            Value::String(text) => quote(text),
            Value::Array(items) => {
                let items: Vec<_> = items
                    .iter()
                    .map(|item| self.literal(item, &inner))
                    .collect();
                list("[", &items, "]", room, indent, self.step)
            }
            Value::Object(entries) => {
                let entry = |(key, value): (&String, &Value)| {
                    format!("{}: {}", (self.key)(key), self.literal(value, &inner))
                };
                list(
                    "{",
                    &entries.iter().map(entry).collect::<Vec<_>>(),
                    "}",
                    room,
                    indent,
                    self.step,
                )
            }
        }
    }
}
