//! Finds the changes to an agent that break callers written for an earlier version of it.
//!
//! What callers send must still be accepted, and what they receive must still be what they accept.
//! A change that cannot be proved safe is reported.

mod case;
mod compare;
mod container;
mod problem;
mod scalar;
mod security;

use std::collections::{HashMap, HashSet};
use std::fmt;

use a2a_types::{AgentCapabilities, AgentCard, AgentSkill};
use serde::Serialize;

use crate::contract::{self, Agent, Payload, Skill};
use crate::diagnostic::Location;
use crate::printable;
use compare::{Comparison, Flow};

/// One change that breaks callers.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Where the new version has what changed, or what encloses it.
    #[serde(flatten)]
    pub location: Location,
    /// The skill's id, unless the change is to the whole agent.
    pub skill: Option<String>,
    /// What changed, such as `input.quarters[].period`.
    pub path: String,
    /// How it changed.
    pub message: String,
    /// Whom that breaks.
    pub breaks: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            path,
            message,
            breaks,
            ..
        } = self;
        let owner = self
            .skill
            .as_ref()
            .map_or("agent".to_owned(), |id| format!("skill `{id}`"));
        let text = format!("{owner}, {path}: {message}; this breaks {breaks}");
        write!(formatter, "{}: {}", self.location, printable(&text))
    }
}

/// Every change from `old` to `new` that may break a caller of `old`.
pub fn compare(old: &Agent, new: &Agent) -> Vec<Finding> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(compare::STACK_BYTES);
        let running = thread.spawn_scoped(scope, || review(old, new));
        let ended = running.expect("a thread can be started").join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn review(old: &Agent, new: &Agent) -> Vec<Finding> {
    let mut review = Review {
        old,
        new,
        comparison: Comparison::default(),
        findings: Vec::new(),
        skill: None,
        location: &new.location,
    };
    review.agent();
    let skills: HashMap<_, _> = new.skills.iter().map(|it| (&it.id, it)).collect();
    let (old_declared, new_declared) = (declared_skills(old), declared_skills(new));
    for before in &old.skills {
        let after = skills.get(&before.id);
        review.skill = Some(&before.id);
        review.location = after.map_or(&new.location, |it| &it.location);
        match after {
            Some(after) => {
                review.skill(before, after);
                review.modes(
                    (before, old_declared[&before.id]),
                    (after, new_declared[&after.id]),
                );
            }
            None => review.report("skills", "the skill was removed", EVERY_CALLER),
        }
    }
    review.findings
}

const EVERY_CALLER: &str = "all of its callers";

fn full_card(agent: &Agent) -> &AgentCard {
    agent.extended_card.as_ref().unwrap_or(&agent.card)
}

fn declared_skills(agent: &Agent) -> HashMap<&String, &AgentSkill> {
    full_card(agent)
        .skills
        .iter()
        .rev()
        .map(|it| (&it.id, it))
        .collect()
}

struct Review<'a> {
    old: &'a Agent,
    new: &'a Agent,
    comparison: Comparison,
    findings: Vec<Finding>,
    /// What the next findings are about.
    skill: Option<&'a str>,
    location: &'a Location,
}

