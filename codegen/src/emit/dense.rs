//! Sets our own sources on fewer lines, for the copy that a client package carries.
//!
//! Nobody edits that copy. Its lists and wrapped lines are filled, and it has no blank lines and no
//! comments but the docs that a caller's editor shows. Its code is the same.

use super::File;

const WIDTH: usize = 120;
const QUOTES: &str = "\"\"\"";

/// The folders whose docs are for maintainers.
const INTERNAL: [&str; 5] = ["compat", "core", "tables", "telemetry", "wire"];

pub(super) fn relaid(file: File) -> File {
    if file.text.is_empty() {
        return file;
    }
    let is_python = file.path.ends_with(".py");
    // A Rust macro may insist on its last comma.
    let has_macros = file.text.contains("! {\n") || file.text.contains("macro_rules!");
    let is_internal = file.path.split('/').any(|it| INTERNAL.contains(&it));
    let mut lines: Vec<String> = Vec::new();
    let mut is_in_docstring = false;
    for line in file.text.lines() {
        let is_code = !is_in_docstring;
        is_in_docstring ^= is_python && line.matches(QUOTES).count() % 2 == 1;
        if is_code && (line.is_empty() || is_remark(line)) {
            continue;
        }
        if !is_python && !has_macros && !is_doc(line) && (is_internal || is_private(line)) {
            while lines.pop_if(|last| is_doc(last)).is_some() {}
        }
        let opener = opener_of(line, &lines).filter(|_| is_code && !has_macros);
        match opener.and_then(|at| Some((at, list(&lines[at..], line, !is_python)?))) {
            Some((at, list)) => drop(lines.splice(at.., list)),
            None => lines.push(line.to_owned()),
        }
    }
    let lines = match is_python {
        _ if file.path.contains("compat/mapping.") => run_on(lines),
        true => without_inner_docstrings(lines, &file.path),
        false => unwrapped(lines),
    };
    File::new(file.path, &lines.join("\n"))
}

/// A file that is one table of data, with its rows run on.
fn run_on(lines: Vec<String>) -> Vec<String> {
    let mut kept = Vec::<String>::new();
    for line in lines {
        let (text, is_row) = (line.trim_start(), line.starts_with(' '));
        let has_room =
            |last: &&mut String| last.starts_with(' ') && last.len() + text.len() < WIDTH;
        match kept.last_mut().filter(has_room) {
            Some(last) if is_row => *last += &format!(" {text}"),
            _ if is_row => kept.push(format!("  {text}")),
            _ => kept.push(line),
        }
    }
    kept
}

/// Python without the docstrings of its module, of its private functions and of internal folders.
fn without_inner_docstrings(lines: Vec<String>, path: &str) -> Vec<String> {
    // The models inherit their methods from `core`.
    let is_internal = (path.split('/')).any(|it| it != "core" && INTERNAL.contains(&it));
    let (mut kept, mut lines) = (Vec::<String>::new(), lines.into_iter().peekable());
    while let Some(line) = lines.next() {
        let is_docstring = line.trim_start().starts_with(QUOTES);
        let mut is_open = line.matches(QUOTES).count() == 1;
        let mut statement = vec![line];
        while let Some(line) = lines.next_if(|_| is_open) {
            is_open = !line.contains(QUOTES);
            statement.push(line);
        }
        let is_inner = kept.last().map_or(!path.ends_with("__init__.py"), |owner| {
            let name = owner.split_once("def ").map_or("", |(_, name)| name);
            is_internal || name.starts_with('_') && !name.starts_with("__")
        });
        let depth = indentation(&statement[0]).len();
        let is_only_body = kept.last().is_some_and(|it| it.ends_with(':'))
            && lines.peek().is_none_or(|it| indentation(it).len() < depth);
        if !is_docstring || !is_inner || is_only_body {
            kept.append(&mut statement);
        }
    }
    kept
}

/// Rust or TypeScript with wrapped statements and short blocks on one line each.
fn unwrapped(lines: Vec<String>) -> Vec<String> {
    let mut kept = Vec::<String>::new();
    for line in lines {
        let joined = match &kept[..] {
            [.., head, body] if line.trim_start().starts_with('}') => {
                block([head, body, &line]).map(|it| (2, it))
            }
            [.., last] => continued(last, &line).map(|it| (1, it)),
            [] => None,
        };
        match joined.filter(|(_, it)| it.len() <= WIDTH && !it.contains("//")) {
            Some((count, joined)) => drop(kept.splice(kept.len() - count.., [joined])),
            None => kept.push(line),
        }
    }
    kept
}

/// Two lines as one, if the second only goes on with the expression of the first.
fn continued(last: &str, line: &str) -> Option<String> {
    let text = line.trim_start();
    let is_chained = (text.strip_prefix('.')).is_some_and(|it| it.starts_with(char::is_alphabetic));
    let operators = ["? ", ": ", "?? ", "&& ", "|| ", "+ "];
    let goes_on = operators.iter().any(|it| text.starts_with(it))
        || last.ends_with(" =")
        || last.ends_with(" =>");
    let is_closer = last.trim_start().starts_with([')', ']', '}']);
    let is_apart = is_closer || is_doc(last) || last.ends_with('\\');
    let gap = if is_chained { "" } else { " " };
    ((is_chained || goes_on) && !is_apart && !line.ends_with(['(', '[', '{']))
        .then(|| format!("{last}{gap}{text}"))
}

