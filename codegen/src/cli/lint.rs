use a2a_codegen::{lint, source};

use super::{Format, Outcome, Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// A contract, an Agent Card, an agent's URL, or with --type any protocol document
    source: String,
    /// The document's message type, such as Task or SendMessageRequest
    #[arg(long = "type", value_name = "NAME")]
    type_name: Option<String>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let verdict = lint::check(source::read(&args.source)?, args.type_name.as_deref())?;
    match args.format {
        Format::Text => print(&verdict)?,
        Format::Json => print(format_args!("{:#}", verdict.to_json()))?,
    }
    Ok(if verdict.findings.has_errors() {
        Status::Finding
    } else {
        Status::Fine
    })
}
