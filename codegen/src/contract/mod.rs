//! Reads an [`Agent`] from a contract, from an Agent Card of any generation, or from a URL.
//!
//! A contract is first turned into its card, and the agent is always read from a card. So a
//! running agent's URL gives the same result as the contract that it was generated from.

mod agent;
mod builder;
mod bundle;
mod derive;
pub(crate) mod example;
mod extensions;
mod folded;
mod grammar;
mod guide;
mod media_type;
mod payloads;
mod read;
pub(crate) mod strict;
mod type_names;
mod written;

use a2a_types::compat::{RepairKind, repair_card};

pub use agent::{Agent, Payload, Question, Skill};
pub use builder::{Contract, SkillContract};
pub(crate) use extensions::describes_skills;
pub(crate) use folded::LARGE_CARD_BYTES;
pub use grammar::file_types;
pub(crate) use grammar::{is_contract, recognize};

use crate::diagnostic::Report;
use crate::source::{self, Document};
use crate::{Error, Result};
use bundle::Files;

/// Reads the contract or card at a path or a URL, and reports all of its errors at once.
pub fn load(source: &str) -> Result<Agent> {
    from_document(source::read(source)?)
}

/// Reads a contract or a card that is already parsed.
pub fn from_document(document: Document) -> Result<Agent> {
    Ok(examine(document)??)
}

/// The agent, or all that is wrong with it. Fails if the document is no contract or card at all.
pub(crate) fn examine(document: Document) -> Result<Result<Agent, Report>> {
    Ok(examine_folded(document)?.map(Agent::unfolded))
}

/// The same, but a large contract's schemas stay [`folded`].
pub(crate) fn examine_folded(document: Document) -> Result<Result<Agent, Report>> {
    recognize(&document)?;
    let (mut files, mut report) = (Files::new(document), Report::default());
    guide::remove(files.main_value());
    if !is_contract(files.main()) {
        repair(&mut files, &mut report)?;
        return read::agent(files, payloads::Origins::default(), report);
    }
    let lacking = guide::lacking_examples(&files.main().value);
    let origins = derive::card(&mut files, &mut report)?;
    let mut read = read::agent(files, origins, report)?;
    if let Ok(agent) = &mut read {
        guide::add_examples(agent, &lacking);
    }
    Ok(read)
}

/// Replaces a card of any generation with its 1.0 form, and warns of what that leaves out.
fn repair(files: &mut Files, report: &mut Report) -> Result<()> {
    report.extend(grammar::ignored_keys(files.main()));
    let reading = repair_card(files.main_value().take());
    let reading = reading.map_err(|cause| Error::at(&files.main().source, cause))?;
    for dropped in reading
        .repairs
        .into_iter()
        .filter(|it| it.kind == RepairKind::Dropped)
    {
        let warning = files.main().warning(&dropped.pointer, dropped.problem);
        report.push(warning.with_hint(dropped.fix));
    }
    *files.main_value() = reading.value;
    Ok(())
}
