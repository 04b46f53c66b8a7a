//! Lowers types to a module of pydantic models.

use std::collections::HashSet;

use a2a_codegen_templates::python as nodes;
use a2a_codegen_templates::tables::Entry;
use indexmap::IndexSet;
use serde_json::Value;

use super::annotation::{Annotation, Annotator};
use super::imports::imports;
use super::syntax::{self, INDENT, docstring};
use crate::emit::layout::quote;
use crate::emit::tables;
use crate::ir::names::{Case, identifiers};
use crate::ir::{Definition, Dialect, Enum, Field, Kind, Object, Presence, Rest, Shape, Types};

pub fn module(types: &Types, docs: &str) -> nodes::Types {
    let mut lowering = Lowering {
        types,
        annotator: Annotator::new(types.dialect),
    };
    let (mut enums, mut classes, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
    for name in Order::of(types, |_| true).sorted {
        let definition = &types.definitions[name];
        match &definition.kind {
            _ if definition.declared_in.is_some() => {}
            Kind::Enum(set) => enums.push(lowering.enumeration(name, &definition.docs, set)),
            Kind::Object(object) => classes.push(lowering.class(name, definition, object)),
            Kind::Union(_) | Kind::Alias(_) => {}
        }
    }
    lowering.annotator.attributes.clear();
    // Unlike a class's annotations, an alias is evaluated where it stands.
    let order = Order::of(types, |kind| {
        matches!(kind, Kind::Union(_) | Kind::Alias(_))
    });
    for name in order.recursive.union(&order.sorted) {
        aliases.extend(lowering.alias(name, order.recursive.contains(name)));
    }
    let mut exports: Vec<_> = types.definitions.keys().cloned().collect();
    exports.sort();
    let mut used = lowering.annotator.imports;
    let values = classes
        .iter()
        .map(|class| class.base)
        .chain(aliases.iter().map(|it| &*it.value));
    used.extend(values.filter_map(|code| {
        ["schema", "wire"]
            .into_iter()
            .find(|it| code.contains(&format!("{it}.")))
    }));
    used.extend((types.dialect == Dialect::JsonSchema && !classes.is_empty()).then_some("SCHEMAS"));
    nodes::Types {
        docs: docstring(docs, 0),
        imports: imports(&used, types),
        exports,
        enums,
        classes,
        aliases,
    }
}

/// Definitions, each after those that it is made of.
#[derive(Default)]
struct Order<'a> {
    sorted: IndexSet<&'a str>,
    /// Those that turned out to be made of themselves.
    recursive: IndexSet<&'a str>,
}

impl<'a> Order<'a> {
    fn of(types: &'a Types, includes: fn(&Kind) -> bool) -> Self {
        let mut order = Self::default();
        let mut entered = HashSet::new();
        let mut stack: Vec<_> = types
            .definitions
            .keys()
            .rev()
            .map(|name| (&**name, false))
            .collect();
        while let Some((name, is_done)) = stack.pop() {
            let kind = &types.definitions[name].kind;
            if is_done {
                order.sorted.insert(name);
            } else if includes(kind) && entered.insert(name) {
                stack.push((name, true));
                for shape in kind.shapes().into_iter().rev() {
                    shape.walk(&mut |inner| stack.extend(inner.name().map(|it| (it, false))));
                }
            } else if includes(kind) && !order.sorted.contains(name) {
                order.recursive.insert(name);
            }
        }
        order
    }
}

struct Lowering<'a> {
    types: &'a Types,
    annotator: Annotator,
}

