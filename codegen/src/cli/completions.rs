use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Outcome, Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "a2a-codegen", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Status::Fine)
}
