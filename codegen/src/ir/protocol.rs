//! Reads the model in `a2a-types`, through schemars, into the IR.

use std::collections::HashMap;
use std::sync::OnceLock;

use schemars::SchemaGenerator;
use serde_json::Value;

use super::{
    Definition, Dialect, Enum, Field, Kind, MAX_SAFE_INTEGER, Member, Numeric, Object, Oneof,
    Presence, Rest, Shape, Types,
};
use crate::{Error, Result};

/// The protocol's messages and enums. Its tables are the constants of `a2a-types`.
#[derive(Clone, Debug)]
pub struct Protocol {
    pub types: Types,
    /// By the name of the message, and the JSON name of the field.
    field_numbers: HashMap<(String, String), u64>,
    /// Compiled by the first emitter that needs them, for all the targets of a run.
    pub(crate) descriptors: OnceLock<String>,
}

impl Protocol {
    /// Fails, naming the field, if the model uses a type that the bindings cannot express.
    pub fn load() -> Result<Self> {
        let mut generator = SchemaGenerator::default();
        a2a_types::definitions(&mut generator);
        let definitions = generator
            .definitions()
            .iter()
            .map(|(name, schema)| Ok((name.clone(), definition(name, schema)?)))
            .collect::<Result<_>>()?;
        let field_numbers = generator
            .definitions()
            .iter()
            .flat_map(|(message, schema)| {
                let fields = schema["properties"].as_object().into_iter().flatten();
                fields.filter_map(|(field, schema)| {
                    Some((
                        (message.clone(), field.clone()),
                        schema["x-number"].as_u64()?,
                    ))
                })
            });
        Ok(Self {
            field_numbers: field_numbers.collect(),
            descriptors: OnceLock::new(),
            types: Types {
                dialect: Dialect::ProtoJson,
                definitions,
                ..Types::default()
            },
        })
    }

    /// The number that a field of `message` has in the proto.
    pub fn field_number(&self, message: &str, field: &Field) -> u64 {
        self.field_numbers[&(message.to_owned(), field.name.clone())]
    }

    /// The message with this name.
    pub fn message(&self, name: &str) -> Option<&Object> {
        match &self.types.definitions.get(name)?.kind {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }
}

fn definition(name: &str, schema: &Value) -> Result<Definition> {
    let kind = match schema["x-values"].as_array() {
        Some(members) => Kind::Enum(Enum {
            members: members.iter().map(member).collect(),
            zero: schema["x-zero"].as_str().map(str::to_owned),
            is_open: false,
        }),
        None => Kind::Object(message(name, schema)?),
    };
    Ok(Definition::new(text(&schema["description"]), kind))
}

fn member(schema: &Value) -> Member {
    Member {
        value: text(&schema["name"]),
        docs: text(&schema["description"]),
        number: schema["number"].as_i64(),
    }
}

fn message(name: &str, schema: &Value) -> Result<Object> {
    let fields = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, schema)| {
            field(key, schema).ok_or_else(|| {
                Error::at(
                    format_args!("{name}.{key}"),
                    "the bindings cannot express this type",
                )
            })
        });
    let oneof = schema["x-oneof"]["arms"].as_array().map(|arms| Oneof {
        name: text(&schema["x-oneof"]["name"]),
        arms: arms.iter().map(text).collect(),
    });
    Ok(Object {
        fields: fields.collect::<Result<_>>()?,
        oneof,
        rest: Rest::Ignored,
        rest_is_implied: false,
    })
}

fn field(name: &str, schema: &Value) -> Option<Field> {
    let presence = match schema["x-presence"].as_str()? {
        "essential" => Presence::Required,
        "required" => Presence::Defaulted,
        "explicit" => Presence::Explicit,
        "implicit" => Presence::Implicit,
        _ => return None,
    };
    let mut shape = shape(schema)?;
    // To protobuf, empty and absent are the same.
    match &mut shape {
        Shape::String(string) if presence == Presence::Required => string.length.min = 1,
        Shape::List(list) if presence == Presence::Required => list.length.min = 1,
        _ => {}
    }
    Some(Field {
        name: name.to_owned(),
        docs: text(&schema["description"]),
        shape,
        presence,
        default: None,
        deprecated: schema["deprecated"] == true,
        annotations: serde_json::Map::new(),
    })
}

fn shape(schema: &Value) -> Option<Shape> {
    if let Some(reference) = schema["$ref"].as_str() {
        return Some(Shape::Named(reference.strip_prefix("#/$defs/")?.to_owned()));
    }
    if schema["type"].is_null() {
        return Some(Shape::Any);
    }
    Some(
        match (schema["type"].as_str()?, schema["format"].as_str()) {
            ("string", Some("date-time")) => Shape::Timestamp,
            ("string", _) if schema["contentEncoding"] == "base64" => Shape::Bytes,
            ("string", _) => Shape::string(),
            ("boolean", _) => Shape::Boolean(None),
            ("integer", Some("int32")) => integer(i32::MIN.into(), i32::MAX.into()),
            ("integer", Some("uint32")) => integer(0.0, u32::MAX.into()),
            ("integer", Some("int64")) => integer(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER),
            ("number", _) => Shape::Number(Numeric::default()),
            ("array", _) => Shape::list(shape(&schema["items"])?),
            ("object", _) => Shape::map(shape(&schema["additionalProperties"])?),
            _ => return None,
        },
    )
}

fn integer(minimum: f64, maximum: f64) -> Shape {
    Shape::Integer(Numeric {
        minimum: Some(minimum),
        maximum: Some(maximum),
        ..Numeric::default()
    })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
