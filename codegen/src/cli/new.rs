use std::path::PathBuf;

use a2a_codegen::printable;
use a2a_codegen::scaffold::{Project, ProjectLanguage, Template};

use super::{Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which must be empty if it exists
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The project's language
    #[arg(long)]
    lang: ProjectLanguage,
    /// A contract, an Agent Card or an agent's URL, whose skills get handlers to fill in
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// The kind of project
    #[arg(long, value_enum, default_value_t)]
    template: Template,
}

pub fn run(args: Args) -> Outcome {
    let mut project = Project::new(args.lang, &args.folder);
    (project.template, project.source) = (args.template, args.from);
    for warning in project.create()? {
        eprintln!("{warning}");
    }
    let folder = printable(&args.folder.display().to_string());
    eprintln!("Created {folder}. To start it, run this in that folder:\n");
    if let Some(install) = args.lang.install_command() {
        eprintln!("  {install}");
    }
    eprintln!("  a2a-codegen dev\n\nIts README.md says how to test and deploy it.");
    Ok(Status::Fine)
}
