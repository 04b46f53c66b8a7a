//! Takes the constants and sentences that no code names out of the tables, in any language.

use std::collections::HashMap;

use super::File;

/// What stands before a row's name. A Python constant has nothing there.
const OPENERS: [&str; 7] = [
    "def ",
    "export const ",
    "export function ",
    "    list ",
    "    number ",
    "    sentence ",
    "    text ",
];

/// `files` must be all the code that may name a row.
pub(super) fn remove(files: &mut [File]) {
    let mut mentions = HashMap::<String, usize>::new();
    for word in files.iter().flat_map(|it| words(&it.text)) {
        *mentions.entry(word.to_owned()).or_default() += 1;
    }
    let is_table = |path: &str| path.split('/').any(|it| it == "tables");
    for file in files {
        if is_table(&file.path) && !file.path.ends_with("/mod.rs") {
            file.text = with_rows(file, |name| mentions[name] > 1);
        }
    }
}

fn with_rows(table: &File, is_used: impl Fn(&str) -> bool) -> String {
    let (mut text, mut docs, mut is_kept) = (String::new(), String::new(), true);
    for line in table.text.split_inclusive('\n') {
        // A comment belongs to the row below it, and a Python docstring to the row above.
        if ["    /// ", "    ///\n", "/**", " *"]
            .iter()
            .any(|it| line.starts_with(it))
        {
            docs += line;
            continue;
        }
        if let Some(name) = row_name(line) {
            is_kept = is_used(name);
        } else if table.path.ends_with(".rs") && !line.starts_with([' ', '\n']) {
            is_kept = true;
        }
        if is_kept {
            text.extend([&docs, line]);
        }
        docs.clear();
    }
    text
}

fn row_name(line: &str) -> Option<&str> {
    let name = words(line).next()?;
    if line
        .strip_prefix(name)
        .is_some_and(|it| it.starts_with(": Final"))
    {
        return Some(name);
    }
    words(OPENERS.iter().find_map(|it| line.strip_prefix(it))?).next()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|it| !it.is_empty())
}
