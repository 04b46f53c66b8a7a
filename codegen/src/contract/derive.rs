//! Turns a contract into its Agent Card, the extended one if there are two.
//!
//! It goes on past errors, so that one run reports them all.

use std::collections::HashSet;

use a2a_types::compat::repair_card;
use a2a_types::tables::skills::PLAIN_INPUT_MODES;
use a2a_types::{AgentCard, Model, ModelType};
use heck::ToSnakeCase;
use serde_json::{Map, Value, json};

use super::bundle::{Bundle, Files, Place, Root, canonical};
use super::extensions::invocation_hints::{self, Hint};
use super::extensions::media_type_schemas::{self, Inline};
use super::extensions::skill_details::{self, Details, Question};
use super::extensions::{agent_id, structured_input};
use super::media_type::{Role, major_version};
use super::payloads::Origins;
use super::{LARGE_CARD_BYTES, grammar, read, strict};
use crate::Result;
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{Document, pointer};

/// Replaces the main document's content with the card.
pub(super) fn card(files: &mut Files, report: &mut Report) -> Result<Origins> {
    check(files, report)?;
    let mut plan = Plan::new(files.main(), report);
    let (roots, media_types) = (std::mem::take(&mut plan.roots), plan.media_types);
    let (hints, details, modes) = (plan.hints, plan.details, plan.modes);
    let bundle = Bundle::new(files, &roots, report)?;
    report.extend(unused_definitions(files, &bundle));
    // Schemas that the contract lists itself may refer to the `$defs` that folding replaces.
    let is_folded = bundle.published_bytes(files, &roots)? > LARGE_CARD_BYTES
        && !media_type_schemas::SCHEMAS.is_in(&files.main().value);
    let schemas = std::iter::zip(media_types.clone(), bundle.schemas(is_folded));
    let schemas: Vec<_> = schemas
        .map(|(media_type, schema)| Inline { media_type, schema })
        .collect();

    let card = files.main_value();
    if is_folded {
        card["$defs"] = bundle.values().into();
    }
    for (list, media_type) in modes {
        if let Some(Value::Array(modes)) = card.pointer_mut(&list)
            && !modes.iter().any(|mode| *mode == media_type)
        {
            modes.push(media_type.into());
        }
    }
    if details.iter().any(|it| it.extended_only) && card["capabilities"].is_object() {
        card["capabilities"]["extendedAgentCard"] = true.into();
    }
    media_type_schemas::SCHEMAS.append(card, &schemas);
    invocation_hints::SKILLS.append(card, &hints);
    if details.iter().any(|it| !it.questions.is_empty()) {
        structured_input::declare(card);
    }
    skill_details::SKILLS.append(card, &details);
    if let Some(id) = card["id"].as_str().map(str::to_owned) {
        agent_id::declare(card, &id);
    }

    let definitions = bundle.definitions.into_iter();
    Ok(Origins {
        is_folded,
        definitions: definitions.map(|(name, it)| (name, it.place)).collect(),
        payloads: std::iter::zip(media_types, roots.into_iter().map(|it| it.place)).collect(),
    })
}

fn unused_definitions<'a>(
    files: &'a Files,
    bundle: &'a Bundle,
) -> impl Iterator<Item = Diagnostic> {
    let contract = files.main();
    let definitions = ["/$defs/*", "/definitions/*"].map(|it| pointer::select(&contract.value, it));
    let places = definitions
        .into_iter()
        .flatten()
        .map(|(at, _)| Place::main(at));
    places
        .filter(|place| !bundle.reached.contains(place))
        .map(|place| {
            let message = "no skill uses this definition, so it is not checked or generated";
            contract.warning(&place.pointer, message)
        })
}

/// Fills in what a contract may leave out, and holds the result to the card's rules.
fn check(files: &mut Files, report: &mut Report) -> Result<()> {
    // YAML reads `version: 1.10` as the number 1.1.
    if files.main().value["version"].is_number() {
        files.main_value()["version"] = files.main().spelling("/version").into();
    }
    let contract = files.main_value();
    fill_card(contract);
    let reading = repair_card(contract.clone()).ok();
    let repairs = reading.map(|reading| {
        *contract = reading.value;
        reading.repairs
    });
    fill(
        contract,
        "supportedInterfaces",
        read::placeholder_interfaces(),
    );

    let model = ModelType::named(AgentCard::NAME).expect("the card is in the model");
    let (types, repairs) = (grammar::file_types()?, repairs.unwrap_or_default());
    strict::check(files.main(), &repairs, model, &types, report);
    strict::check_security(files.main(), report);
    if let Value::Object(contract) = files.main_value()
        && contract.get("supportedInterfaces") == Some(&read::placeholder_interfaces())
    {
        contract.shift_remove("supportedInterfaces");
    }
    Ok(())
}

