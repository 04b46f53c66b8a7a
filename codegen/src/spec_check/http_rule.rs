//! Reads the `google.api.http` option, which the proto parser leaves as text.

use std::collections::HashMap;

use prost_types::UninterpretedOption;

use super::outline::json_name;

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

/// One route of an operation.
pub(super) struct Binding {
    pub method: String,
    /// In the model's spelling: `{task_id=*}` is `{taskId}`.
    pub path: String,
    pub body: Option<String>,
    pub response_body: Option<String>,
}

/// The string fields of one `HttpRule`.
type Rule = HashMap<String, String>;

/// The bindings in an operation's `google.api.http` options, additional ones included.
pub(super) fn bindings<'a>(options: impl Iterator<Item = &'a UninterpretedOption>) -> Vec<Binding> {
    let text: Vec<_> = options.map(text_format).collect();
    rules(&text.join(" "))
        .into_iter()
        .filter_map(binding)
        .collect()
}

/// Turns `(google.api.http).get = "/a"` into `get "/a"`, which the form in braces already is.
fn text_format(option: &UninterpretedOption) -> String {
    let value = option.aggregate_value();
    match (&option.name[..], &option.string_value) {
        ([_, .., field], Some(text)) => format!("{} \"{}\"", field.name_part, text.escape_ascii()),
        ([_, .., field], None) => format!("{} {{ {value} }}", field.name_part),
        _ => value.to_owned(),
    }
}

/// The outer rule, then the additional ones. Punctuation other than brackets carries no meaning.
fn rules(text: &str) -> Vec<Rule> {
    let mut rules = vec![Rule::new()];
    let (mut current, mut enclosing) = (0, Vec::new());
    let mut field = "";
    for token in tokens(text) {
        match token {
            "{" | "<" => {
                enclosing.push((current, field));
                // A `custom` pattern's fields belong to the rule around it.
                if field != "custom" {
                    current = rules.len();
                    rules.push(Rule::new());
                }
            }
            "}" | ">" => (current, field) = enclosing.pop().unwrap_or_default(),
            ":" | "," | ";" | "[" | "]" => {}
            _ => match token
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
            {
                // Adjacent strings are one string.
                Some(text) => rules[current]
                    .entry(field.to_owned())
                    .or_default()
                    .push_str(text),
                None => field = token,
            },
        }
    }
    rules
}

/// The parser puts one space between tokens, and writes each string in double quotes.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let (mut in_string, mut escaped) = (false, false);
    let is_gap = move |character| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        character == ' ' && !in_string
    };
    text.split(is_gap).filter(|token| !token.is_empty())
}

fn binding(mut rule: Rule) -> Option<Binding> {
    let mut take = |field: &str| rule.remove(field).filter(|value| !value.is_empty());
    let standard = METHODS
        .iter()
        .find_map(|method| Some((method.to_uppercase(), take(method)?)));
    let (method, path) = standard.or_else(|| take("kind").zip(take("path")))?;
    Some(Binding {
        method,
        path: with_json_names(&path),
        body: take("body"),
        response_body: take("response_body"),
    })
}

fn with_json_names(template: &str) -> String {
    let pieces = template
        .split_inclusive('{')
        .map(|piece| match piece.split_once('}') {
            Some((variable, rest)) => {
                format!("{}}}{rest}", json_name(variable.trim_end_matches("=*")))
            }
            None => piece.to_owned(),
        });
    pieces.collect()
}
