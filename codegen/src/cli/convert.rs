use a2a_codegen::convert::{Converted, Target, convert};
use a2a_codegen::source::{self, Source};
use a2a_codegen::{Result, printable};

use super::{Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    /// A card or a protocol document of any A2A version, in JSON or YAML
    file: String,
    /// The version to write
    #[arg(long, value_name = "VERSION")]
    to: Target,
    /// What the document is, by its name in 1.0, such as Message, Task or StreamResponse
    #[arg(long = "type", value_name = "NAME", default_value = "AgentCard")]
    type_name: String,
}

pub fn run(args: Args) -> Outcome {
    let document = source::read(&args.file)?;
    show(
        &document.source,
        &convert(&document, &args.type_name, args.to)?,
    )?;
    Ok(Status::Fine)
}

/// Prints the document as the result, and its notes as diagnostics.
pub(super) fn show(source: &Source, converted: &Converted) -> Result<()> {
    let source = printable(&source.to_string());
    for note in &converted.notes {
        eprintln!("warning: {source}: {note}");
    }
    super::print(format_args!("{:#}", converted.value))
}
