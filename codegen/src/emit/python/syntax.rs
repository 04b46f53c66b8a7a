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

/// The standard library's modules, which would hide an agent's package or be hidden by it.
const STANDARD_MODULES: &str = "\
    abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit \
    audioop base64 bdb binascii bisect builtins bz2 calendar cgi cgitb chunk cmath cmd code \
    codecs codeop collections colorsys compileall compression concurrent configparser contextlib \
    contextvars copy copyreg cprofile crypt csv ctypes curses dataclasses datetime dbm decimal \
    difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl \
    filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext \
    glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp importlib \
    inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox \
    mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis \
    nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb \
    pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile \
    pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline \
    reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal \
    site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants \
    sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys \
    sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time \
    timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo \
    types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser \
    winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";

/// The same for our dependencies, their usual neighbours and a project's own folders.
const OTHER_MODULES: &str = "\
    a2a a2a_bindings agent annotated_types anyio asyncpg build certifi click cryptography dist \
    fastapi h11 httpcore httptools httpx idna joserfc mcp opentelemetry pip pydantic \
    pydantic_core pytest rfc8785 starlette test tests typing_extensions uvicorn uvloop";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.contains(&name)
}

pub fn is_reserved_attribute(name: &str) -> bool {
    is_keyword(name) || MODEL_ATTRIBUTES.contains(&name)
}

pub fn is_reserved_module(name: &str) -> bool {
    let mut modules = STANDARD_MODULES.split(' ').chain(OTHER_MODULES.split(' '));
    is_keyword(name) || modules.any(|it| it == name)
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
