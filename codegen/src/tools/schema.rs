//! Reads what a JSON Schema says of one value, through its references and combinations.

use a2a_codegen::source::pointer;
use indexmap::IndexSet;
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// The JSON types, the most telling first.
const TYPES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];

/// The keywords that give a schema its type when it names none.
const TYPE_KEYWORDS: [(&str, &[&str]); 4] = [
    (
        "object",
        &[
            "properties",
            "required",
            "additionalProperties",
            "patternProperties",
            "propertyNames",
            "minProperties",
        ],
    ),
    ("array", &["items", "prefixItems", "minItems", "contains"]),
    ("string", &["pattern", "format", "minLength", "maxLength"]),
    (
        "number",
        &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ],
    ),
];

/// The most combinations of union arms that are looked at.
const MAX_VARIANTS: usize = 10_000;

/// The subschemas that all apply to one value.
#[derive(Clone, Debug)]
pub struct Schema<'a> {
    root: &'a Value,
    /// Each with its JSON Pointer in `root`.
    parts: Vec<(String, &'a Value)>,
}

impl<'a> Schema<'a> {
    pub fn new(root: &'a Value) -> Self {
        let parts = Vec::new();
        Self { root, parts }.and(String::new())
    }

    /// Adds the subschema at a pointer, with all that its `$ref` and `allOf` reach.
    pub fn and(mut self, place: String) -> Self {
        let is_known = self.places().any(|known| known == place);
        let Some(part) = self.root.pointer(&place).filter(|_| !is_known) else {
            return self;
        };
        let target = part["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        let target = target.map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned());
        let count = part["allOf"].as_array().map_or(0, Vec::len);
        let members = Vec::from_iter((0..count).map(|index| format!("{place}/allOf/{index}")));
        self.parts.push((place, part));
        target.into_iter().chain(members).fold(self, Self::and)
    }

    fn of(&self, places: impl IntoIterator<Item = String>) -> Self {
        let (root, parts) = (self.root, Vec::new());
        places.into_iter().fold(Self { root, parts }, Self::and)
    }

    /// The JSON Pointers of the subschemas.
    pub fn places(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(place, _)| place.as_str())
    }

    /// Each value that a keyword has here, with the pointer to it.
    pub fn located(&self, keyword: &str) -> impl Iterator<Item = (String, &'a Value)> {
        let found = move |(place, part): &(String, &'a Value)| {
            let value = part.get(keyword)?;
            Some((format!("{place}/{keyword}"), value))
        };
        self.parts.iter().filter_map(found)
    }

