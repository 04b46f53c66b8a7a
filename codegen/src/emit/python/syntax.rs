//! Python's comments, literals and reserved names.

use crate::emit::layout::{self, JsonSyntax, WIDTH};

pub const INDENT: &str = "    ";

pub const JSON: JsonSyntax = JsonSyntax {
    null: "None",
    booleans: ["False", "True"],
    step: INDENT,
    key: layout::quote,
};

const KEYWORDS: &[&str] = &[
    "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif",
    "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda",
    "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

/// What a model already has, and the modules that its annotations name.
const MODEL_ATTRIBUTES: &[&str] = &[
    "builtins",
    "construct",
    "copy",
    "dict",
    "from_json",
    "from_orm",
    "json",
    "model_computed_fields",
    "model_config",
    "model_construct",
    "model_copy",
    "model_dump",
    "model_dump_json",
    "model_extra",
    "model_fields",
    "model_fields_set",
    "model_json_schema",
    "model_parametrized_name",
    "model_post_init",
    "model_rebuild",
    "model_validate",
    "model_validate_json",
    "model_validate_strings",
    "mro",
    "parse_file",
    "parse_obj",
    "parse_raw",
    "register",
    "schema",
    "schema_json",
    "self",
    "to_json",
    "to_wire",
    "update_forward_refs",
    "validate",
    "wire",
];

/// Modules that an agent's package must not hide: likely names in the standard library, our
/// dependencies, and the scaffold's own.
const MODULES: &[&str] = &[
    "a2a",
    "a2a_bindings",
    "abc",
    "agent",
    "anyio",
    "array",
    "ast",
    "asyncio",
    "base64",
    "calendar",
    "cmd",
    "code",
    "collections",
    "copy",
    "csv",
    "datetime",
    "decimal",
    "email",
    "enum",
    "fractions",
    "html",
    "http",
    "httpx",
    "inspect",
    "io",
    "json",
    "keyword",
    "locale",
    "logging",
    "mailbox",
    "math",
    "mcp",
    "numbers",
    "operator",
    "os",
    "platform",
    "profile",
    "pydantic",
    "queue",
    "random",
    "re",
    "resource",
    "sched",
    "secrets",
    "select",
    "signal",
    "site",
    "socket",
    "ssl",
    "stat",
    "statistics",
    "string",
    "struct",
    "sys",
    "test",
    "tests",
    "time",
    "token",
    "trace",
    "turtle",
    "types",
    "typing",
    "uuid",
    "warnings",
    "wave",
    "xml",
];

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.contains(&name)
}

pub fn is_reserved_attribute(name: &str) -> bool {
    is_keyword(name) || MODEL_ATTRIBUTES.contains(&name)
}

pub fn is_reserved_module(name: &str) -> bool {
    is_keyword(name) || MODULES.contains(&name)
}

/// A docstring with its line end at this depth of indentation, or nothing if there is no text.
pub fn docstring(text: &str, depth: usize) -> String {
    let indent = INDENT.repeat(depth);
    let escaped = text.replace('\\', r"\\").replace("\"\"", r#"\"\""#);
    match layout::comment_lines(&escaped, WIDTH - indent.len() - 6).as_slice() {
        [] => String::new(),
        [line] if !line.ends_with('"') => format!("{indent}\"\"\"{line}\"\"\"\n"),
        [first, others @ ..] => {
            let indented = |line: &String| {
                if line.is_empty() {
                    "\n".to_owned()
                } else {
                    format!("{indent}{line}\n")
                }
            };
            let others: String = others.iter().map(indented).collect();
            format!("{indent}\"\"\"{first}\n{others}{indent}\"\"\"\n")
        }
    }
}

/// A string literal for a regular expression, raw if that reads better.
pub fn regex(source: &str) -> String {
    if source.contains('\\') && !source.contains('"') {
        format!("r\"{source}\"")
    } else {
        layout::quote(source)
    }
}

/// An expression laid out to share a line of this indentation with `taken` other columns. One that
/// is too long is broken inside its last brackets, an item to a line.
pub fn fit(expression: &str, taken: usize, indent: &str) -> String {
    let breaks = (taken + expression.len() > WIDTH && !expression.contains('\n'))
        .then(|| breaks(expression));
    let Some(breaks @ [open, .., close]) = breaks.as_deref() else {
        return expression.to_owned();
    };
    let inner = format!("{indent}{INDENT}");
    let items = breaks.windows(2).map(|ends| {
        fit(
            expression[ends[0] + 1..ends[1]].trim(),
            inner.len() + 1,
            &inner,
        )
    });
    // After a lone subscript, a comma would make it a tuple.
    let comma = if breaks.len() > 2 { "," } else { "" };
    let lines: String = items
        .map(|item| format!("\n{inner}{item}{comma}"))
        .collect();
    format!(
        "{}{lines}\n{indent}{}",
        &expression[..=*open],
        &expression[*close..]
    )
}

/// The positions of the last outermost brackets, and of the commas directly between them.
fn breaks(expression: &str) -> Vec<usize> {
    let (mut found, mut depth, mut in_string) = (Vec::new(), 0, false);
    let mut characters = expression.char_indices();
    while let Some((position, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '"' => in_string = !in_string,
            _ if in_string => {}
            '(' | '[' | '{' => {
                depth += 1;
                if depth == 1 {
                    found = vec![position];
                }
            }
            ',' if depth == 1 => found.push(position),
            ')' | ']' | '}' => {
                depth -= 1;
                found.extend((depth == 0).then_some(position));
            }
            _ => {}
        }
    }
    found
}
