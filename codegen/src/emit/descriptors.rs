//! Compiles the protobuf descriptors that the runtimes' gRPC bindings stand on.

use base64::prelude::{BASE64_STANDARD, Engine};
use protox::file::{ChainFileResolver, File as ProtoFile, FileResolver, GoogleFileResolver};

use super::layout::quote;
use super::{File, Language};
use crate::ir::Protocol;
use crate::{Error, Result};

const LINE_LENGTH: usize = 400;

/// The protocol, gRPC's standard services and their imports, as a `FileDescriptorSet` in base64.
pub fn descriptors(protocol: &Protocol) -> Result<&str> {
    if let Some(text) = protocol.descriptors.get() {
        return Ok(text);
    }
    let text = BASE64_STANDARD.encode(compile(protocol)?);
    Ok(protocol.descriptors.get_or_init(|| text))
}

/// The module `core/descriptors` of a runtime.
pub(super) fn file(protocol: &Protocol, language: Language) -> Result<File> {
    let text = descriptors(protocol)?;
    let lines = (0..text.len()).step_by(LINE_LENGTH);
    let lines = Vec::from_iter(lines.map(|at| quote(&text[at..text.len().min(at + LINE_LENGTH)])));
    let about = "The protocol and gRPC's standard services, as a `FileDescriptorSet` in base64.";
    let (extension, code) = match language {
        Language::Python => {
            let lines = lines.join("\n    ");
            (
                "py",
                format!("\"\"\"{about}\"\"\"\n\nDESCRIPTORS = (\n    {lines}\n)"),
            )
        }
        Language::TypeScript => {
            let lines = lines.join(",\n  ");
            (
                "ts",
                format!("/** {about} */\nexport const DESCRIPTORS = [\n  {lines},\n].join(\"\");"),
            )
        }
        _ => {
            let lines = lines.join(",\n        ");
            (
                "rs",
                format!(
                    "//! {about}\n\npub fn base64() -> &'static str {{\n    concat!(\n        {lines},\n    )\n}}"
                ),
            )
        }
    };
    Ok(File::new(format!("core/descriptors.{extension}"), &code))
}

fn compile(protocol: &Protocol) -> Result<Vec<u8>> {
    let own = super::proto::file(protocol)?;
    let mut sources = vec![(own.path, own.text)];
    sources.extend(crate::embedded::runtime("proto"));
    let names = Vec::from_iter(sources.iter().map(|(name, _)| name.clone()));
    let mut resolver = ChainFileResolver::new();
    resolver.add(Sources(sources));
    resolver.add(GoogleFileResolver::new());
    let mut compiler = protox::Compiler::with_file_resolver(resolver);
    compiler
        .include_imports(true)
        .open_files(names)
        .map_err(Error::new)?;
    Ok(compiler.encode_file_descriptor_set())
}

/// Protos by their names.
struct Sources(Vec<(String, String)>);

impl FileResolver for Sources {
    fn open_file(&self, name: &str) -> std::result::Result<ProtoFile, protox::Error> {
        let found = self.0.iter().find(|(known, _)| known == name);
        let (_, text) = found.ok_or_else(|| protox::Error::file_not_found(name))?;
        ProtoFile::from_source(name, text)
    }
}
