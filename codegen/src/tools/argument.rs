//! JSON that is given on the command line.

use std::io::{Read, stdin};

use a2a_codegen::source::{self, Document, MAX_BYTES, Source};
use a2a_codegen::{Error, Result};
use a2a_types::Metadata;
use serde_json::Value;

/// Reads an argument such as that of `--data`: JSON, or `@` and a file of JSON or YAML.
pub fn data(argument: &str) -> Result<Value> {
    let (name, text) = match argument.strip_prefix('@') {
        None => {
            return serde_json::from_str(argument)
                .map_err(|it| Error::at("the argument is not JSON", it));
        }
        Some("-") => {
            let mut text = String::new();
            let read = stdin().take(MAX_BYTES as u64 + 1).read_to_string(&mut text);
            if read.map_err(|cause| Error::at("stdin", cause))? > MAX_BYTES {
                let cause = format!("larger than the limit of {} MiB", MAX_BYTES >> 20);
                return Err(Error::at("stdin", cause));
            }
            ("stdin", text.trim_start_matches('\u{feff}').to_owned())
        }
        Some(path) => (path, source::read_text(path)?),
    };
    Ok(Document::parse(Source::File(name.into()), text)?.value)
}

/// Reads the argument of `--metadata`.
pub fn metadata(argument: Option<&str>) -> Result<Metadata> {
    match argument.map(data).transpose()? {
        None => Ok(Metadata::new()),
        Some(Value::Object(metadata)) => Ok(metadata),
        Some(_) => Err(Error::at("--metadata", "expected an object")),
    }
}
