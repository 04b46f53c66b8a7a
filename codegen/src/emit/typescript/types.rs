//! Lowers each type to its declaration and a straight-line parser.

use a2a_codegen_templates::tables::Entry;
use a2a_codegen_templates::typescript::{self as nodes, Body};
use heck::ToSnakeCase;

use super::reader::Speller;
use super::syntax::{self, INDENT, comment};
use crate::emit::layout::{self, WIDTH, quote};
use crate::emit::tables;
use crate::ir::names::{Case, identifiers};
use crate::ir::{
    Choice, Dialect, Enum, Field, Kind, Object, Presence, Rest, Shape, Shortcut, Union,
};

/// `open`, the items and `close`, to start after `taken` columns at this depth of indentation.
pub(super) fn fitted(
    open: &str,
    items: &[String],
    close: &str,
    taken: usize,
    depth: usize,
) -> String {
    let indent = INDENT.repeat(depth);
    layout::list(
        open,
        items,
        close,
        WIDTH.saturating_sub(taken + indent.len() + 1),
        &indent,
        INDENT,
    )
}

impl Speller<'_> {
    fn is_protocol(&self) -> bool {
        self.types.dialect == Dialect::ProtoJson
    }

    pub fn enumeration(&self, name: &str, set: &Enum) -> nodes::Enum {
        let values: Vec<_> = set
            .members
            .iter()
            .map(|member| quote(&member.value))
            .collect();
        let short = set
            .members
            .iter()
            .map(|member| tables::short_name(set, &member.value));
        let members = identifiers(short, Case::Pascal, |_| false)
            .into_iter()
            .zip(&set.members);
        let read = if self.is_protocol() {
            let numbers: Vec<_> = set
                .members
                .iter()
                .filter_map(|it| Some(it.number?.to_string()))
                .collect();
            let lists = [&values, &numbers].map(|items| fitted("[", items, "]", 0, 2));
            fitted(
                "wire.member(",
                &[&["value".to_owned()], &lists[..]].concat(),
                ")",
                7,
                1,
            )
        } else if set.is_open {
            "schema.string(value)".to_owned()
        } else {
            fitted("schema.member(value, [", &values, "])", 7, 1)
        };
        nodes::Enum {
            members: members
                .map(|(name, it)| Entry {
                    name,
                    value: quote(&it.value),
                    docs: comment(&it.docs, 1),
                })
                .collect(),
            is_open: set.is_open,
            read,
            states: (self.is_protocol() && name == "TaskState")
                .then(|| tables::states(str::to_owned)),
        }
    }

    pub fn union(&self, name: &str, union: &Union) -> Body {
        let arms: Vec<_> = union.arms.iter().map(|arm| self.annotation(arm)).collect();
        let (readers, name) = (self.readers(&union.arms), self.parsed_name(name));
        let tagged = |property: &str, tags: &mut dyn Iterator<Item = (&String, usize)>| {
            let entries =
                tags.map(|(tag, arm)| format!("{}: {}", syntax::entry_key(tag), readers[arm]));
            let open = format!("schema.tagged<{name}>(value, {}, {{ ", quote(property));
            fitted(&open, &Vec::from_iter(entries), " })", 7, 1)
        };
        let mut read = match &union.choice {
            Choice::Tagged { property, tags } => tagged(property, &mut tags.iter().zip(0..)),
            choice => {
                let kinds = String::from_iter(union.arms.iter().map(|it| self.kind_letter(it)));
                let exclusive = *choice == Choice::Only;
                let close = &format!("], {exclusive}, \"{kinds}\")");
                fitted(
                    &format!("schema.firstMatch<{name}>(value, ["),
                    &readers,
                    close,
                    7,
                    1,
                )
            }
        };
        if let Some(Shortcut { property, tags }) = &union.shortcut {
            let by_tag = tagged(property, &mut tags.iter().map(|(tag, arm)| (tag, *arm)));
            read = format!(
                "schema.has(value, {})\n    ? {by_tag}\n    : {read}",
                quote(property)
            );
        }
        Body::Alias {
            annotation: arms.join(" | "),
            read,
        }
    }

    /// The first letter of the one JSON type that a shape's values have, or else `*`.
    fn kind_letter(&self, shape: &Shape) -> char {
        match (self.types.resolve(shape), self.types.kind(shape)) {
            (Shape::Boolean(_), _) => 'b',
            (Shape::Integer(_) | Shape::Number(_), _) => 'n',
            (Shape::String(_) | Shape::Constant(_), _) | (_, Some(Kind::Enum(_))) => 's',
            (Shape::List(_) | Shape::Tuple(_), _) => 'a',
            (Shape::Map(_), _) | (_, Some(Kind::Object(_))) => 'o',
            _ => '*',
        }
    }

    pub fn object(&self, name: &str, object: &Object) -> nodes::Object {
        let (arms, fields): (Vec<_>, Vec<_>) =
            object.fields.iter().partition(|it| object.is_arm(it));
        let mut node = nodes::Object {
            fields: fields
                .iter()
                .map(|field| self.property(field, is_optional(field)))
                .collect(),
            arms: arms.iter().map(|arm| self.property(arm, false)).collect(),
            rest: None,
            constants: Vec::new(),
            prelude: Vec::new(),
            initial: String::new(),
            statements: Vec::new(),
        };
        let mut entries = Vec::new();
        for field in fields {
            let mut reader = self.reader(&field.shape);
            if !self.is_protocol() && has_rules(&field.shape) && syntax::is_identifier(&field.name)
            {
                let constant = format!("read{name}${}", field.name);
                node.constants
                    .push(format!("const {constant} = /* @__PURE__ */ {reader};"));
                reader = constant;
            }
            match (field.presence, &field.default) {
                (Presence::Required | Presence::Defaulted, _) | (_, Some(_)) => {
                    entries.push(self.entry(field, reader))
                }
                _ => node.statements.push(self.statement(field, reader)),
            }
        }
        node.initial = match arms.as_slice() {
            [] => layout::list("{", &entries, "}", 0, INDENT, INDENT),
            _ => self.choose_arm(&arms, &entries, &mut node.prelude),
        };
        let known: Vec<_> = object
            .fields
            .iter()
            .map(|field| quote(&field.name))
            .collect();
        match &object.rest {
            Rest::Ignored => {}
            Rest::Refused => {
                node.prelude
                    .push(fitted("schema.refuseOthers(from, [", &known, "]);", 0, 1))
            }
            Rest::Kept(rest) => {
                let close = format!("], {});", self.reader(rest));
                node.statements.push(fitted(
                    "schema.keepOthers(from, to, [",
                    &known,
                    &close,
                    0,
                    1,
                ));
                node.rest = Some(self.index_type(object, rest));
            }
        }
        node
    }

    /// TypeScript wants an index signature to cover the named properties too.
    fn index_type(&self, object: &Object, rest: &Shape) -> String {
        if *rest == Shape::Any {
            return "unknown".to_owned();
        }
        let shapes = [rest]
            .into_iter()
            .chain(object.fields.iter().map(|field| &field.shape));
        let mut types: indexmap::IndexSet<_> = shapes.map(|shape| self.annotation(shape)).collect();
        types.extend(
            object
                .fields
                .iter()
                .any(is_optional)
                .then(|| "undefined".to_owned()),
        );
        Vec::from_iter(types).join(" | ")
    }

    pub fn property(&self, field: &Field, is_optional: bool) -> Entry {
        let default = field
            .default
            .as_ref()
            .map(|it| syntax::JSON.literal(it, ""));
        let mut tags = Vec::from_iter(
            default
                .filter(|it| !it.contains(['\n', '@']))
                .map(|it| format!("@default {it}")),
        );
        tags.extend(field.deprecated.then(|| "@deprecated".to_owned()));
        Entry {
            name: syntax::key(&field.name) + if is_optional { "?" } else { "" },
            value: match self.annotation(&field.shape) {
                own if is_optional && syntax::is_inherited(&field.name) => {
                    format!("{own} | schema.Inherited")
                }
                own => own,
            },
            docs: syntax::tagged_comment(&field.docs, &tags, 1),
        }
    }

    /// The expression for a field's value as it came.
    fn source(&self, field: &Field) -> String {
        let proto_name = field.name.to_snake_case();
        if syntax::is_inherited(&field.name) {
            format!("{}.own(from, {})", self.runtime(), quote(&field.name))
        } else if self.is_protocol() && proto_name != field.name {
            format!("from.{} ?? from.{proto_name}", field.name)
        } else {
            syntax::member("from", &field.name)
        }
    }

    fn read(
        &self,
        function: &str,
        field: &Field,
        [source, reader]: [String; 2],
        taken: usize,
        depth: usize,
    ) -> String {
        let arguments = [quote(&field.name), source, reader];
        fitted(
            &format!("{}.{function}(", self.runtime()),
            &arguments,
            ")",
            taken,
            depth,
        )
    }

    /// The entry of a field that the result always has.
    fn entry(&self, field: &Field, reader: String) -> String {
        let key = syntax::entry_key(&field.name);
        let source = self.source(field);
        let (function, source) = match (&field.default, field.presence) {
            (Some(value), _) => {
                let default = syntax::JSON.literal(value, &INDENT.repeat(3));
                ("at", format!("schema.orDefault({source}, {default})"))
            }
            (None, Presence::Defaulted) => ("at", format!("{source} ?? {}", empty(&field.shape))),
            _ => ("required", source),
        };
        format!(
            "{key}: {}",
            self.read(function, field, [source, reader], key.len() + 2, 2)
        )
    }

    /// The statement that copies an optional field if it is there.
    fn statement(&self, field: &Field, reader: String) -> String {
        let mut source = self.source(field);
        let mut lead = String::new();
        if source.contains("??") {
            lead = format!("const {} = {source};\n{INDENT}", field.name);
            source.clone_from(&field.name);
        }
        let condition = match self.types.dialect {
            Dialect::JsonSchema => format!("{source} !== undefined"),
            Dialect::ProtoJson => {
                format!("wire.isSet({source}){}", self.is_not_empty(field, &source))
            }
        };
        let (before, after) = match syntax::is_inherited(&field.name) {
            true => (
                format!("{}.define(to, {}, ", self.runtime(), quote(&field.name)),
                ")",
            ),
            false => (format!("{} = ", syntax::member("to", &field.name)), ""),
        };
        let assignment = format!(
            "{before}{}{after};",
            self.read("at", field, [source, reader], before.len(), 2)
        );
        match format!("if ({condition}) {assignment}") {
            line if line.len() + INDENT.len() <= WIDTH && !line.contains('\n') => lead + &line,
            _ => format!("{lead}if ({condition}) {{\n{INDENT}{INDENT}{assignment}\n{INDENT}}}"),
        }
    }

    /// The further condition under which an implicit field counts as set.
    fn is_not_empty(&self, field: &Field, source: &str) -> String {
        match (field.presence, &field.shape, self.types.kind(&field.shape)) {
            (Presence::Explicit, ..) => String::new(),
            (_, Shape::List(_), _) => format!(" && !wire.isEmptyList({source})"),
            (_, Shape::Map(_), _) => format!(" && !wire.isEmptyMap({source})"),
            (_, Shape::Integer(_) | Shape::Number(_), _) => format!(" && !wire.isZero({source})"),
            (
                ..,
                Some(Kind::Enum(Enum {
                    zero: Some(zero), ..
                })),
            ) => {
                format!(" && {source} !== 0 && {source} !== {}", quote(zero))
            }
            (_, shape, _) => format!(" && {source} !== {}", empty(shape)),
        }
    }

    /// The expression for an object with the one arm that is set, and the checks that go before.
    fn choose_arm(&self, arms: &[&Field], entries: &[String], prelude: &mut Vec<String>) -> String {
        let names: Vec<_> = arms.iter().map(|arm| quote(&arm.name)).collect();
        let refuse = fitted("wire.notOneOf(", &names, ")", 8, 1);
        prelude.extend(
            arms.iter()
                .map(|arm| format!("const {} = {};", arm.name, self.source(arm))),
        );
        prelude.push("let count = 0;".to_owned());
        prelude.extend(
            arms.iter()
                .map(|arm| format!("if (wire.isSet({})) count++;", arm.name)),
        );
        // Null is a value of an arm that takes any JSON, but only if no other arm is set.
        let nullable = arms.iter().find(|arm| arm.shape == Shape::Any);
        prelude.push(match nullable {
            Some(arm) => format!(
                "if (count > 1 || (count === 0 && {} !== null)) {refuse};",
                arm.name
            ),
            None => format!("if (count !== 1) {refuse};"),
        });
        let last = nullable.or(arms.last()).map(|arm| &arm.name);
        let mut ordered = arms.to_vec();
        ordered.sort_by_key(|arm| Some(&arm.name) == last);
        let choices = ordered.iter().map(|arm| {
            let entry = format!(
                "{}: {}",
                arm.name,
                self.read(
                    "at",
                    arm,
                    [arm.name.clone(), self.reader(&arm.shape)],
                    arm.name.len() + 2,
                    3
                )
            );
            let value = fitted("{ ", &[&[entry], entries].concat(), " }", 2, 2);
            match Some(&arm.name) == last {
                true => value,
                false => format!("wire.isSet({})\n    ? {value}\n    : ", arm.name),
            }
        });
        choices.collect()
    }
}

/// Whether its reader is made from rules or from other readers.
fn has_rules(shape: &Shape) -> bool {
    match shape {
        Shape::Nullable(inner) => has_rules(inner),
        Shape::String(_) => *shape != Shape::string(),
        Shape::Integer(_) | Shape::Number(_) | Shape::List(_) | Shape::Tuple(_) | Shape::Map(_) => {
            true
        }
        _ => false,
    }
}

pub(super) fn is_optional(field: &Field) -> bool {
    matches!(field.presence, Presence::Explicit | Presence::Implicit)
}

/// What a protobuf writer leaves out.
fn empty(shape: &Shape) -> &'static str {
    match shape {
        Shape::Boolean(_) => "false",
        Shape::Integer(_) | Shape::Number(_) => "0",
        Shape::List(_) => "[]",
        Shape::Map(_) => "{}",
        _ => "\"\"",
    }
}
