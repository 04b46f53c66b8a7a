//! The outline of the model.

use a2a_types::{Empty, Model, OPERATIONS, Operation};
use heck::ToSnakeCase;

use super::outline::{self, Item, Outline, Subject, member_name, presence, route_name};
use crate::ir::{Enum, Kind, Object, Presence, Protocol, Shape};

pub(super) fn outline(protocol: &Protocol) -> Outline {
    let types = protocol
        .types
        .definitions
        .iter()
        .filter_map(|(name, definition)| {
            let (subject, members) = match &definition.kind {
                // The proto imports it.
                _ if name == Empty::NAME => return None,
                Kind::Object(object) => (Subject::Message, fields(name, object)),
                Kind::Enum(enumeration) => (Subject::Enum, values(name, enumeration)),
                Kind::Union(_) | Kind::Alias(_) => return None,
            };
            Some((
                (subject, name.clone()),
                Item {
                    members,
                    ..Item::default()
                },
            ))
        });
    let operations = OPERATIONS.iter().map(|found| {
        (
            (Subject::Operation, found.name.to_owned()),
            operation(found),
        )
    });
    operations.chain(types).collect()
}

fn fields(message: &str, object: &Object) -> Outline {
    let fields = object.fields.iter().map(|field| {
        let oneof = object.oneof.as_ref().filter(|_| object.is_arm(field));
        let item = Item::field(outline::Field {
            type_name: type_name(&field.shape),
            presence: match field.presence {
                Presence::Required | Presence::Defaulted => presence::REQUIRED,
                Presence::Explicit => presence::OPTIONAL,
                Presence::Implicit => presence::IMPLICIT,
            },
            oneof: oneof.map(|oneof| oneof.name.as_str()),
            json_name: &field.name,
            deprecated: field.deprecated,
        });
        (
            (
                Subject::Field,
                member_name(message, &field.name.to_snake_case()),
            ),
            item,
        )
    });
    fields.collect()
}

fn type_name(shape: &Shape) -> String {
    match shape {
        Shape::String(_) => "string".into(),
        Shape::Boolean(_) => "bool".into(),
        Shape::Integer(range) if range.is_int32() => "int32".into(),
        Shape::Integer(range) if range.maximum == Some(u32::MAX.into()) => "uint32".into(),
        Shape::Integer(_) => "int64".into(),
        Shape::Number(_) => "double".into(),
        Shape::Bytes => "bytes".into(),
        Shape::Timestamp => "google.protobuf.Timestamp".into(),
        Shape::Map(map) if map.values == Shape::Any => "google.protobuf.Struct".into(),
        Shape::Map(map) => format!("map<string, {}>", type_name(&map.values)),
        Shape::List(list) => format!("repeated {}", type_name(&list.items)),
        Shape::Named(name) => message_name(name).into(),
        // Of the other shapes, only `Any` occurs in the protocol.
        _ => "google.protobuf.Value".into(),
    }
}

fn message_name(name: &str) -> &str {
    if name == Empty::NAME {
        "google.protobuf.Empty"
    } else {
        name
    }
}

fn values(name: &str, enumeration: &Enum) -> Outline {
    let zero = enumeration.zero.iter().map(|zero| (zero, 0));
    let members = enumeration
        .members
        .iter()
        .filter_map(|member| Some((&member.value, member.number?)));
    zero.chain(members)
        .map(|(value, number)| {
            (
                (Subject::Value, member_name(name, value)),
                Item::value(number),
            )
        })
        .collect()
}

fn operation(operation: &Operation) -> Item {
    let mut item = Item::operation(&outline::Operation {
        request: message_name(operation.request),
        response: message_name(operation.response),
        streams_requests: false,
        streams_responses: operation.streaming,
    });
    for (index, route) in operation.routes.iter().enumerate() {
        let body = matches!(route.method, "POST" | "PUT" | "PATCH").then_some("*");
        for path in [route.path, &format!("/{{tenant}}{}", route.path)] {
            // The routes after the first come from the specification's prose.
            let served = Item {
                is_extra: index > 0,
                ..Item::route(body, None)
            };
            item.members.insert(
                (
                    Subject::Route,
                    route_name(operation.name, route.method, path),
                ),
                served,
            );
        }
    }
    item
}
