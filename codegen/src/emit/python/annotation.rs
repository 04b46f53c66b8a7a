//! Spells shapes as annotations that make pydantic check them.

use std::collections::BTreeSet;
use std::fmt;

use super::syntax;
use crate::emit::layout::{number, quote};
use crate::ir::{
    Bounds, Choice, Dialect, Format, List, MAX_SAFE_INTEGER, Map, Numeric, Pattern, Shape,
    Shortcut, Text, Union,
};

/// A type, with the metadata that constrains it.
pub struct Annotation {
    pub base: String,
    pub metadata: Vec<String>,
}

impl From<String> for Annotation {
    fn from(base: String) -> Self {
        Self {
            base,
            metadata: Vec::new(),
        }
    }
}

impl fmt::Display for Annotation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.metadata.as_slice() {
            [] => formatter.write_str(&self.base),
            metadata => write!(
                formatter,
                "Annotated[{}, {}]",
                self.base,
                metadata.join(", ")
            ),
        }
    }
}

/// Spells the annotations of one module, and notes what they need imported.
pub struct Annotator {
    dialect: Dialect,
    /// The attributes of the class being written, which hide builtins of the same name.
    pub attributes: Vec<String>,
    pub imports: BTreeSet<&'static str>,
}

impl Annotator {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            attributes: Vec::new(),
            imports: BTreeSet::new(),
        }
    }

    pub fn import(&mut self, name: &'static str) -> &'static str {
        self.imports.insert(name);
        name
    }

    pub fn builtin(&mut self, name: &str) -> String {
        match self.attributes.iter().any(|attribute| attribute == name) {
            true => format!("{}.{name}", self.import("builtins")),
            false => name.to_owned(),
        }
    }

    pub fn annotated(&mut self, base: String, metadata: Vec<String>) -> Annotation {
        if !metadata.is_empty() {
            self.import("Annotated");
        }
        Annotation { base, metadata }
    }

    /// `Field(…)` with these arguments, if there are any.
    pub fn field(&mut self, arguments: Vec<String>) -> Option<String> {
        (!arguments.is_empty())
            .then(|| format!("{}({})", self.import("Field"), arguments.join(", ")))
    }

    pub fn shape(&mut self, shape: &Shape) -> Annotation {
        let is_protocol = self.dialect == Dialect::ProtoJson;
        let base = match shape {
            Shape::Boolean(None) if is_protocol => "wire.Bool".to_owned(),
            Shape::Integer(rules) if is_protocol && rules.is_int32() => "wire.Int32".to_owned(),
            Shape::String(_) if is_protocol => self.builtin("str"),
            Shape::List(list) if is_protocol => {
                format!("{}[{}]", self.builtin("list"), self.shape(&list.items))
            }
            Shape::Bytes => "wire.Bytes".to_owned(),
            Shape::Timestamp => "wire.Timestamp".to_owned(),
            Shape::Any => self.import("Any").to_owned(),
            Shape::Never => "schema.Never".to_owned(),
            Shape::Null => "None".to_owned(),
            Shape::Boolean(None) => "schema.Boolean".to_owned(),
            Shape::Boolean(Some(flag)) => {
                return self.literals(syntax::JSON.booleans[usize::from(*flag)]);
            }
            Shape::Integer(rules) => return self.numeric(rules, true),
            Shape::Number(rules) => return self.numeric(rules, false),
            Shape::String(rules) => return self.text(rules),
            Shape::Constant(text) => format!("{}[{}]", self.import("Literal"), quote(text)),
            Shape::List(list) => return self.list(list),
            Shape::Tuple(items) => {
                format!("{}[{}]", self.builtin("tuple"), self.each(items).join(", "))
            }
            Shape::Map(map) => return self.map(map),
            Shape::Nullable(inner) => format!("{} | None", self.shape(inner)),
            Shape::Named(name) => name.clone(),
        };
        base.into()
    }

    pub fn union(&mut self, union: &Union) -> Annotation {
        let arms = self.each(&union.arms);
        let tagged =
            |property: &str, tags: &mut dyn Iterator<Item = (&String, usize)>, more: &str| {
                let entries =
                    Vec::from_iter(tags.map(|(tag, arm)| format!("{}: {}", quote(tag), arms[arm])));
                format!(
                    "schema.tagged({}, {{{}}}{more})",
                    quote(property),
                    entries.join(", ")
                )
            };
        let mut choosers = vec![match &union.choice {
            Choice::Tagged { property, tags } => tagged(property, &mut tags.iter().zip(0..), ""),
            Choice::First => format!("schema.first_match({})", arms.join(", ")),
            Choice::Only => format!("schema.first_match({}, exclusive=True)", arms.join(", ")),
        }];
        if let Some(Shortcut { property, tags }) = &union.shortcut {
            let mut tags = tags.iter().map(|(tag, arm)| (tag, *arm));
            choosers.push(tagged(property, &mut tags, ", optional=True"));
        }
        self.annotated(arms.join(" | "), choosers)
    }

    fn each(&mut self, shapes: &[Shape]) -> Vec<String> {
        shapes
            .iter()
            .map(|shape| self.shape(shape).to_string())
            .collect()
    }

    /// `Literal` alone would take 1 for true, and refuse 1.0 for 1.
    fn literals(&mut self, values: &str) -> Annotation {
        let base = format!("{}[{values}]", self.import("Literal"));
        self.annotated(base, vec![format!("schema.one_of({values})")])
    }

    fn numeric(&mut self, rules: &Numeric, is_integer: bool) -> Annotation {
        let values = rules
            .values
            .iter()
            .map(|value| number(*value))
            .collect::<Vec<_>>()
            .join(", ");
        if is_integer && !values.is_empty() {
            return self.literals(&values);
        }
        let bounds = [
            ("ge", rules.minimum),
            ("le", rules.maximum),
            ("gt", rules.exclusive_minimum),
            ("lt", rules.exclusive_maximum),
        ];
        let is_protocol = self.dialect == Dialect::ProtoJson;
        let is_implied = |name: &str, bound: f64| {
            is_integer
                && !is_protocol
                && bound
                    == if name == "ge" {
                        -MAX_SAFE_INTEGER
                    } else {
                        MAX_SAFE_INTEGER
                    }
        };
        let arguments = bounds.into_iter().filter_map(|(name, bound)| {
            bound
                .filter(|it| !is_implied(name, *it))
                .map(|it| format!("{name}={}", number(it)))
        });
        let mut metadata = Vec::from_iter(self.field(arguments.collect()));
        let (builtin, alias) = match is_integer {
            true => ("int", "Integer"),
            false => ("float", "Number"),
        };
        let base = if is_protocol {
            format!("wire.{alias}")
        } else if metadata.is_empty() {
            format!("schema.{alias}")
        } else {
            // Bounds that came after this annotation would be checked by Python code.
            metadata.push(format!("schema.{}", alias.to_uppercase()));
            self.builtin(builtin)
        };
        metadata.extend(
            rules
                .multiple_of
                .iter()
                .map(|it| format!("schema.multiple_of({})", number(*it))),
        );
        metadata.extend((!values.is_empty()).then(|| format!("schema.one_of({values})")));
        self.annotated(base, metadata)
    }

    fn text(&mut self, rules: &Text) -> Annotation {
        match rules.format_alone() {
            Some(Format::Date) => return "schema.Date".to_owned().into(),
            Some(Format::DateTime) => return "schema.DateTime".to_owned().into(),
            Some(Format::Uuid) => return "schema.Uuid".to_owned().into(),
            _ => {}
        }
        let mut arguments = lengths(rules.length);
        let mut patterns = rules.patterns.as_slice();
        if let [first, others @ ..] = patterns
            && first.fits_regex_crate
        {
            arguments.push(format!("pattern={}", syntax::regex(&first.source)));
            patterns = others;
        }
        let mut metadata = Vec::from_iter(self.field(arguments));
        metadata.extend(patterns.iter().map(pattern));
        metadata.extend(
            rules
                .format
                .map(|it| format!("schema.formatted({})", quote(it.name()))),
        );
        let base = self.builtin("str");
        self.annotated(base, metadata)
    }

    fn list(&mut self, list: &List) -> Annotation {
        let mut metadata = Vec::from_iter(self.field(lengths(list.length)));
        let mut items = self.shape(&list.items).to_string();
        if !list.prefix.is_empty() {
            let first = self.each(&list.prefix).join(", ");
            metadata.push(format!("schema.positions({first}, others={items})"));
            items = self.import("Any").to_owned();
        }
        metadata.extend(list.unique.then(|| "schema.UNIQUE".to_owned()));
        let base = format!("{}[{items}]", self.builtin("list"));
        self.annotated(base, metadata)
    }

    fn map(&mut self, map: &Map) -> Annotation {
        let mut metadata = Vec::from_iter(self.field(lengths(map.size)));
        let mut values = self.shape(&map.values).to_string();
        if let Some(pattern) = &map.only_matching {
            let keys = self.text(&Text {
                patterns: vec![pattern.clone()],
                ..Text::default()
            });
            metadata.push(format!("schema.where_key({keys}, {values})"));
            values = self.import("Any").to_owned();
        }
        let base = format!(
            "{}[{}, {values}]",
            self.builtin("dict"),
            self.shape(&map.keys)
        );
        self.annotated(base, metadata)
    }
}

fn lengths(bounds: Bounds) -> Vec<String> {
    let min = (bounds.min > 0).then(|| format!("min_length={}", bounds.min));
    min.into_iter()
        .chain(bounds.max.map(|max| format!("max_length={max}")))
        .collect()
}

fn pattern(pattern: &Pattern) -> String {
    let source = syntax::regex(&pattern.source);
    match pattern.fits_regex_crate {
        true => format!("schema.pattern({source})"),
        false => format!("schema.pattern({source}, \"{}\")", pattern.automaton()),
    }
}
