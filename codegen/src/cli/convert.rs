#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> super::Outcome {
    Err(a2a_codegen::Error::new("this build has no `convert` command"))
}
