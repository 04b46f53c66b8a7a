//! Reads an agent from its card.

use std::collections::{HashMap, HashSet};

use a2a_types::{AgentCard, AgentInterface, JSONRPC_BINDING, Model, Violation};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::bundle::{Files, Root, canonical};
use super::extensions::invocation_hints::{self, Hint};
use super::extensions::media_type_schemas::{self, Entry};
use super::extensions::skill_details::{self, Details};
use super::extensions::{Located, structured_input};
use super::media_type::Role;
use super::payloads::{self, Origins};
use super::written::Written;
use super::{Agent, Payload, Question, Skill, example, strict};
use crate::Result;
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::ir::Types;
use crate::source::{Document, pointer};

const INTERFACES: &str = "supportedInterfaces";

/// Stands in while the model reads a card that has no address yet.
pub(super) fn placeholder_interfaces() -> Value {
    json!([AgentInterface::new(
        "https://agent.invalid",
        JSONRPC_BINDING
    )])
}

/// Reads the card that is the main document. `report` holds what was found so far.
pub(super) fn agent(
    mut files: Files,
    mut origins: Origins,
    mut report: Report,
) -> Result<Result<Agent, Report>> {
    *files.main_value() = canonical(&files.main().value);
    let mut reader = Reader::new(&mut files, &mut report);
    let outlines = reader.skills();
    let wanted = reader.wanted;
    let (types, payloads, folded) = payloads::lower(&mut files, wanted, &mut origins, &mut report)?;
    if report.has_errors() {
        return Ok(Err(report));
    }

    check_metadata(&outlines, &payloads, &types, &mut report);
    if report.has_errors() {
        return Ok(Err(report));
    }

    let document = files.main();
    let has_hidden = outlines.iter().any(|it| it.details.extended_only);
    let public = has_hidden.then(|| parse(public_card(&document.value, &outlines)));
    let ((full, interfaces), public) = match (parse(document.value.clone()), public.transpose()) {
        (Ok(full), Ok(public)) => (full, public),
        (Err(violation), _) | (_, Err(violation)) => {
            report.push(strict::violation(document, &violation));
            return Ok(Err(report));
        }
    };
    let skills = outlines
        .iter()
        .map(|it| it.skill(&full, &payloads, document));
    let mut skills: Vec<_> = skills.collect();
    // Stubs hold the schema of each answer.
    for question in skills.iter_mut().flat_map(|it| &mut it.asks) {
        folded.iter().for_each(|it| it.unfold(&mut question.answer));
    }
    let (card, extended_card) = match public {
        Some((public, _)) => (public, Some(full)),
        None => (full, None),
    };
    Ok(Ok(Agent {
        id: card.agent_id().to_owned(),
        module: None,
        card,
        extended_card,
        interfaces,
        types,
        skills,
        location: document.locate("/name"),
        files: files.paths(),
        warnings: report,
        written: Written { files, origins }.into(),
        folded: folded.map(Into::into),
    }))
}

/// Metadata is an object on the wire, so no other schema could ever be met.
fn check_metadata(
    outlines: &[Outline],
    payloads: &HashMap<String, Payload>,
    types: &Types,
    report: &mut Report,
) {
    let modes = outlines.iter().flat_map(|it| {
        [
            &it.details.input_metadata_mode,
            &it.details.output_metadata_mode,
        ]
    });
    for payload in modes.flatten().filter_map(|mode| payloads.get(mode)) {
        if example::of(payload, types).is_some_and(|it| !it.is_object()) {
            let message = "metadata must be an object";
            report.push(Diagnostic::new(
                Severity::Error,
                payload.location.clone(),
                message,
            ));
        }
    }
}

/// A card without what its server adds, and the interfaces that it had.
fn parse(mut json: Value) -> Result<(AgentCard, Vec<AgentInterface>), Violation> {
    let has_address = !json[INTERFACES].is_null();
    if !has_address {
        json[INTERFACES] = placeholder_interfaces();
    }
    let mut card = AgentCard::from_value(json)?;
    card.signatures.clear();
    let interfaces = std::mem::take(&mut card.supported_interfaces);
    Ok((card, if has_address { interfaces } else { Vec::new() }))
}

