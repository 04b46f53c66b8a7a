//! TypeScript's comments, literals and property names.

use crate::emit::layout::{self, JsonSyntax, WIDTH, quote};

pub const INDENT: &str = "  ";

pub const JSON: JsonSyntax = JsonSyntax {
    null: "null",
    booleans: ["false", "true"],
    step: INDENT,
    key: entry_key,
};

/// What every object has from `Object.prototype`.
const INHERITED: &[&str] = &[
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
    "__proto__",
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

pub fn is_inherited(name: &str) -> bool {
    INHERITED.contains(&name)
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_' || it == '$')
}

/// A property's name in a type.
pub fn key(name: &str) -> String {
    if is_identifier(name) {
        name.to_owned()
    } else {
        quote(name)
    }
}

/// A property's name in an object literal, where a plain `__proto__` would set the prototype.
pub fn entry_key(name: &str) -> String {
    if name == "__proto__" {
        format!("[{}]", quote(name))
    } else {
        key(name)
    }
}

pub fn member(object: &str, name: &str) -> String {
    if is_identifier(name) {
        format!("{object}.{name}")
    } else {
        format!("{object}[{}]", quote(name))
    }
}

/// A doc comment with its line end at this depth of indentation, or nothing if there is no text.
pub fn comment(text: &str, depth: usize) -> String {
    tagged_comment(text, &[], depth)
}

/// The same with tags such as `@deprecated`. The text itself can hold no tag or directive.
pub fn tagged_comment(text: &str, tags: &[String], depth: usize) -> String {
    let indent = INDENT.repeat(depth);
    let inert = text
        .replace('@', r"\@")
        .replace("biome-ignore", "biome ignore")
        .replace("eslint-", "eslint ");
    let mut lines = layout::comment_lines(&inert, WIDTH - indent.len() - 7);
    lines.extend_from_slice(tags);
    let lines: Vec<_> = lines
        .iter()
        .map(|line| line.replace("*/", r"*\/"))
        .collect();
    match lines.as_slice() {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        _ => {
            let starred = lines
                .iter()
                .map(|line| format!("{indent} * {line}").trim_end().to_owned() + "\n");
            format!("{indent}/**\n{}{indent} */\n", starred.collect::<String>())
        }
    }
}

/// A literal for a portable pattern, in which every bracket that is not escaped is a class's.
pub fn regex(source: &str) -> String {
    let mut literal = String::new();
    let (mut in_class, mut is_escaped) = (false, false);
    for character in source.chars() {
        match character {
            '[' | ']' if !is_escaped => in_class = character == '[',
            '/' if !in_class => literal.push('\\'),
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        literal.push(character);
    }
    // Alone, two slashes would start a comment.
    format!("/{}/u", if literal.is_empty() { "(?:)" } else { &literal })
}

/// A template literal for a Rust format string.
pub fn template_literal(template: &str) -> String {
    let escaped = (template.replace('\\', r"\\").replace('`', r"\`")).replace('\n', r"\n");
    let pieces: Vec<_> = escaped
        .split("{{")
        .map(|it| it.replace('{', "${"))
        .collect();
    format!("`{}`", pieces.join("{").replace("}}", "}"))
}