fn fill_card(card: &mut Value) {
    fill(card, "description", text_of(&card["name"]));
    fill(card, "defaultInputModes", json!(["text/plain"]));
    fill(card, "defaultOutputModes", json!(["text/plain"]));
    fill(card, "capabilities", json!({}));
    let capabilities = &mut card["capabilities"];
    fill(capabilities, "streaming", true.into());
    fill(capabilities, "pushNotifications", true.into());
    fill(capabilities, "extensions", json!([]));
    for skill in card["skills"].as_array_mut().into_iter().flatten() {
        fill(skill, "name", text_of(&skill["id"]));
        fill(skill, "description", text_of(&skill["name"]));
        fill(skill, "tags", json!([text_of(&skill["id"])]));
        fill(skill, "inputModes", json!([]));
        fill(skill, "outputModes", json!([]));
        // A typed client selects a skill by its input's media type, so a typed skill has an input.
        let is_typed = [
            "output",
            "stream",
            "asks",
            "inputFiles",
            "outputFiles",
            "inputMetadata",
        ]
        .iter()
        .any(|it| skill.get(it).is_some());
        if is_typed && skill.get("input").is_none() {
            skill["input"] =
                json!({"type": "object", "properties": {}, "additionalProperties": false});
        }
    }
}

fn fill(object: &mut Value, key: &str, default: Value) {
    let is_misspelt = key.contains(char::is_uppercase) && object.get(key.to_snake_case()).is_some();
    if object.is_object() && object[key].is_null() && !is_misspelt {
        object[key] = default;
    }
}

/// Some text in any case, so that a wrong name is not reported again for each default made of it.
fn text_of(value: &Value) -> Value {
    value
        .as_str()
        .filter(|it| !it.is_empty())
        .unwrap_or("?")
        .into()
}

/// What a contract's own keys add to its card.
#[derive(Default)]
struct Plan {
    /// The schema of each payload, and in the same order its media type.
    roots: Vec<Root>,
    media_types: Vec<String>,
    /// Media types to add, each with the pointer of a skill's list of modes.
    modes: Vec<(String, String)>,
    hints: Vec<Hint>,
    details: Vec<Details>,
}

impl Plan {
    fn new(contract: &Document, report: &mut Report) -> Self {
        let version = contract.value["version"].as_str();
        let major_version = version.and_then(major_version);
        let mut planner = Planner {
            contract,
            major_version: major_version.unwrap_or_default(),
            plan: Self::default(),
            report,
        };
        if contract.value["id"]
            .as_str()
            .is_some_and(|id| id.trim().is_empty())
        {
            let hint = "to keep an agent's tasks and callers, write its first name here".to_owned();
            planner.refuse("", "id", "the id is empty", hint);
        }
        let mut ids = HashSet::new();
        for (at, skill) in pointer::select(&contract.value, "/skills/*") {
            if let Some(id) = skill["id"].as_str().filter(|id| ids.insert(*id)) {
                planner.skill(skill, id, &at);
            }
        }
        if version.is_some() && major_version.is_none() && !planner.plan.roots.is_empty() {
            let hint = "write it like 1.0.0: media types carry the first number".to_owned();
            planner.refuse("", "version", "the version must start with a number", hint);
        }
        planner.plan
    }
}

struct Planner<'a> {
    contract: &'a Document,
    major_version: u32,
    plan: Plan,
    report: &'a mut Report,
}