/// The card with no trace of the skills that only the extended card shows.
fn public_card(full: &Value, outlines: &[Outline]) -> Value {
    let (hidden, shown): (Vec<_>, Vec<_>) =
        outlines.iter().partition(|it| it.details.extended_only);
    let ids: HashSet<_> = hidden
        .iter()
        .map(|it| it.details.skill_id.as_str())
        .collect();
    let mut modes: HashSet<_> = hidden.iter().flat_map(|it| it.modes()).collect();
    for mode in shown.iter().flat_map(|it| it.modes()) {
        modes.remove(mode);
    }

    let mut card = full.clone();
    if let Some(skills) = card["skills"].as_array_mut() {
        skills.retain(|skill| !skill["id"].as_str().is_some_and(|id| ids.contains(id)));
    }
    media_type_schemas::SCHEMAS.remove(&mut card, &modes);
    invocation_hints::SKILLS.remove(&mut card, &ids);
    skill_details::SKILLS.remove(&mut card, &ids);
    let asks = |it: &&Outline| !it.details.questions.is_empty();
    if hidden.iter().any(asks) && !shown.iter().any(asks) {
        structured_input::withdraw(&mut card);
    }
    card
}

/// What the extensions say of a skill. Each media type in it has a schema.
struct Outline {
    /// Its place among the card's skills.
    index: usize,
    input_mode: Option<String>,
    output_mode: Option<String>,
    details: Details,
}

impl Outline {
    fn skill(
        &self,
        card: &AgentCard,
        payloads: &HashMap<String, Payload>,
        document: &Document,
    ) -> Skill {
        let declared = &card.skills[self.index];
        let payload = |mode: &String| payloads[mode].clone();
        let asks = self.details.questions.iter().map(|question| Question {
            name: question.name.clone(),
            answer: payload(&question.answer_mode),
        });
        let description = Some(&declared.description).filter(|it| **it != declared.name);
        Skill {
            id: declared.id.clone(),
            name: declared.name.clone(),
            description: description.cloned().unwrap_or_default(),
            timeout_seconds: self.details.timeout_seconds,
            extended_only: self.details.extended_only,
            deprecated: self.details.deprecated,
            security: declared.security_requirements.clone(),
            input: self.input_mode.as_ref().map(payload),
            output: self.output_mode.as_ref().map(payload),
            stream: self.details.chunk_mode.as_ref().map(payload),
            asks: asks.collect(),
            input_files: self.details.input_files.clone(),
            output_files: self.details.output_files.clone(),
            input_metadata: self.details.input_metadata_mode.as_ref().map(payload),
            output_metadata: self.details.output_metadata_mode.as_ref().map(payload),
            location: document.locate(&format!("/skills/{}/id", self.index)),
        }
    }

    fn modes(&self) -> impl Iterator<Item = &str> {
        let modes = [
            &self.input_mode,
            &self.output_mode,
            &self.details.chunk_mode,
            &self.details.input_metadata_mode,
            &self.details.output_metadata_mode,
        ];
        let answers = self.details.questions.iter().map(|it| &it.answer_mode);
        modes
            .into_iter()
            .flatten()
            .chain(answers)
            .map(String::as_str)
    }
}

struct Reader<'a> {
    files: &'a mut Files,
    report: &'a mut Report,
    /// By media type, in lower case.
    entries: HashMap<String, Located<Entry>>,
    /// The schemas that skills use, by media type.
    wanted: IndexMap<String, Root>,
    /// The media types that already select a skill, in lower case.
    selectors: HashSet<String>,
}

impl<'a> Reader<'a> {
    fn new(files: &'a mut Files, report: &'a mut Report) -> Self {
        let entries = media_type_schemas::SCHEMAS.read::<Entry>(files.main(), report);
        let entries = entries.into_iter().rev();
        Self {
            entries: entries
                .map(|it| (it.1.media_type.to_lowercase(), it))
                .collect(),
            files,
            report,
            wanted: IndexMap::new(),
            selectors: HashSet::new(),
        }
    }