impl<'a> Review<'a> {
    fn agent(&mut self) {
        let (old, new) = (full_card(self.old), full_card(self.new));
        self.capabilities(&old.capabilities, &new.capabilities);
        self.security(&[], &new.security_requirements);
        self.input_modes(
            "defaultInputModes",
            &old.default_input_modes,
            &new.default_input_modes,
        );
        self.output_modes(
            "defaultOutputModes",
            &old.default_output_modes,
            &new.default_output_modes,
        );

        // A contract leaves its interfaces to the server, and addresses differ between deployments.
        let protocols = |agent: &'a Agent| {
            let interfaces = agent.interfaces.iter();
            interfaces.map(|it| (&it.protocol_binding, &it.protocol_version))
        };
        let mut served: HashSet<_> = protocols(self.new).collect();
        for (binding, version) in protocols(self.old) {
            if !served.is_empty() && served.insert((binding, version)) {
                let message = format!("A2A {version} over {binding} is no longer served");
                self.report(
                    "supportedInterfaces",
                    message,
                    "callers that speak only that",
                );
            }
        }
    }

    fn capabilities(&mut self, old: &AgentCapabilities, new: &AgentCapabilities) {
        // A card that is extended only by its hidden skills loses nothing when they are shown.
        let was_extended = old
            .extended_agent_card
            .filter(|_| self.old.extended_card.is_none());
        for (name, before, after) in [
            ("extendedAgentCard", was_extended, new.extended_agent_card),
            ("streaming", old.streaming, new.streaming),
            (
                "pushNotifications",
                old.push_notifications,
                new.push_notifications,
            ),
        ] {
            if before == Some(true) && after != Some(true) {
                self.report(
                    format!("capabilities.{name}"),
                    "was turned off",
                    "callers that use it",
                );
            }
        }
        let required = |capabilities: &AgentCapabilities| -> HashMap<String, bool> {
            let extensions = capabilities.extensions.iter();
            extensions
                .filter_map(|it| Some((it.uri.clone()?, it.required)))
                .collect()
        };
        let (before, after) = (required(old), required(new));
        let path = "capabilities.extensions";
        for uri in old.extensions.iter().filter_map(|it| it.uri.as_ref()) {
            if !after.contains_key(uri) && !contract::describes_skills(uri) {
                self.report(path, format!("`{uri}` was removed"), "callers that use it");
            }
        }
        for uri in new.extensions.iter().filter_map(|it| it.uri.as_ref()) {
            if after[uri] && before.get(uri) != Some(&true) {
                let breaks = "callers that do not request it";
                self.report(path, format!("`{uri}` is now required"), breaks);
            }
        }
    }

    /// Checks requirements of the new version against callers that met the old card's and `met`.
    fn security(
        &mut self,
        met: &[a2a_types::SecurityRequirement],
        required: &[a2a_types::SecurityRequirement],
    ) {
        let (old, new) = (full_card(self.old), full_card(self.new));
        for callers in security::shut_out(old, met, new, required) {
            self.report(
                "securityRequirements",
                "security is stricter or different",
                callers,
            );
        }
    }

    fn skill(&mut self, old: &'a Skill, new: &'a Skill) {
        self.security(&old.security, &new.security);
        if new.extended_only && !old.extended_only {
            let message = "the skill left the public card";
            self.report(
                "extendedOnly",
                message,
                "callers that do not read the extended card",
            );
        }
        if let Some(limit) = new.timeout_seconds
            && old.timeout_seconds.is_none_or(|before| limit < before)
        {
            let message = format!("tasks now fail after {limit} seconds");
            self.report("timeoutSeconds", message, "callers whose tasks take longer");
        }
        match (&old.input, &new.input) {
            (Some(before), Some(after)) => self.payloads((old, before), (new, after)),
            (Some(_), None) => self.report("input", "the skill is no longer typed", EVERY_CALLER),
            (None, _) => {}
        }
    }

    fn payloads(
        &mut self,
        (old, input): (&'a Skill, &'a Payload),
        (new, new_input): (&'a Skill, &'a Payload),
    ) {
        let mut pairs = vec![("input".to_owned(), Flow::Request, input, new_input)];
        for (path, before, after) in [
            ("output", &old.output, &new.output),
            ("stream", &old.stream, &new.stream),
        ] {
            match (before, after) {
                (Some(before), Some(after)) => {
                    pairs.push((path.to_owned(), Flow::Result, before, after))
                }
                (Some(_), None) => self.report(path, "was removed", "callers that read it"),
                (None, _) => {}
            }
        }
        let known: HashMap<_, _> = old.asks.iter().map(|it| (&it.name, &it.answer)).collect();
        for question in &new.asks {
            let path = format!("asks{}", problem::member(&question.name));
            match known.get(&question.name) {
                Some(before) => pairs.push((path, Flow::Request, before, &question.answer)),
                None => self.report(path, "is a new question", "callers that cannot answer it"),
            }
        }

        // One finding is enough: a new major version or agent name changes them all.
        let mut relabelled = pairs.iter();
        if let Some((path, _, before, after)) = relabelled.find(|(_, _, before, after)| {
            !before.media_type.eq_ignore_ascii_case(&after.media_type)
        }) {
            let (before, after) = (&before.media_type, &after.media_type);
            let message = format!("the media type was {before} and is now {after}");
            self.report(path, message, "all callers, until they are generated again");
        }
        for (path, flow, before, after) in pairs {
            if before.schema == after.schema {
                continue;
            }
            self.location = &after.location;
            let (before, after) = (
                (&self.old.types, &before.shape),
                (&self.new.types, &after.shape),
            );
            for problem in self.comparison.payload(flow, before, after) {
                let (message, breaks) = problem.explain(flow);
                self.report(format!("{path}{}", problem.path), message, breaks);
            }
        }
        self.location = &new.location;
    }

    /// Compares the media types that no schema describes.
    fn modes(&mut self, old: (&Skill, &AgentSkill), new: (&Skill, &AgentSkill)) {
        let (before, after) = (
            plain_modes(old, &self.old.card),
            plain_modes(new, &self.new.card),
        );
        if !old.1.input_modes.is_empty() || !new.1.input_modes.is_empty() {
            self.input_modes("inputModes", &before.0, &after.0);
        }
        if !old.1.output_modes.is_empty() || !new.1.output_modes.is_empty() {
            self.output_modes("outputModes", &before.1, &after.1);
        }
    }

    fn input_modes(&mut self, path: &str, old: &[String], new: &[String]) {
        for mode in uncovered(old, new) {
            self.report(
                path,
                format!("no longer accepts {mode}"),
                "callers that send it",
            );
        }
    }

    fn output_modes(&mut self, path: &str, old: &[String], new: &[String]) {
        for mode in uncovered(new, old) {
            self.report(
                path,
                format!("may now be {mode}"),
                "callers that cannot read it",
            );
        }
    }

    fn report(
        &mut self,
        path: impl Into<String>,
        message: impl Into<String>,
        breaks: impl Into<String>,
    ) {
        self.findings.push(Finding {
            location: self.location.clone(),
            skill: self.skill.map(str::to_owned),
            path: path.into(),
            message: message.into(),
            breaks: breaks.into(),
        });
    }
}

