//! Finds the skill that a message calls, and its input. The data's shape never decides.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use a2a_types::tables::skills as table;
use a2a_types::{Error, Message, Metadata, Part, Violation};
use serde_json::{Value, json};

use super::SkillRoute;
use super::json_in_text::{JsonReader, OBJECT, latest_turn};
use super::outline::arms;
use super::text::{fault, read_text};
use crate::skills::media_types::{essence, labels, parameters};

/// The skill that a message names, which the agent may not have.
#[derive(Default)]
pub(super) struct Selection<'a> {
    pub skill_id: Cow<'a, str>,
    /// Its input and where in the message that is, if it came with the name.
    pub input: Option<(Cow<'a, Part>, String)>,
    /// Whether the skill's own media type selected it. Any other caller gets text too.
    pub is_labelled: bool,
}

impl<'a> Selection<'a> {
    pub fn named(skill_id: impl Into<Cow<'a, str>>) -> Self {
        let skill_id = skill_id.into();
        Self {
            skill_id,
            ..Self::default()
        }
    }

    pub fn with_input(mut self, data: Value, field: String) -> Self {
        self.input = Some((Cow::Owned(Part::data(data)), field));
        self
    }
}

/// Selects in a time that does not depend on the number of skills.
pub(super) struct Selector {
    ids: HashSet<String>,
    /// Each skill's media type and id.
    by_essence: HashMap<String, Vec<(String, String)>>,
}

impl Selector {
    pub fn new(routes: &[SkillRoute], ids: HashSet<String>) -> Self {
        let mut routes = Vec::from_iter(routes);
        // Among media types that differ only in their parameters, the most specific one wins.
        routes.sort_by_key(|route| Reverse(parameters(&route.media_type).count()));
        let mut by_essence = HashMap::<_, Vec<_>>::new();
        for SkillRoute { id, media_type, .. } in routes {
            let alike = by_essence.entry(essence(media_type).to_ascii_lowercase());
            alike.or_default().push((media_type.clone(), id.clone()));
        }
        Self { ids, by_essence }
    }

    /// By media type, by the message's or the request's metadata, or by an envelope.
    pub fn select<'a>(
        &'a self,
        message: &'a Message,
        metadata: Option<&'a Metadata>,
    ) -> Result<Option<Selection<'a>>, Error> {
        if let Some(labelled) = self.by_media_type(message)? {
            return Ok(Some(labelled));
        }
        let given = |it: &'a Metadata| table::SKILL_ID_KEYS.iter().filter_map(|key| it.get(*key));
        let names = message.metadata.iter().chain(metadata).flat_map(given);
        let names = names.filter_map(Value::as_str).filter(|it| !it.is_empty());
        let parts = message.parts.iter().enumerate();
        let mut reader = JsonReader::default();
        let envelopes = parts.flat_map(|(index, part)| self.envelopes(part, index, &mut reader));
        if let Some(name) = names.clone().find(|name| self.ids.contains(*name)) {
            let envelope = only(envelopes.filter(|it| it.skill_id == name).collect())?;
            return Ok(envelope.or(Some(Selection::named(name))));
        }
        let (known, unknown): (_, Vec<_>) =
            envelopes.partition(|it| self.ids.contains(&*it.skill_id));
        let mut unknown = unknown.into_iter().chain(names.map(Selection::named));
        Ok(only(known)?.or(unknown.next()))
    }

    /// The skill whose input's media type a part has.
    pub fn by_media_type<'a>(
        &'a self,
        message: &'a Message,
    ) -> Result<Option<Selection<'a>>, Error> {
        let parts = message.parts.iter().enumerate();
        let mut found = parts.filter_map(|(index, part)| {
            let key = essence(part.media_type.as_ref()?).to_ascii_lowercase();
            let mut candidates = self.by_essence.get(&key)?.iter();
            let (_, id) = candidates.find(|(media_type, _)| labels(media_type, part))?;
            Some((index, part, id))
        });
        match (found.next(), found.next()) {
            (_, Some((index, ..))) => Err(second_input(format!("message.parts[{index}]"))),
            (first, None) => Ok(first.map(|(index, part, id)| Selection {
                skill_id: id.into(),
                input: Some((Cow::Borrowed(part), format!("message.parts[{index}].data"))),
                is_labelled: true,
            })),
        }
    }

    fn envelopes(
        &self,
        part: &Part,
        index: usize,
        reader: &mut JsonReader,
    ) -> Vec<Selection<'static>> {
        let envelope = |value: &Value, kind: &str| {
            let name = value["skill"].as_str()?;
            let is_bare = value.as_object()?.len() == 1 && self.ids.contains(name);
            let input = value.get("input").cloned().or(is_bare.then(|| json!({})))?;
            let field = format!("message.parts[{index}].{kind}");
            Some(Selection::named(name.to_owned()).with_input(input, field))
        };
        let Some(text) = part.as_text().filter(|text| text.contains("\"skill\"")) else {
            return Vec::from_iter(plain_data(part).and_then(|data| envelope(data, "data")));
        };
        let values = match reader.parse(text) {
            Some(whole) => vec![whole],
            None => Vec::from_iter(
                (reader.search(latest_turn(text), OBJECT).into_iter()).map(|it| it.value),
            ),
        };
        let calls = values.iter().flat_map(|value| match self.calls_in(value) {
            calls if calls.is_empty() => vec![value],
            calls => calls,
        });
        calls.filter_map(|it| envelope(it, "text")).collect()
    }

    /// The outermost envelopes in a value that give an input to one of these skills.
    fn calls_in<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        match (value, value["skill"].as_str().zip(value.get("input"))) {
            (_, Some((name, _))) => Vec::from_iter(self.ids.contains(name).then_some(value)),
            (Value::Object(fields), _) => {
                fields.values().flat_map(|it| self.calls_in(it)).collect()
            }
            (Value::Array(items), _) => items.iter().flat_map(|it| self.calls_in(it)).collect(),
            _ => Vec::new(),
        }
    }
}

