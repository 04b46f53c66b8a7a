use a2a_codegen::source::Source;
use a2a_codegen::{breaking, contract};
use serde_json::json;

use super::{Format, Outcome, Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// The new version: a contract, an Agent Card or an agent's URL
    source: String,
    /// The version that callers have: another source, git:REF, or git:REF:PATH if the file moved
    #[arg(long, value_name = "SOURCE|git:REF")]
    against: String,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let source = Source::parse(&args.source)?;
    let baseline = source.baseline(&args.against)?;
    let new = contract::from_document(source.read()?)?;
    let old = contract::from_document(baseline.read()?)?;
    for warnings in [&old.warnings, &new.warnings] {
        if !warnings.is_empty() {
            eprintln!("{warnings}\n");
        }
    }
    let findings = breaking::compare(&old, &new);
    match args.format {
        Format::Json => print(format_args!("{:#}", json!({"findings": findings})))?,
        Format::Text if findings.is_empty() => print("no breaking changes")?,
        Format::Text => findings.iter().try_for_each(print)?,
    }
    Ok(if findings.is_empty() {
        Status::Fine
    } else {
        Status::Finding
    })
}