impl Planner<'_> {
    fn skill(&mut self, skill: &Value, id: &str, at: &str) {
        let input = self.payload(id, at, Role::Input);
        let output = self.payload(id, at, Role::Output);
        let details = Details {
            skill_id: id.to_owned(),
            chunk_mode: self.payload(id, at, Role::Chunk),
            questions: self.questions(skill, id, at),
            input_files: self.files(skill, at, "inputFiles", "inputModes"),
            output_files: self.files(skill, at, "outputFiles", "outputModes"),
            input_metadata_mode: self.metadata(skill, id, at, Role::InputMetadata),
            output_metadata_mode: self.metadata(skill, id, at, Role::OutputMetadata),
            timeout_seconds: self
                .setting(
                    skill,
                    at,
                    "timeoutSeconds",
                    "a whole number of seconds, 1 or more",
                )
                .map(std::num::NonZeroU32::get),
            extended_only: self.setting(skill, at, "extendedOnly", "true or false") == Some(true),
            deprecated: self.setting(skill, at, "deprecated", "true or false") == Some(true),
        };
        if input.is_some() {
            let taken = PLAIN_INPUT_MODES.iter().map(|mode| ("inputModes", *mode));
            for (list, mode) in taken.chain([("outputModes", "text/plain")]) {
                self.plan
                    .modes
                    .push((pointer::child(at, list), mode.to_owned()));
            }
        }
        self.plan.hints.extend(input.map(|input| Hint {
            skill_id: id.to_owned(),
            canonical_input_mode: input,
            canonical_output_mode: output,
        }));
        self.plan
            .details
            .extend((!details.is_empty()).then_some(details));
    }

    /// The media types of a skill's files, which are among its modes too.
    fn files(&mut self, skill: &Value, at: &str, key: &str, modes: &str) -> Vec<String> {
        let expected = "media types, as in `[application/pdf, image/*]`";
        let files: Vec<String> = self.setting(skill, at, key, expected).unwrap_or_default();
        if let Some(other) = files
            .iter()
            .find(|it| it.split('/').filter(|it| !it.is_empty()).count() != 2)
        {
            self.refuse(
                at,
                key,
                &format!("{other:?} is no media type"),
                format!("expected {expected}"),
            );
        }
        let list = pointer::child(at, modes);
        self.plan
            .modes
            .extend(files.iter().map(|it| (list.clone(), it.clone())));
        files
    }

    fn metadata(&mut self, skill: &Value, id: &str, at: &str, role: Role) -> Option<String> {
        let media_type = self.payload(id, at, role)?;
        if role == Role::OutputMetadata && skill.get("output").is_none() {
            let hint = "the metadata travels with the output".to_owned();
            self.refuse(
                at,
                "outputMetadata",
                "`outputMetadata` needs an `output`",
                hint,
            );
        }
        Some(media_type)
    }

    fn questions(&mut self, skill: &Value, id: &str, at: &str) -> Vec<Question> {
        let expected = "questions by name, as in `asks: {currency: {type: string}}`";
        let asks: Map<_, _> = self
            .setting(skill, at, "asks", expected)
            .unwrap_or_default();
        let question = |name: &String| {
            let answer_mode = self.payload(id, at, Role::Answer(name))?;
            let name = name.clone();
            Some(Question { name, answer_mode })
        };
        asks.keys().filter_map(question).collect()
    }

    /// Plans a payload if the skill has it, and returns its media type.
    fn payload(&mut self, id: &str, skill_at: &str, role: Role) -> Option<String> {
        let at = match role {
            Role::Input => format!("{skill_at}/input"),
            Role::Output => format!("{skill_at}/output"),
            Role::Chunk => format!("{skill_at}/stream"),
            Role::InputMetadata => format!("{skill_at}/inputMetadata"),
            Role::OutputMetadata => format!("{skill_at}/outputMetadata"),
            Role::Answer(name) => pointer::child(&format!("{skill_at}/asks"), name),
        };
        let schema = self.contract.value.pointer(&at)?;
        // Lowering reports the other values that are no schema, with the skill's other errors.
        if schema.is_null() || schema.is_boolean() && role == Role::Chunk {
            let hint = "such as `{type: string}` or `{$ref: \"#/$defs/Name\"}`";
            let error = self.contract.error(&at, "expected a JSON Schema");
            self.report.push(error.with_hint(hint));
            return None;
        }
        let [agent_id, name] = ["id", "name"].map(|key| self.contract.value[key].as_str());
        let agent = agent_id.or(name).unwrap_or_default();
        let media_type = role.media_type(agent, self.major_version, id);
        let list = role.modes().map(|modes| pointer::child(skill_at, modes));
        self.plan
            .modes
            .extend(list.map(|list| (list, media_type.clone())));
        self.plan.media_types.push(media_type.clone());
        self.plan.roots.push(Root {
            place: Place::main(at),
            name: role.type_name(id),
            uses: 1,
            is_sent: role.is_sent(),
        });
        Some(media_type)
    }

    fn setting<T>(&mut self, skill: &Value, at: &str, key: &str, expected: &str) -> Option<T>
    where
        T: serde::de::DeserializeOwned,
    {
        let setting = serde_json::from_value(canonical(skill.get(key)?)).ok();
        if setting.is_none() {
            let hint = format!("expected {expected}");
            self.refuse(at, key, &format!("`{key}` cannot have this value"), hint);
        }
        setting
    }

    fn refuse(&mut self, at: &str, key: &str, message: &str, hint: String) {
        let error = self.contract.error(&pointer::child(at, key), message);
        self.report.push(error.with_hint(hint));
    }
}
