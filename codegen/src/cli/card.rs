use std::path::PathBuf;

use a2a_codegen::signing::{self, Verdict};
use a2a_codegen::{Result, printable, source};
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::{Format, Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a card with a signature added
    Sign {
        /// An Agent Card of any A2A version, in JSON or YAML
        file: String,
        /// A private key: P-256 for ES256, Ed25519 for EdDSA, or RSA for RS256
        #[arg(long, value_name = "PEM")]
        key: PathBuf,
        /// The id by which verifiers know the key
        #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
        kid: String,
    },
    /// Check that a trusted key signed a card
    Verify {
        /// An Agent Card, or an agent's URL
        source: String,
        /// The trusted keys: a PEM file, or a JWKS file or URL
        #[arg(long, value_name = "PEM|JWKS")]
        key: String,
        /// How to print the result
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

pub fn run(args: Args) -> Outcome {
    match args.command {
        Command::Sign { file, key, kid } => {
            let key = signing::read_signing_key(&key, &kid)?;
            let document = source::read(&file)?;
            super::convert::show(&document.source, &signing::sign(&document, &key)?)?;
            Ok(Status::Fine)
        }
        Command::Verify {
            source,
            key,
            format,
        } => {
            let trust = signing::read_trust_store(&key)?;
            let document = source::read(&source)?;
            let verdict = signing::verify(&document, &trust)?;
            match format {
                Format::Text => show(&printable(&document.source.to_string()), &verdict)?,
                Format::Json => super::print(format_args!("{:#}", json!(verdict)))?,
            }
            Ok(if verdict.valid {
                Status::Fine
            } else {
                Status::Finding
            })
        }
    }
}

fn show(source: &str, verdict: &Verdict) -> Result<()> {
    for pointer in &verdict.ignored {
        let pointer = printable(pointer);
        eprintln!("warning: {source}: {pointer}: ignored, as it is not part of the verified card");
    }
    let outcome = match &verdict.error {
        Some(error) => error.clone(),
        None => format!(
            "valid signature by key `{}`",
            verdict.kid.as_deref().unwrap_or_default()
        ),
    };
    super::print(format_args!("{source}: {}", printable(&outcome)))
}
