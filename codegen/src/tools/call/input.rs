//! Builds a value from `KEY=VALUE` arguments, each read as its place in the schema says.

use a2a_codegen::source::{self, MAX_DEPTH};
use a2a_codegen::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::files;
use crate::tools::argument;
use crate::tools::schema::{Schema, type_of};

/// The schemas of which a value must fit one.
type Variants<'a> = Vec<Schema<'a>>;

/// Whether a value may have this JSON type.
pub fn takes(schema: &Schema, name: &str) -> bool {
    allows(&schema.variants(), name)
}

/// The input of a call that gives none.
pub fn empty(schema: &Schema) -> Option<Value> {
    takes(schema, "object").then(|| Map::new().into())
}

/// Applies each `KEY=VALUE`. An input that is no object is given as a VALUE alone.
pub fn set_all(value: &mut Value, schema: &Schema, arguments: &[String]) -> Result<()> {
    let variants = schema.variants();
    let has_keys = allows(&variants, "object");
    for argument in arguments {
        let is_only_object = variants.iter().all(|it| it.types() == ["object"]);
        match argument.split_once('=').filter(|_| has_keys) {
            Some((key, text)) => set(value, schema, key, text)?,
            None if is_only_object => return Err(Error::at(argument, "expected KEY=VALUE")),
            None => assign(value, &variants, argument).map_err(|it| Error::at(argument, it))?,
        }
    }
    Ok(())
}

/// Sets the value at a key such as `quarters.0.period` or `quarters[0].period`.
pub fn set(value: &mut Value, schema: &Schema, key: &str, text: &str) -> Result<()> {
    let (mut place, mut variants, mut rest) = (value, schema.variants(), Some(key));
    for _ in 0..MAX_DEPTH {
        let Some(path) = rest else {
            return assign(place, &variants, text).map_err(|cause| Error::at(key, cause));
        };
        let step;
        (step, rest) = first_step(path, &variants);
        (place, variants) = descend(place, &variants, step).map_err(|it| Error::at(key, it))?;
    }
    Err(Error::at(key, "is nested too deeply"))
}

/// Splits a key after its first step. A field's own name may hold dots.
fn first_step<'k>(path: &'k str, variants: &Variants) -> (&'k str, Option<&'k str>) {
    if variants.iter().any(|it| it.fields().contains(path)) {
        return (path, None);
    }
    let (step, rest) = match path.strip_prefix('[').and_then(|it| it.split_once(']')) {
        Some(split) => split,
        None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
    };
    let rest = Some(rest).filter(|it| !it.is_empty());
    (step, rest.map(|it| it.strip_prefix('.').unwrap_or(it)))
}

fn descend<'v, 'a>(
    place: &'v mut Value,
    variants: &Variants<'a>,
    step: &str,
) -> Result<(&'v mut Value, Variants<'a>), String> {
    let those = |name| variants.iter().filter(move |it| it.types().contains(&name));
    let index = step.parse().ok().filter(|_| allows(variants, "array"));
    if place.is_null() {
        *place = index.map_or_else(|| Map::new().into(), |_: usize| Value::Array(Vec::new()));
    }
    match (place, index) {
        (Value::Array(items), Some(index)) => {
            if index > items.len() {
                return Err(format!("item {} must come first", items.len()));
            }
            items.resize(items.len().max(index + 1), Value::Null);
            let variants = those("array").flat_map(|it| it.item(index).variants());
            Ok((&mut items[index], variants.collect()))
        }
        (Value::Object(fields), _) if allows(variants, "object") => {
            let naming = Vec::from_iter(those("object").filter(|it| it.fields().contains(step)));
            let owners = match naming.is_empty() {
                true => those("object").collect(),
                false => naming,
            };
            check_name(&owners, step)?;
            let variants = owners.iter().flat_map(|it| it.field(step).variants());
            Ok((
                fields.entry(step).or_insert(Value::Null),
                variants.collect(),
            ))
        }
        _ => Err(format!("there is no `{step}` in this value")),
    }
}

/// Refuses a name that the schema has no word of. An agent would ignore it, and so hide a typo.
fn check_name(objects: &[&Schema], name: &str) -> Result<(), String> {
    let is_known = |object: &&Schema| {
        let fields = object.fields();
        let has_others = object.field(name).places().next().is_some();
        fields.is_empty() || fields.contains(name) || has_others
    };
    if objects.iter().any(is_known) {
        return Ok(());
    }
    let names = objects.iter().flat_map(|it| it.fields());
    let nearest = names.min_by_key(|other| strsim::levenshtein(name, other));
    let nearest = nearest.unwrap_or_default();
    Err(format!(
        "there is no field `{name}`; the nearest is `{nearest}`"
    ))
}

/// Sets a value, or adds an item to a list.
fn assign(place: &mut Value, variants: &Variants, text: &str) -> Result<(), Error> {
    let value = read(variants, text)?;
    let lists = variants.iter().filter(|it| it.types().contains(&"array"));
    if allows(variants, type_of(&value)) || !allows(variants, "array") {
        *place = value;
        return Ok(());
    }
    let mut items = match place.take() {
        Value::Array(items) => items,
        _ => Vec::new(),
    };
    let of_item = lists.flat_map(|it| it.item(items.len()).variants());
    items.push(read(&of_item.collect(), text)?);
    *place = items.into();
    Ok(())
}

/// Reads one argument as a value of a schema.
pub fn value(schema: &Schema, text: &str) -> Result<Value> {
    let mut value = Value::Null;
    assign(&mut value, &schema.variants(), text).map(|()| value)
}

/// Text is JSON where the schema takes that JSON, and otherwise a string. `@FILE` is the file's.
fn read(variants: &Variants, text: &str) -> Result<Value> {
    let is_text = allows(variants, "string");
    let is_base64 = |it: &Schema| it.text("contentEncoding") == Some("base64");
    match text.strip_prefix('@') {
        Some(escaped) if escaped.starts_with('@') => Ok(escaped.into()),
        Some(path) if variants.iter().any(is_base64) => {
            Ok(BASE64_STANDARD.encode(files::bytes(path.as_ref())?).into())
        }
        Some(path) if is_text => Ok(source::read_text(path)?.into()),
        Some(_) => argument::data(text),
        None => {
            let json = serde_json::from_str(text).ok();
            let fits = |it: &Value| !it.is_string() && (!is_text || allows(variants, type_of(it)));
            Ok(json.filter(fits).unwrap_or_else(|| text.into()))
        }
    }
}

fn allows(variants: &Variants, name: &str) -> bool {
    variants.iter().any(|it| it.types().contains(&name))
}