/// Where a message has an input that nothing marks: in its plain data, or else in its text.
pub(super) fn input_field(message: &Message) -> Result<String, Error> {
    let parts = &message.parts;
    let mut data = (0..parts.len()).filter(|&index| plain_data(&parts[index]).is_some());
    match (data.next(), data.next()) {
        (_, Some(second)) => Err(second_input(format!("message.parts[{second}]"))),
        (Some(index), _) => Ok(format!("message.parts[{index}].data")),
        _ => {
            let index = parts.iter().position(|part| part.as_text().is_some());
            Ok(format!("message.parts[{}].text", index.unwrap_or(0)))
        }
    }
}

/// The input at [`input_field`].
pub(super) fn unmarked_input(
    message: &Message,
    skill_id: &str,
    schema: &Value,
) -> Result<Value, Vec<Violation>> {
    let input = data_or_text(message, schema)?;
    // Taken for the input, a miswritten envelope would run the skill without its arguments.
    let has_field =
        || (arms(schema, schema).iter()).any(|it| it["properties"].get("skill").is_some());
    if input["skill"] == skill_id && !has_field() {
        return Err(fault(table::NO_INPUT_KEY));
    }
    Ok(input)
}

fn data_or_text(message: &Message, schema: &Value) -> Result<Value, Vec<Violation>> {
    if let Some(data) = message.parts.iter().find_map(plain_data) {
        return Ok(data.clone());
    }
    let text = message.text();
    // A skill that takes nothing needs no JSON.
    if let [only] = &arms(schema, schema)[..] {
        let has_fields = (only["properties"].as_object()).is_some_and(|it| !it.is_empty())
            || only.get("patternProperties").is_some();
        if only["type"] == "null" {
            return Ok(Value::Null);
        } else if only["additionalProperties"] == false && !has_fields && !text.contains('{') {
            return Ok(json!({}));
        }
    }
    if message.parts.iter().all(|part| part.as_text().is_none()) {
        return Err(fault(table::NO_JSON));
    }
    read_text(&text, schema)
}

/// A message's metadata as data, less what selects a skill.
pub(super) fn metadata_part(message: &Message) -> Part {
    let mut own = message.metadata.clone().unwrap_or_default();
    own.retain(|key, _| !table::SKILL_ID_KEYS.contains(&key.as_str()));
    Part::data(own)
}

/// The first data part that is labelled for something else, such as another version.
pub(super) fn foreign_field(message: &Message) -> Option<String> {
    let is_foreign = |part: &Part| part.as_data().is_some() && plain_data(part).is_none();
    let index = message.parts.iter().position(is_foreign)?;
    Some(format!("message.parts[{index}]"))
}

fn plain_data(part: &Part) -> Option<&Value> {
    let label = essence(part.media_type.as_deref().unwrap_or_default());
    part.as_data()
        .filter(|_| label.is_empty() || label.eq_ignore_ascii_case("application/json"))
}

/// The one call that they all make.
fn only(envelopes: Vec<Selection>) -> Result<Option<Selection>, Error> {
    let mut envelopes = envelopes.into_iter();
    let Some(first) = envelopes.next() else {
        return Ok(None);
    };
    // A part's field does not make it another call.
    let differs = |other: &Selection| {
        let parts = [&first, other].map(|it| it.input.as_ref().map(|(part, _)| part));
        other.skill_id != first.skill_id || parts[0] != parts[1]
    };
    match envelopes.find(differs).and_then(|other| other.input) {
        Some((_, field)) => Err(second_input(field)),
        None => Ok(Some(first)),
    }
}

fn second_input(field: String) -> Error {
    Error::invalid_params([Violation::new(field, table::SECOND_INPUT)])
}
