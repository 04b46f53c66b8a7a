//! Checks a contract, a card or any other protocol document against the specification.
//!
//! Everything else reads leniently. Here, each thing that a reader had to forgive is a finding.

mod card;

use std::fmt;

use a2a_types::compat::{self, Generation};
use a2a_types::{AgentCard, Limits, Model, ModelType};
use serde_json::{Value, json};

use crate::contract::{self, Agent, strict};
use crate::diagnostic::{Diagnostic, Location, Report, Severity, suggest};
use crate::ir::Protocol;
use crate::source::Document;
use crate::{Error, Result, printable};

/// What a document is, and what is wrong with it.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The document's path or URL.
    pub source: String,
    /// The name of its message type, or `contract`.
    pub kind: &'static str,
    /// The generation of the protocol that it was written for.
    pub generation: Generation,
    /// Its errors and warnings.
    pub findings: Report,
}

/// Checks a document as the message type of that name or, without one, as a contract or a card.
pub fn check(document: Document, type_name: Option<&str>) -> Result<Verdict> {
    match type_name {
        None if contract::is_contract(&document) => check_contract(document),
        name => check_message(document, model_type(name.unwrap_or(AgentCard::NAME))?),
    }
}

fn model_type(name: &str) -> Result<&'static ModelType> {
    ModelType::named(name).ok_or_else(|| {
        let names: Vec<_> = ModelType::all().iter().map(|it| it.name).collect();
        let known = || format!("the types are {}", names.join(", "));
        let hint = suggest(name, &names).unwrap_or_else(known);
        Error::new(format_args!("the protocol has no type `{name}`; {hint}"))
    })
}

fn check_contract(document: Document) -> Result<Verdict> {
    contract::recognize(&document).map_err(|cause| {
        Error::new(format_args!(
            "{cause}; other protocol documents need --type"
        ))
    })?;
    let (source, mut findings) = (document.source.to_string(), Report::default());
    card::check_values(&document, &mut findings);
    match contract::examine(document)? {
        Ok(agent) => {
            findings.extend(serving(&agent));
            findings.extend(agent.warnings);
        }
        Err(report) => findings.extend(report),
    }
    Ok(Verdict {
        source,
        kind: "contract",
        generation: Generation::Current,
        findings,
    })
}

/// What would disappoint once a valid contract is served.
fn serving(agent: &Agent) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut add = |severity, location: &Location, message: String, hint: &str| {
        findings.push(Diagnostic::new(severity, location.clone(), message).with_hint(hint));
    };
    let card = agent.extended_card.as_ref().unwrap_or(&agent.card);
    let (size, limit) = (card.to_json().len(), Limits::default().max_card_bytes);
    if size > limit as usize {
        let message = format!("the card takes {size} bytes, and clients read {limit} by default");
        add(
            Severity::Warning,
            &agent.location,
            message,
            "split the agent, or raise `max_card_bytes`",
        );
    }
    for skill in &agent.skills {
        let id = &skill.id;
        if skill.extended_only && card.security_schemes.is_empty() {
            let message =
                format!("no caller can see `{id}`: the extended card needs authentication");
            add(
                Severity::Error,
                &skill.location,
                message,
                "declare `securitySchemes`",
            );
        }
        if skill.input.is_none() && skill.timeout_seconds.is_some() {
            let message =
                format!("`timeoutSeconds` has no effect, since no message selects `{id}`");
            add(
                Severity::Warning,
                &skill.location,
                message,
                "give the skill an `input`",
            );
        }
    }
    findings
}

fn check_message(mut document: Document, model: &'static ModelType) -> Result<Verdict> {
    let is_card = model.name == AgentCard::NAME;
    let json = document.value.take();
    let reading = if is_card {
        compat::repair_card(json).map_err(|cause| Error::at(&document.source, cause))?
    } else {
        compat::repair(model.name, json)
    };
    document.value = reading.value;

    let (source, mut findings) = (document.source.to_string(), Report::default());
    strict::check(
        &document,
        &reading.repairs,
        model,
        &Protocol::load()?.types,
        &mut findings,
    );
    if is_card {
        strict::check_security(&document, &mut findings);
        card::check_values(&document, &mut findings);
        card::check_published(&document, &mut findings);
        findings.extend(typed_skills(document, &findings));
    }
    Ok(Verdict {
        source,
        kind: model.name,
        generation: reading.generation,
        findings,
    })
}

/// What would keep a valid card's skills from being typed. The specification does not mind it.
fn typed_skills(card: Document, so_far: &Report) -> Report {
    if so_far.has_errors() || contract::is_contract(&card) {
        return Report::default();
    }
    let report = match contract::examine(card.clone()) {
        Ok(Ok(agent)) => agent.warnings,
        Ok(Err(report)) => report,
        Err(limit) => Report::from_iter([card.warning("/capabilities", limit.to_string())]),
    };
    let severity = Severity::Warning;
    report
        .into_iter()
        .map(|it| Diagnostic { severity, ..it })
        .collect()
}

impl Verdict {
    /// The verdict for tools.
    pub fn to_json(&self) -> Value {
        json!({
            "source": self.source,
            "type": self.kind,
            "generation": self.generation.to_string(),
            "findings": self.findings.to_json(),
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.findings.is_empty() {
            writeln!(formatter, "{}\n", self.findings)?;
        }
        let count = |severity, noun| match self.findings.count(severity) {
            1 => format!("1 {noun}"),
            count => format!("{count} {noun}s"),
        };
        let (errors, warnings) = (
            count(Severity::Error, "error"),
            count(Severity::Warning, "warning"),
        );
        let Self {
            kind, generation, ..
        } = self;
        let source = printable(&self.source);
        write!(
            formatter,
            "{source}: {kind} for {generation}, {errors}, {warnings}"
        )?;
        if !matches!(generation, Generation::Current | Generation::Dual) {
            let option = if *kind == AgentCard::NAME {
                String::new()
            } else {
                format!(" --type {kind}")
            };
            write!(
                formatter,
                "\nfor the 1.0 form, run: a2a-codegen convert {source} --to 1.0{option}"
            )?;
        }
        Ok(())
    }
}
