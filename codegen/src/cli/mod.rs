//! The commands: each parses its arguments, calls the library and prints the result.

mod breaking;
mod card;
mod completions;
mod convert;
pub mod generate;
mod lint;
mod migrate;
mod new;
mod source;
mod spec;

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use a2a_codegen::{Error, Result};
use clap::{Parser, Subcommand, ValueEnum};

/// Typed A2A bindings, stubs and agents for Rust, TypeScript and Python.
///
/// Exit status: 0 on success, 1 if a check found something, 2 for bad arguments or input.
#[derive(Parser)]
#[command(name = "a2a-codegen", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a project that runs at once
    New(new::Args),
    /// Write the bindings, and the types, client and server of each source
    Generate(generate::Args),
    #[cfg(feature = "tools")]
    #[command(flatten)]
    Tools(crate::tools::Command),
    /// Report the changes to a contract that break its callers
    Breaking(breaking::Args),
    /// Check a contract, a card or a protocol document against the specification
    Lint(lint::Args),
    /// Convert a card or a protocol document between A2A 1.0 and 0.3
    Convert(convert::Args),
    /// Sign and verify Agent Cards
    Card(card::Args),
    /// Print the SQL that sets up or upgrades a PostgreSQL task store
    Migrate(migrate::Args),
    /// Compare the model with a release of the specification
    Spec(spec::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Cli {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Generate(args) => generate::run(args),
            Command::New(args) => new::run(args),
            Command::Breaking(args) => breaking::run(args),
            Command::Lint(args) => lint::run(args),
            Command::Convert(args) => convert::run(args),
            Command::Card(args) => card::run(args),
            Command::Migrate(args) => migrate::run(args),
            Command::Spec(args) => spec::run(args),
            Command::Completions(args) => completions::run(args),
            #[cfg(feature = "tools")]
            Command::Tools(command) => command.run(),
        }
    }
}

/// How a command that could do its work ended.
pub enum Status {
    Fine,
    Finding,
    /// An exit status that the command's own help explains.
    #[cfg(feature = "tools")]
    Other(u8),
}

pub type Outcome = Result<Status>;

/// How findings are printed.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Prints a line of the result. A reader that has stopped listening, like `head`, is no error.
pub fn print(line: impl Display) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::at("stdout", error)),
        _ => Ok(()),
    }
}