/// A block of one line between its braces, unless it is one of a chain such as `if` and `else`.
fn block([head, body, closer]: [&String; 3]) -> Option<String> {
    let is_chained = head.trim_start().starts_with('}') || closer.ends_with('{');
    let is_whole = head.ends_with(" {") && indentation(head) == indentation(closer);
    (is_whole && !is_chained)
        .then(|| format!("{head} {} {}", body.trim_start(), closer.trim_start()))
}

/// Whether a line of Rust or TypeScript is part of a doc comment.
fn is_doc(line: &str) -> bool {
    let text = line.trim_start();
    let is_inside = indentation(line).len() % 2 == 1 && text.starts_with('*');
    is_inside || text.starts_with("///") || text.starts_with("/**")
}

/// Whether a line of Rust or TypeScript starts an item that callers cannot name.
fn is_private(line: &str) -> bool {
    let unexported = [
        "async f",
        "const ",
        "fn ",
        "function ",
        "import ",
        "struct ",
    ];
    unexported.iter().any(|it| line.starts_with(it)) || line.trim_start().starts_with("pub(")
}

/// Whether a line is a comment for the code's maintainers, and for no tool.
fn is_remark(line: &str) -> bool {
    let comment = ["# ", "// ", "//!"].map(|opener| line.trim_start().strip_prefix(opener));
    let directives = ["@", "biome-", "mypy:", "pyright:", "ruff:", "type:"];
    let mut comments = comment.into_iter().flatten();
    comments.any(|text| !directives.iter().any(|it| text.starts_with(it)))
}

/// The index of the line that opens the bracket with whose end `line` starts.
fn opener_of(line: &str, before: &[String]) -> Option<usize> {
    let opening = match line.trim_start().chars().next()? {
        ')' => '(',
        ']' => '[',
        '}' => '{',
        _ => return None,
    };
    let at = before
        .iter()
        .rposition(|it| indentation(it).len() <= indentation(line).len())?;
    (before[at].ends_with(opening) && indentation(&before[at]) == indentation(line)).then_some(at)
}

/// The list on one line if it fits, or else with its lines filled.
fn list(lines: &[String], closer: &str, pads_braces: bool) -> Option<Vec<String>> {
    let (opener, items) = lines.split_first()?;
    let indent = indentation(items.first()?);
    let has_comment = |line: &String| ["# ", "//", "/*"].iter().any(|it| line.contains(it));
    let is_item = |line: &String| indentation(line) == indent && line.ends_with(',');
    let is_wrapped_line = items.len() == 1 && !opener.ends_with('{');
    if lines.iter().any(has_comment) || !(is_wrapped_line || items.iter().all(is_item)) {
        return None;
    }
    let items = Vec::from_iter(items.iter().map(|it| it.trim_start()));
    let inside = items.join(" ");
    let is_call = opener
        .strip_suffix('(')
        .is_some_and(|it| it.ends_with(char::is_alphanumeric));
    // The comma is what makes a tuple of one item.
    let may_be_tuple = is_wrapped_line && !is_call;
    let inside = if may_be_tuple {
        &inside
    } else {
        inside.trim_end_matches(',')
    };
    let pad = if pads_braces && opener.ends_with('{') {
        " "
    } else {
        ""
    };
    let flat = format!("{opener}{pad}{inside}{pad}{}", closer.trim_start());
    if flat.len() <= WIDTH {
        return Some(vec![flat]);
    } else if items.iter().any(|it| it.contains("=>")) {
        return None;
    }
    let mut filled = vec![opener.clone(), indent.to_owned() + items[0]];
    for item in &items[1..] {
        match filled
            .last_mut()
            .filter(|line| line.len() + item.len() < WIDTH)
        {
            Some(line) => *line += &format!(" {item}"),
            None => filled.push(indent.to_owned() + item),
        }
    }
    filled.push(closer.to_owned());
    Some(filled)
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_joined_and_keep_their_meaning() {
        let relaid = |text| relaid(File::new("a.py", text)).text;
        assert_eq!(
            relaid("f(\n    [\n        1,\n        2,\n    ],\n)"),
            "f([1, 2])\n"
        );
        assert_eq!(relaid("x = (\n    1,\n)"), "x = (1,)\n");
        let commented = "f(\n    1,  # one,\n    2,\n)\n";
        assert_eq!(relaid(commented), commented);
    }

    #[test]
    fn wrapped_statements_are_joined_unless_a_comment_or_an_else_is_in_the_way() {
        let relaid = |text| relaid(File::new("a.ts", text)).text;
        assert_eq!(relaid("if (a) {\n  b\n    .c();\n}"), "if (a) { b.c(); }\n");
        for kept in ["a // b\n  .c();\n", "if (a) {\n  b;\n} else {\n  c;\n}\n"] {
            assert_eq!(relaid(kept), kept);
        }
    }

    #[test]
    fn an_inner_docstring_goes_unless_it_is_a_whole_body() {
        let relaid = |text: &str| relaid(File::new("a.py", &text.replace('\'', QUOTES))).text;
        let text = "'Module.'\ndef _a():\n    'Only.'\ndef _b():\n    'Two\n    lines.'\n    c()";
        let expected = "def _a():\n    'Only.'\ndef _b():\n    c()\n";
        assert_eq!(relaid(text), expected.replace('\'', QUOTES));
    }
}
