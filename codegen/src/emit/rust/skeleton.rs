//! Has typify choose the Rust type of every shape, and where a cycle needs a `Box`.
//!
//! typify panics on some names and drops some constraints, so it sees neither: each definition
//! reaches it as a numbered struct with one numbered field for each of its shapes.

use std::collections::HashMap;

use serde_json::{Value, json};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, Type, parse_quote};
use typify::{TypeSpace, TypeSpaceSettings};

use super::syntax::ident;
use crate::ir::{Format, Shape, Types};
use crate::{Error, Result};

/// The types that the runtime's `schema` module supplies.
const SUPPLIED: [&str; 4] = ["Value", "Date", "DateTime", "Uuid"];

/// For each definition, the type of each of its [shapes](crate::ir::Kind::shapes).
pub(super) fn rust_types(types: &Types) -> Result<Vec<Vec<Type>>> {
    let mut settings = TypeSpaceSettings::default();
    settings.with_map_type("BTreeMap");
    let mut schemas = Vec::new();
    for name in SUPPLIED {
        settings.with_replacement(name, format!("schema::{name}"), std::iter::empty());
        schemas.push((name.to_owned(), json!({})));
    }
    for (index, definition) in types.definitions.values().enumerate() {
        let shapes = definition.kind.shapes().into_iter().enumerate();
        let fields: Value = shapes
            .map(|(n, it)| (format!("f{n}"), skeleton(types, it)))
            .collect();
        let names = Value::from_iter(
            fields
                .as_object()
                .into_iter()
                .flat_map(|it| it.keys().cloned()),
        );
        let schema = json!({ "type": "object", "required": names, "properties": fields, "additionalProperties": false });
        schemas.push((format!("T{index}"), schema));
    }
    let schemas = schemas
        .into_iter()
        .map(|(name, it)| Ok((name, serde_json::from_value(it)?)));
    let schemas: Vec<_> = schemas
        .collect::<serde_json::Result<_>>()
        .map_err(Error::new)?;
    let mut space = TypeSpace::new(&settings);
    space.add_ref_types(schemas).map_err(Error::new)?;

    let mut found = HashMap::new();
    for item in space.iter_types() {
        if let typify::TypeDetails::Struct(details) = item.details() {
            for (field, id) in details.properties() {
                let tokens = space.get_type(&id).map_err(Error::new)?.ident();
                let mut rust: Type = syn::parse2(tokens).map_err(Error::new)?;
                Tidy { types }.visit_type_mut(&mut rust);
                found.insert(format!("{}.{field}", item.name()), rust);
            }
        }
    }
    let of = |index| {
        (0..)
            .map_while(|n| found.remove(&format!("T{index}.f{n}")))
            .collect()
    };
    Ok((0..types.definitions.len()).map(of).collect())
}

fn skeleton(types: &Types, shape: &Shape) -> Value {
    let reference = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    match shape {
        Shape::Any | Shape::Never => reference("Value"),
        Shape::Null => json!({ "type": "null" }),
        Shape::Boolean(_) => json!({ "type": "boolean" }),
        Shape::Integer(_) => json!({ "type": "integer" }),
        Shape::Number(_) => json!({ "type": "number" }),
        Shape::String(text) => match text.format_alone() {
            Some(Format::Date) => reference("Date"),
            Some(Format::DateTime) => reference("DateTime"),
            Some(Format::Uuid) => reference("Uuid"),
            _ => json!({ "type": "string" }),
        },
        Shape::Constant(_) | Shape::Bytes | Shape::Timestamp => json!({ "type": "string" }),
        Shape::List(list) => {
            let items = if list.prefix.is_empty() {
                &list.items
            } else {
                &Shape::Any
            };
            json!({ "type": "array", "items": skeleton(types, items) })
        }
        Shape::Tuple(items) => json!({
            "type": "array",
            "items": Value::from_iter(items.iter().map(|item| skeleton(types, item))),
            "minItems": items.len(),
            "maxItems": items.len(),
        }),
        Shape::Map(map) => json!({
            "type": "object",
            "propertyNames": skeleton(types, &map.keys),
            "additionalProperties": skeleton(types, if map.only_matching.is_none() { &map.values } else { &Shape::Any }),
        }),
        Shape::Nullable(inner) => json!({ "oneOf": [skeleton(types, inner), { "type": "null" }] }),
        Shape::Named(name) => reference(&format!(
            "T{}",
            types.definitions.get_index_of(name).unwrap_or(0)
        )),
    }
}

/// Puts the real names back, and spells the standard types as people do.
struct Tidy<'a> {
    types: &'a Types,
}

impl VisitMut for Tidy<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let Some(last) = path.segments.last().cloned() else {
            return;
        };
        let number = last
            .ident
            .to_string()
            .strip_prefix('T')
            .and_then(|it| it.parse().ok());
        if let Some((name, _)) = number.and_then(|it| self.types.definitions.get_index(it)) {
            *path = ident(name).into();
        } else if last.ident == "Box"
            && let Some(Type::Path(inner)) = argument(&last)
            && let Some(option) = inner
                .path
                .segments
                .first()
                .filter(|it| it.ident == "Option")
            && let Some(value) = argument(option)
        {
            *path = parse_quote!(Option<Box<#value>>);
        } else if path.leading_colon.is_some() {
            *path = last.into();
        }
    }
}

fn argument(segment: &syn::PathSegment) -> Option<&Type> {
    match &segment.arguments {
        PathArguments::AngleBracketed(generics) => match generics.args.first()? {
            GenericArgument::Type(inner) => Some(inner),
            _ => None,
        },
        _ => None,
    }
}