    /// Each value that a keyword has here.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        (self.parts.iter()).filter_map(move |&(_, part)| part.get(keyword))
    }

    /// A keyword's nearest value.
    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.all(keyword).next()
    }

    /// A keyword's nearest value, if it is text.
    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.get(keyword)?.as_str()
    }

    /// The schema that a keyword such as `propertyNames` holds.
    pub fn under(&self, keyword: &str) -> Self {
        self.of(self.located(keyword).map(|(place, _)| place))
    }

    /// The pointers to the arms of a union of which no arm is chosen yet.
    pub fn open_union(&self) -> Option<Vec<String>> {
        let mut unions = self.located("anyOf").chain(self.located("oneOf"));
        unions.find_map(|(union, arms)| {
            let is_arm = |place: &str| place.rsplit_once('/').is_some_and(|(it, _)| it == union);
            let count = arms.as_array()?.len();
            let is_open = count > 0 && !self.places().any(is_arm);
            is_open.then(|| (0..count).map(|index| format!("{union}/{index}")).collect())
        })
    }

    /// One schema for each choice of arms.
    pub fn variants(&self) -> Vec<Self> {
        let (mut open, mut variants) = (vec![self.clone()], Vec::new());
        while let Some(schema) = open.pop().filter(|_| variants.len() < MAX_VARIANTS) {
            match schema.open_union() {
                Some(arms) => open.extend(arms.into_iter().rev().map(|it| schema.clone().and(it))),
                None => variants.push(schema),
            }
        }
        variants
    }

    /// The values of `const` or `enum`.
    pub fn choices(&self) -> Option<&'a [Value]> {
        let listed = || Some(self.get("enum")?.as_array()?.as_slice());
        self.get("const").map(std::slice::from_ref).or_else(listed)
    }

    /// The JSON types that a value may have, whatever the arms of a union add.
    pub fn types(&self) -> Vec<&'static str> {
        if self.parts.iter().any(|(_, part)| **part == false) {
            return Vec::new();
        }
        let has = |keywords: &[&str]| keywords.iter().any(|it| self.get(it).is_some());
        let implied = TYPE_KEYWORDS.iter().filter(|(_, keywords)| has(keywords));
        let implied = Vec::from_iter(implied.map(|(name, _)| *name));
        let is_allowed = |name: &&str| {
            let is_named = |it: &Value| it == *name || (*name == "integer" && it == "number");
            let allows = |named: &Value| match named {
                Value::Array(names) => names.iter().any(is_named),
                named => is_named(named),
            };
            let is_listed = |it: &[Value]| it.iter().any(|value| type_of(value) == *name);
            self.all("type").all(allows)
                && self.choices().is_none_or(is_listed)
                && (has(&["type", "enum", "const"])
                    || implied.is_empty()
                    || implied.contains(name)
                    || (*name == "integer" && implied.contains(&"number")))
        };
        TYPES.into_iter().filter(is_allowed).collect()
    }

    /// Whether it says nothing of the value's type.
    pub fn is_untyped(&self) -> bool {
        self.types().len() == TYPES.len()
    }

    /// The names that an object must have.
    pub fn required(&self) -> IndexSet<&'a str> {
        let lists = self.all("required").filter_map(Value::as_array);
        lists.flatten().filter_map(Value::as_str).collect()
    }

    /// The names of an object's fields, the required ones first.
    pub fn fields(&self) -> IndexSet<&'a str> {
        let named = self.all("properties").filter_map(Value::as_object);
        let mut fields = self.required();
        fields.extend(named.flat_map(|it| it.keys().map(String::as_str)));
        fields
    }

    /// The schema of an object's field.
    pub fn field(&self, name: &str) -> Self {
        let matches = |pattern: &&String| {
            regress::Regex::new(pattern).is_ok_and(|pattern| pattern.find(name).is_some())
        };
        self.of(self.parts.iter().flat_map(|(place, part)| {
            let named = part["properties"].get(name);
            let named = named.map(|_| pointer::child(&format!("{place}/properties"), name));
            let patterns = part["patternProperties"].as_object().into_iter();
            let patterns = patterns.flat_map(|it| it.keys()).filter(matches);
            let patterns =
                patterns.map(|it| pointer::child(&format!("{place}/patternProperties"), it));
            match Vec::from_iter(named.into_iter().chain(patterns)) {
                places if places.is_empty() => vec![format!("{place}/additionalProperties")],
                places => places,
            }
        }))
    }

    /// The schema of an array's item.
    pub fn item(&self, index: usize) -> Self {
        self.of(self
            .parts
            .iter()
            .map(|(place, part)| match part["prefixItems"].get(index) {
                Some(_) => format!("{place}/prefixItems/{index}"),
                None => format!("{place}/items"),
            }))
    }

    /// The type in a few words, such as `string (date)` or `EUR | USD`.
    pub fn summary(&self) -> String {
        summary(&self.variants())
    }
}

/// The type of a value that fits one of the variants, in a few words.
pub fn summary(variants: &[Schema]) -> String {
    summary_within(variants, 2)
}

fn summary_within(variants: &[Schema], depth: usize) -> String {
    let mut words = IndexSet::new();
    for variant in variants {
        if let Some(choices) = variant.choices() {
            words.extend(choices.iter().map(plain));
        } else if variant.is_untyped() {
            words.insert("any JSON".to_owned());
        } else {
            let types = variant.types();
            let is_covered = |it: &&str| *it == "integer" && types.contains(&"number");
            let types = types.iter().copied().filter(|it| !is_covered(it));
            words.extend(types.map(|name| match (name, variant.text("format")) {
                ("string", Some(format)) => format!("string ({format})"),
                ("array", _) if depth > 0 && variant.get("prefixItems").is_none() => {
                    let items = summary_within(&variant.item(0).variants(), depth - 1);
                    format!("array of {items}")
                }
                _ => name.to_owned(),
            }));
        }
    }
    Vec::from_iter(words).join(" | ")
}

/// The name of a value's type. A whole number is an `integer`.
pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(it) if it.as_f64().is_some_and(|it| it.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A string as it is, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