impl Lowering<'_> {
    fn is_protocol(&self) -> bool {
        self.types.dialect == Dialect::ProtoJson
    }

    fn enumeration(&mut self, name: &str, docs: &str, set: &Enum) -> nodes::Enum {
        let members = member_names(set)
            .into_iter()
            .zip(&set.members)
            .map(|(name, member)| {
                let number = member
                    .number
                    .map(|number| format!(", {number}"))
                    .unwrap_or_default();
                Entry {
                    name,
                    value: quote(&member.value) + &number,
                    docs: docstring(&member.docs, 1),
                }
            });
        let is_state = self.is_protocol() && name == "TaskState";
        nodes::Enum {
            name: name.to_owned(),
            base: if self.is_protocol() {
                "wire.Enum"
            } else if set.is_open {
                self.annotator.import("schema");
                "schema.OpenEnum"
            } else {
                self.annotator.import("StrEnum")
            },
            docs: docstring(docs, 1),
            members: members.collect(),
            states: is_state.then(|| tables::states(|it| tables::short_name(set, it).to_owned())),
        }
    }

    fn alias(&mut self, name: &str, is_recursive: bool) -> Option<Entry> {
        let definition = &self.types.definitions[name];
        let mut annotation = match &definition.kind {
            _ if definition.declared_in.is_some() => return None,
            Kind::Union(union) => self.annotator.union(union),
            Kind::Alias(shape) => self.annotator.shape(shape),
            Kind::Enum(_) | Kind::Object(_) => return None,
        };
        if let Some(condition) = self.condition("on_value", definition) {
            annotation.metadata.push(condition);
            self.annotator.import("Annotated");
        }
        let value = if is_recursive {
            let deferred = quote(&annotation.to_string());
            let function = self.annotator.import("TypeAliasType");
            format!(" = {function}(\n{INDENT}\"{name}\",\n{INDENT}{deferred},\n)")
        } else {
            let lead = format!(": {} = ", self.annotator.import("TypeAlias"));
            lead.clone() + &syntax::fit(&annotation.to_string(), name.len() + lead.len(), "")
        };
        Some(Entry {
            name: name.to_owned(),
            value,
            docs: docstring(&definition.docs, 0),
        })
    }

    /// The call of a function of `conditions`, if the type has one.
    fn condition(&mut self, function: &str, definition: &Definition) -> Option<String> {
        let key = quote(definition.condition.as_ref()?);
        self.annotator.imports.extend(["conditions", "SCHEMAS"]);
        Some(format!("conditions.{function}(SCHEMAS, {key})"))
    }

    fn class(&mut self, name: &str, definition: &Definition, object: &Object) -> nodes::Class {
        let keys = object.fields.iter().map(|field| field.name.as_str());
        let attributes = identifiers(keys, Case::Snake, syntax::is_reserved_attribute);
        self.annotator.attributes.clone_from(&attributes);
        let fields = attributes
            .iter()
            .zip(&object.fields)
            .map(|(it, field)| self.field(it, field));
        let fields = fields.collect();

        let mut settings = Vec::new();
        if let Rest::Kept(rest) = &object.rest
            && *rest != Shape::Any
        {
            let (text, rest) = (self.annotator.builtin("str"), self.annotator.shape(rest));
            let field = self.annotator.import("Field");
            settings.push(format!(
                "__pydantic_extra__: dict[{text}, {rest}] = {field}(init=False)"
            ));
        }
        let constants: Vec<_> = object.constants().map(|(key, _)| quote(key)).collect();
        if !constants.is_empty() {
            settings.push(format!(
                "_constants = schema.required_in_json({})",
                constants.join(", ")
            ));
        }
        if !self.is_protocol() && object.fields.iter().any(|field| field.deprecated) {
            settings.push("_warnings = schema.warns_of_deprecated()".to_owned());
        }
        let condition = self.condition("on_model", definition);
        let offers_text = |key: &&str| self.is_protocol() && object.field(key).is_some();
        nodes::Class {
            name: name.to_owned(),
            base: match object.rest {
                _ if self.is_protocol() => "wire.Model",
                Rest::Ignored => "schema.Model, schemas=SCHEMAS",
                Rest::Refused => "schema.ClosedModel, schemas=SCHEMAS",
                Rest::Kept(_) => "schema.OpenModel, schemas=SCHEMAS",
            },
            docs: docstring(&definition.docs, 1),
            condition,
            fields,
            settings,
            text_from: ["parts", "artifacts"].into_iter().find(offers_text),
            oneof: object
                .oneof
                .is_some()
                .then(|| self.oneof(object, &attributes)),
        }
    }

    fn oneof(&mut self, object: &Object, attributes: &[String]) -> nodes::Oneof {
        let arms: Vec<_> = attributes
            .iter()
            .zip(&object.fields)
            .filter(|(_, it)| object.is_arm(it))
            .collect();
        let nullable = arms.iter().find(|(_, field)| field.shape == Shape::Any);
        self.annotator
            .imports
            .extend(["Literal", "Self", "model_validator"]);
        self.annotator
            .imports
            .extend(nullable.map(|_| "computed_field"));
        let quoted: Vec<_> = arms.iter().map(|(attribute, _)| quote(attribute)).collect();
        nodes::Oneof {
            arms: arms
                .iter()
                .map(|(attribute, _)| (*attribute).clone())
                .collect(),
            literal: syntax::fit(&format!("Literal[{}]", quoted.join(", ")), 10, INDENT),
            nullable: nullable.map(|(attribute, field)| ((*attribute).clone(), field.name.clone())),
        }
    }

    fn field(&mut self, attribute: &str, field: &Field) -> Entry {
        let (annotation, default) = match self.is_protocol() {
            true => self.protocol_field(field),
            false => self.payload_field(attribute, field),
        };
        let default = default
            .map(|value| format!(" = {value}"))
            .unwrap_or_default();
        let taken = INDENT.len() + attribute.len() + 2 + default.len();
        let note = if field.deprecated { "Deprecated. " } else { "" };
        Entry {
            name: attribute.to_owned(),
            value: syntax::fit(&annotation.to_string(), taken, INDENT) + &default,
            docs: docstring(&format!("{note}{}", field.docs), 1),
        }
    }

    fn protocol_field(&mut self, field: &Field) -> (Annotation, Option<String>) {
        let mut plain = self.annotator.shape(&field.shape).to_string();
        if is_free_json(&field.shape) {
            plain = format!("wire.Json[{plain}]");
        }
        let empty = match &field.shape {
            Shape::String(_) => "\"\"".to_owned(),
            Shape::Boolean(_) => "False".to_owned(),
            Shape::Integer(_) | Shape::Number(_) => "0".to_owned(),
            Shape::Bytes => "b\"\"".to_owned(),
            Shape::List(_) => self.factory("list"),
            Shape::Map(_) => self.factory("dict"),
            _ => "None".to_owned(),
        };
        let none = Some("None".to_owned());
        let (base, default) = match (field.presence, &field.shape) {
            (Presence::Required, Shape::String(_) | Shape::List(_)) => {
                (format!("wire.NonEmpty[{plain}]"), None)
            }
            (Presence::Required, _) => (plain, None),
            (Presence::Implicit, Shape::String(_)) => ("wire.OptionalText".to_owned(), none),
            (Presence::Explicit, _) | (_, Shape::Named(_)) => {
                (format!("wire.Explicit[{plain}]"), none)
            }
            (Presence::Implicit, _) => (format!("wire.Implicit[{plain}]"), Some(empty)),
            (Presence::Defaulted, _) => (format!("wire.Defaulted[{plain}]"), Some(empty)),
        };
        let zero = match (field.presence, self.types.kind(&field.shape)) {
            (Presence::Implicit, Some(Kind::Enum(set))) => set.zero.as_deref(),
            _ => None,
        };
        let metadata = zero.map(|zero| format!("wire.zero_is_absent({})", quote(zero)));
        (
            self.annotator.annotated(base, Vec::from_iter(metadata)),
            default,
        )
    }

    fn factory(&mut self, builtin: &str) -> String {
        format!(
            "{}(default_factory={})",
            self.annotator.import("Field"),
            self.annotator.builtin(builtin)
        )
    }

    fn payload_field(&mut self, attribute: &str, field: &Field) -> (Annotation, Option<String>) {
        let mut annotation = self.annotator.shape(&field.shape);
        let default = match (&field.default, field.presence, &field.shape) {
            (Some(value), ..) => Some(self.default(&field.shape, value)),
            (None, Presence::Required, Shape::Constant(text)) => Some(quote(text)),
            (None, Presence::Required, _) => None,
            _ if self.types.accepts_null(&field.shape) => {
                annotation = format!("schema.Clearable[{annotation}]").into();
                Some("schema.ABSENT".to_owned())
            }
            _ => {
                annotation = format!("schema.Omittable[{annotation}]").into();
                Some("None".to_owned())
            }
        };
        let Annotation { base, mut metadata } = annotation;
        let alias = (attribute != field.name).then(|| format!("alias={}", quote(&field.name)));
        if let Some(alias) = alias {
            match metadata.first_mut().filter(|it| it.starts_with("Field(")) {
                Some(existing) => existing.insert_str("Field(".len(), &format!("{alias}, ")),
                None => metadata.extend(self.annotator.field(vec![alias])),
            }
        }
        let annotation = self.annotator.annotated(base, metadata);
        match field.deprecated {
            true => (
                format!("schema.Deprecated[{annotation}]").into(),
                default.map(|it| format!("schema.unchecked({it})")),
            ),
            false => (annotation, default),
        }
    }

    /// A plain literal where that is the very value, and otherwise JSON for pydantic to convert.
    fn default(&self, shape: &Shape, value: &Value) -> String {
        let literal = syntax::JSON.literal(value, INDENT);
        match (self.types.resolve(shape), self.types.kind(shape)) {
            _ if value.is_null() => literal,
            (Shape::Nullable(inner), _) => self.default(inner, value),
            (Shape::Boolean(_) | Shape::Integer(_) | Shape::Number(_) | Shape::Constant(_), _) => {
                literal
            }
            (Shape::String(text), _) if text.format_alone().is_none() => literal,
            (Shape::Named(name), Some(Kind::Enum(set))) => {
                let mut members = member_names(set).into_iter().zip(&set.members);
                let found = members.find(|(_, member)| *value == member.value);
                found.map_or(literal, |(member, _)| format!("{name}.{member}"))
            }
            _ => format!("schema.default({literal})"),
        }
    }
}

fn is_free_json(shape: &Shape) -> bool {
    match shape {
        Shape::Map(map) => map.values == Shape::Any,
        other => *other == Shape::Any,
    }
}

fn member_names(set: &Enum) -> Vec<String> {
    let values = set
        .members
        .iter()
        .map(|member| tables::short_name(set, &member.value));
    identifiers(values, Case::Shouting, |_| false)
}