    fn skills(&mut self) -> Vec<Outline> {
        let card = self.files.main();
        let hints = invocation_hints::read(card, self.report).into_iter();
        let mut hints: HashMap<_, _> = hints.map(|it| (it.1.skill_id.clone(), it)).collect();
        let details = skill_details::SKILLS
            .read::<Details>(card, self.report)
            .into_iter();
        let mut details: HashMap<_, _> = details.map(|it| (it.1.skill_id.clone(), it)).collect();

        let skills = card.value["skills"].as_array().into_iter().flatten();
        let ids: Vec<_> = skills
            .map(|it| it["id"].as_str().map(str::to_owned))
            .collect();
        let (mut seen, mut outlines) = (HashSet::new(), Vec::new());
        for (index, id) in ids.into_iter().enumerate() {
            let id = id.unwrap_or_default();
            if seen.insert(id.clone()) {
                outlines.push(self.skill(index, &id, hints.remove(&id), details.remove(&id)));
            } else if !self.report.has_errors() {
                let at = pointer::child("/skills", index);
                self.warn(
                    &at,
                    format!("this skill is skipped: another has the id `{id}`"),
                );
            }
        }
        for (at, hint) in hints.into_values() {
            self.warn(&at, format!("the card has no skill `{}`", hint.skill_id));
        }
        outlines
    }

    fn skill(
        &mut self,
        index: usize,
        id: &str,
        hint: Option<Located<Hint>>,
        details: Option<Located<Details>>,
    ) -> Outline {
        let (details_at, mut details) = details.unwrap_or_default();
        let (chunk_mode, mut questions) = (
            details.chunk_mode.take(),
            std::mem::take(&mut details.questions),
        );
        let metadata = (
            details.input_metadata_mode.take(),
            details.output_metadata_mode.take(),
        );
        let mut outline = Outline {
            index,
            input_mode: None,
            output_mode: None,
            details,
        };
        let Some((at, hint)) = hint else {
            return outline;
        };
        if !self
            .selectors
            .insert(hint.canonical_input_mode.to_lowercase())
        {
            self.warn(
                &at,
                format!("`{id}` stays untyped: its media type selects another skill"),
            );
            return outline;
        }
        outline.input_mode = self.want(hint.canonical_input_mode, id, Role::Input, &at);
        if outline.input_mode.is_none() {
            return outline;
        }
        outline.output_mode =
            (hint.canonical_output_mode).and_then(|it| self.want(it, id, Role::Output, &at));
        outline.details.chunk_mode =
            chunk_mode.and_then(|it| self.want(it, id, Role::Chunk, &details_at));
        outline.details.input_metadata_mode =
            (metadata.0).and_then(|it| self.want(it, id, Role::InputMetadata, &details_at));
        outline.details.output_metadata_mode =
            (metadata.1).and_then(|it| self.want(it, id, Role::OutputMetadata, &details_at));
        questions.sort_by(|one, other| one.name.cmp(&other.name));
        questions.dedup_by(|one, other| one.name == other.name);
        questions.retain(|it| {
            let role = Role::Answer(&it.name);
            self.want(it.answer_mode.clone(), id, role, &details_at)
                .is_some()
        });
        outline.details.questions = questions;
        outline
    }

    /// Notes that a skill uses a media type, and returns it if it has a schema that can be read.
    fn want(&mut self, media_type: String, skill: &str, role: Role, at: &str) -> Option<String> {
        if let Some(root) = self.wanted.get_mut(&media_type) {
            root.uses += 1;
            return Some(media_type);
        }
        let place = match self.entries.get(&media_type.to_lowercase()) {
            Some((entry_at, entry)) => entry.schema(entry_at, self.files),
            None => Err("the card has no schema for it".to_owned()),
        };
        let untyped =
            |cause| format!("`{media_type}` of the skill `{skill}` stays untyped: {cause}");
        let place = place.map_err(|cause| self.warn(at, untyped(cause))).ok()?;
        let name = role.type_name(skill);
        self.wanted.insert(
            media_type.clone(),
            Root {
                place,
                name,
                uses: 1,
                is_sent: role.is_sent(),
            },
        );
        Some(media_type)
    }

    fn warn(&mut self, at: &str, message: String) {
        self.report.push(self.files.main().warning(at, message));
    }
}
