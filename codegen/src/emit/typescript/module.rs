//! Lowers types to a module of wire-shaped types, each with its parser.

use a2a_codegen_templates::typescript::{self as nodes, Body};

use super::reader::{Speller, synonym};
use super::syntax::{INDENT, comment};
use super::types::is_optional;
use crate::emit::kebab;
use crate::emit::layout::{self, quote};
use crate::ir::{Definition, Field, Kind, Types};

/// `runtime` is the specifier of the module that has the readers.
pub fn module(types: &Types, docs: &str, runtime: &str) -> nodes::Types {
    let speller = Speller {
        types,
        defaulted: &types.defaulted(),
        is_parsed: false,
    };
    let mut definitions = Vec::from_iter(&types.definitions);
    // A synonym's parser is the constant of another type, which must stand before it.
    definitions.sort_by_cached_key(|(_, it)| {
        std::iter::successors(Some(*it), |it| types.definitions.get(synonym(it)?)).count()
    });
    let imports = definitions.iter().filter_map(|(name, it)| {
        let folder = kebab(it.declared_in.as_ref()?);
        Some(format!(
            "import {{ {name} }} from \"../{folder}/types.js\";"
        ))
    });
    let own = || {
        definitions
            .iter()
            .map(|it| it.1)
            .filter(|it| it.declared_in.is_none())
    };
    nodes::Types {
        docs: comment(docs, 0),
        runtime: speller.runtime(),
        runtime_path: quote(runtime),
        uses_runtime: own().any(|it| synonym(it).is_none()),
        imports: imports.collect(),
        types: definitions
            .iter()
            .map(|(name, it)| speller.definition(name, it))
            .collect(),
        conditions: own()
            .any(|it| it.condition.is_some())
            .then(|| conditions(types)),
    }
}

impl Speller<'_> {
    fn definition(&self, name: &str, definition: &Definition) -> nodes::Type {
        let body = match (&definition.kind, synonym(definition)) {
            _ if definition.declared_in.is_some() => Body::Imported,
            (_, Some(target)) => Body::Synonym(target.to_owned()),
            (Kind::Object(object), _) => Body::Object(self.object(name, object)),
            (Kind::Enum(set), _) => Body::Enum(self.enumeration(name, set)),
            (Kind::Union(union), _) => self.union(name, union),
            (Kind::Alias(shape), _) => Body::Alias {
                annotation: self.annotation(shape),
                read: format!("{}(value)", self.reader(shape)),
            },
        };
        let parsed = Speller {
            is_parsed: true,
            ..*self
        };
        nodes::Type {
            name: name.to_owned(),
            docs: comment(&definition.docs, 0),
            body,
            parsed: self.parsed_name(name),
            parsed_declaration: self
                .defaulted
                .contains(name)
                .then(|| parsed.declaration(name, &definition.kind)),
            check: definition
                .condition
                .as_ref()
                .map(|key| format!("conditions.check({}, value);", quote(key))),
        }
    }

    /// Declares `Parsed`, inside the namespace of a type.
    fn declaration(&self, name: &str, kind: &Kind) -> String {
        let Kind::Object(object) = kind else {
            let arms = Vec::from_iter(kind.shapes().into_iter().map(|it| self.annotation(it)));
            return format!("type Parsed = {};", arms.join(" | "));
        };
        let differs = |field: &&Field| {
            field.default.is_some()
                || field
                    .shape
                    .names()
                    .iter()
                    .any(|it| self.defaulted.contains(it))
        };
        let lines = String::from_iter(object.fields.iter().filter(differs).map(|field| {
            let property = self.property(field, is_optional(field) && field.default.is_none());
            format!("{INDENT}{INDENT}{}: {};\n", property.name, property.value)
        }));
        match lines.is_empty() {
            true => format!("type Parsed = {name};"),
            false => format!("interface Parsed extends {name} {{\n{lines}{INDENT}}}"),
        }
    }
}

fn conditions(types: &Types) -> String {
    let schemas = String::from_iter(types.conditions.schemas.iter().map(|(key, schema)| {
        format!(
            "{INDENT}{}: {},\n",
            quote(key),
            layout::single_quoted(&layout::json(schema))
        )
    }));
    let compiled = types
        .conditions
        .patterns
        .values()
        .filter(|it| !it.backtracks_linearly);
    let automata = String::from_iter(
        compiled.map(|it| format!("{INDENT}[{}, \"{}\"],\n", quote(&it.source), it.automaton())),
    );
    match automata.is_empty() {
        true => format!("schema.conditions({{\n{schemas}}})"),
        false => format!("schema.conditions({{\n{schemas}}}, [\n{automata}])"),
    }
}
