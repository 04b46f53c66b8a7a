use std::path::{Path, PathBuf};

use a2a_codegen::{
    Change, ChangeKind, Config, Error, Language, Plan, Purpose, Result, Target, printable,
};
use serde_json::{Value, json};

use super::source::TokenArgs;
use super::{Format, Outcome, Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// Contracts, Agent Cards, agents' URLs or git+URL#REVISION:PATH. With none, the protocol's bindings alone
    #[arg(value_name = "SOURCE", requires = "lang")]
    sources: Vec<String>,
    /// What to generate. Without it, the targets come from a2a-codegen.toml
    #[arg(long, requires = "out")]
    lang: Option<Language>,
    /// The folder to generate
    #[arg(long, value_name = "DIR", requires = "lang")]
    out: Option<PathBuf>,
    /// The name in the output's manifest
    #[arg(long, value_name = "NAME", requires = "lang")]
    package: Option<String>,
    /// Write only the source's client, as a package that is ready for a registry
    #[arg(long, requires = "lang")]
    client: bool,
    /// Write the bindings alone, as a package of your own naming that is ready for a registry
    #[arg(long, requires = "package", conflicts_with = "client")]
    shared: bool,
    /// The version in the output's manifest [default for a client: the contract's]
    #[arg(long, value_name = "VERSION", requires = "lang")]
    package_version: Option<String>,
    /// The licence in the output's manifest, as an SPDX expression
    #[arg(long, value_name = "SPDX", requires = "lang")]
    license: Option<String>,
    /// The name of the source's module, in snake case [default: from the agent's id or name]
    #[arg(long, value_name = "NAME", requires = "lang")]
    module: Option<String>,
    #[command(flatten)]
    token: TokenArgs,
    /// Read URLs and repositories again, rather than the copies that the output has recorded
    #[arg(long)]
    update: bool,
    /// The config file [default: the nearest a2a-codegen.toml, here or above]
    #[arg(long, value_name = "FILE", conflicts_with = "lang")]
    config: Option<PathBuf>,
    /// Write nothing; show what differs, and exit with 1 if anything does
    #[arg(long)]
    check: bool,
    /// How to print what differs or was written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let plan = Plan::of(&targets(&args)?)?;
    for warning in &plan.warnings {
        eprintln!("{warning}");
    }
    for source in &plan.recorded {
        let source = printable(source);
        eprintln!("Using the recorded copy of {source}; --update reads it again.");
    }
    if !args.check {
        plan.apply()?;
    }
    match args.format {
        Format::Json => print(format_args!(
            "{:#}",
            json!({ "changes": Value::from_iter(plan.changes.iter().map(to_json)) })
        ))?,
        Format::Text if args.check => plan.changes.iter().try_for_each(show)?,
        Format::Text => {}
    }
    let count = plan.changes.len();
    let files = if count == 1 { "file" } else { "files" };
    match (count, args.check) {
        (0, _) => eprintln!("Everything is up to date."),
        (_, false) => eprintln!("Updated {count} {files}."),
        (_, true) => {
            eprintln!("{count} {files} out of date. Run the same command without --check.");
            return Ok(Status::Finding);
        }
    }
    Ok(Status::Fine)
}

fn targets(args: &Args) -> Result<Vec<Target>> {
    if (args.module.is_some() || args.token.is_set()) && args.sources.len() != 1 {
        return Err(Error::new(format_args!(
            "--module and --token-env go with one SOURCE; for several, set them in {}",
            Config::FILE
        )));
    }
    let mut targets = match (args.lang, &args.out) {
        (Some(language), Some(out)) => {
            let mut target = Target::new(language, out);
            target.package.clone_from(&args.package);
            target.version.clone_from(&args.package_version);
            target.license.clone_from(&args.license);
            if args.client {
                target.purpose = Purpose::Client;
            } else if args.shared {
                target.purpose = Purpose::Shared;
            }
            for location in &args.sources {
                let mut source = args.token.source(location);
                source.module.clone_from(&args.module);
                target.sources.push(source);
            }
            vec![target]
        }
        _ => {
            let advice = "write one, or give --lang and --out";
            Config::targets(&find_config(args.config.clone(), advice)?)?
        }
    };
    for target in &mut targets {
        target.update = args.update;
    }
    Ok(targets)
}

/// The config file that was given, or else the nearest one. `advice` says what to do with neither.
pub fn find_config(given: Option<PathBuf>, advice: &str) -> Result<PathBuf> {
    if let Some(path) = given {
        return Ok(path);
    }
    let here = std::env::current_dir().map_err(|error| Error::at("the current folder", error))?;
    let climbs = here
        .ancestors()
        .position(|folder| folder.join(Config::FILE).is_file());
    let climbs = climbs.ok_or_else(|| {
        Error::new(format_args!(
            "there is no {} here or above; {advice}",
            Config::FILE
        ))
    })?;
    Ok(Path::new(&"../".repeat(climbs)).join(Config::FILE))
}

fn show(change: &Change) -> Result<()> {
    let path = printable(&change.path.display().to_string());
    match change.kind() {
        ChangeKind::Missing => print(format_args!("missing: {path}")),
        ChangeKind::Stale => print(format_args!("stale: {path}")),
        ChangeKind::Outdated => print(change.diff().unwrap_or(path)),
    }
}

fn to_json(change: &Change) -> Value {
    json!({ "path": change.path.to_string_lossy(), "kind": change.kind(), "diff": change.diff() })
}
