use std::path::Path;

use a2a_codegen::breaking::{self, Finding};
use a2a_codegen::contract::{self, Agent};
use a2a_codegen::source::Source;
use a2a_codegen::{Error, Result, printable};
use serde_json::json;

use super::source::TokenArgs;
use super::{Outcome, Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// The new version: a contract, an Agent Card or an agent's URL
    source: String,
    /// The version that callers have: another source, git:REF, or git:REF:PATH if the file moved
    #[arg(long, value_name = "SOURCE|git:REF")]
    against: String,
    /// Let the deliberate break of this name pass, as in margin:output.percent
    #[arg(long, value_name = "NAME")]
    accept: Vec<String>,
    /// Pass if git:REF does not have the contract yet
    #[arg(long)]
    allow_new: bool,
    #[command(flatten)]
    token: TokenArgs,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for a pull request, from a GitHub workflow
    Github,
}

pub fn run(args: Args) -> Outcome {
    let source = Source::parse(&args.source)?;
    let baseline = source.baseline(&args.against)?;
    if let (Source::Url(one), Source::Url(other)) = (&source, &baseline)
        && args.token.is_set()
        && one.origin() != other.origin()
    {
        return Err(Error::new("one token cannot go to two origins"));
    }
    let new = load(&args, &source, &args.source)?;
    let mut findings = match &baseline {
        Source::Git(revision) if args.allow_new && !revision.has_file()? => {
            eprintln!("The contract is new, so it has no callers yet.");
            Vec::new()
        }
        _ => {
            let old = load(&args, &baseline, &args.against)?;
            for (was, is) in new.renamed_types(&old) {
                eprintln!(
                    "warning: the type `{was}` is now `{is}`, so code that names it must change"
                );
            }
            breaking::compare(&old, &new)
        }
    };
    for name in breaking::accept(&mut findings, &args.accept) {
        let name = printable(name);
        eprintln!("warning: no change is named `{name}`, so its --accept can go");
    }
    match args.format {
        Format::Json => print(format_args!("{:#}", json!({"findings": findings})))?,
        _ if findings.is_empty() => print("no breaking changes")?,
        Format::Text => findings.iter().try_for_each(print)?,
        Format::Github => findings.iter().map(annotation).try_for_each(print)?,
    }
    let Some(first) = findings.iter().find(|it| !it.accepted) else {
        return Ok(Status::Fine);
    };
    if !matches!(args.format, Format::Json) {
        let name = printable(&first.name).replace('\'', r"'\''");
        eprintln!("To let a deliberate break pass, name it, as in --accept '{name}'.");
    }
    Ok(Status::Finding)
}

fn load(args: &Args, source: &Source, location: &str) -> Result<Agent> {
    let agent = match source {
        Source::Url(_) => args.token.source(location).load()?,
        _ => contract::from_document(source.read()?)?,
    };
    if !agent.warnings.is_empty() {
        eprintln!("{}\n", agent.warnings);
    }
    Ok(agent)
}

/// GitHub finds a file by its path in the repository, wherever the step runs.
fn annotation(finding: &Finding) -> String {
    let file = &finding.location.file;
    let in_repository = Path::new(file).canonicalize().ok().and_then(|path| {
        let root = path.ancestors().find(|it| it.join(".git").exists())?;
        Some(path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
    });
    finding.github_annotation(in_repository.as_ref().unwrap_or(file))
}