/// A skill's input and output modes, without those of its payloads.
fn plain_modes(
    (skill, declared): (&Skill, &AgentSkill),
    card: &AgentCard,
) -> (Vec<String>, Vec<String>) {
    let typed: HashSet<_> = skill.payloads().map(|it| &it.media_type).collect();
    let plain = |own: &[String], defaults: &[String]| {
        let modes = if own.is_empty() && typed.is_empty() {
            defaults
        } else {
            own
        };
        modes
            .iter()
            .filter(|it| !typed.contains(it))
            .cloned()
            .collect()
    };
    (
        plain(&declared.input_modes, &card.default_input_modes),
        plain(&declared.output_modes, &card.default_output_modes),
    )
}

/// The media types that none of `ranges` matches.
fn uncovered<'a>(modes: &'a [String], ranges: &[String]) -> impl Iterator<Item = &'a String> {
    let ranges: HashSet<_> = ranges.iter().map(|it| it.to_lowercase()).collect();
    modes.iter().filter(move |mode| {
        let mode = mode.to_lowercase();
        let essence = mode.split(';').next().unwrap_or_default().trim();
        let family = format!("{}/*", essence.split('/').next().unwrap_or_default());
        ![&mode, essence, &family, "*/*"]
            .iter()
            .any(|it| ranges.contains(*it))
    })
}
