use std::path::PathBuf;

use a2a_codegen::{printable, spec_check};
use a2a_types::SPEC_VERSION;

use super::{Format, Outcome, Status, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Name each difference between the model and an a2a.proto
    Check {
        /// The a2a.proto to compare with. Its imports are not needed
        proto: PathBuf,
        /// How to print the differences
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

pub fn run(args: Args) -> Outcome {
    let Command::Check { proto, format } = args.command;
    let differences = spec_check::check(&proto)?;
    let file = proto.display();
    match format {
        Format::Json => print(format_args!("{:#}", serde_json::json!(differences)))?,
        Format::Text if differences.is_empty() => {
            print(printable(&format!(
                "{file} matches the model of A2A {SPEC_VERSION}"
            )))?;
        }
        Format::Text => {
            for difference in &differences {
                let line = difference
                    .line
                    .map(|line| format!(":{line}"))
                    .unwrap_or_default();
                print(printable(&format!("{file}{line}: {difference}")))?;
            }
        }
    }
    Ok(if differences.is_empty() {
        Status::Fine
    } else {
        Status::Finding
    })
}
