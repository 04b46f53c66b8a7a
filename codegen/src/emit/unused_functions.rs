//! Takes the helpers that no code names, such as the server's, out of a client package's `core`.

use std::collections::HashMap;

use super::File;
use super::unused_rows::words;

/// What may stand before the word that declares a function.
const MODIFIERS: [&str; 5] = ["async", "crate", "export", "pub", "super"];

/// `files` must be the whole package, since its stubs name helpers too.
pub(super) fn remove(files: &mut [File]) {
    // Removing one function may leave another without a caller.
    while remove_once(files) {}
    // The imports of those that are gone stay.
    for settings in files.iter_mut().filter(|it| it.path == "tsconfig.json") {
        settings.text = settings.text.replace("    \"noUnusedLocals\": true,\n", "");
    }
}

fn remove_once(files: &mut [File]) -> bool {
    let mut mentions = HashMap::<String, usize>::new();
    for word in files.iter().flat_map(|it| words(&it.text)) {
        *mentions.entry(word.to_owned()).or_default() += 1;
    }
    // The package exports `fold`.
    let is_internal = |path: &str| path.contains("/bindings/core/") && !path.contains("/fold.");
    let mut has_changed = false;
    for file in files.iter_mut().filter(|it| is_internal(&it.path)) {
        let text = with_functions(&file.text, |name| mentions[name] > 1);
        has_changed |= text.len() < file.text.len();
        file.text = text;
    }
    has_changed
}

fn with_functions(source: &str, is_used: impl Fn(&str) -> bool) -> String {
    let (mut text, mut above, mut is_kept) = (String::new(), String::new(), true);
    for line in source.split_inclusive('\n') {
        // Docs, attributes and decorators belong to the item below them.
        let leads = ["///", "/**", " *", "#[", "@"];
        if leads.iter().any(|it| line.starts_with(it)) {
            above += line;
            continue;
        }
        if !line.starts_with([' ', '\n', ')', ']', '{', '}', '>']) && line != "where\n" {
            is_kept = function_name(line).is_none_or(&is_used);
        }
        if is_kept {
            text.extend([&above, line]);
        }
        above.clear();
    }
    text
}

fn function_name(line: &str) -> Option<&str> {
    let mut words = words(line).skip_while(|it| MODIFIERS.contains(it));
    let is_function = matches!(words.next()?, "def" | "fn" | "function");
    let is_code = line.starts_with(char::is_alphabetic);
    // Python itself calls such a one as `__getattr__`.
    words
        .next()
        .filter(|name| is_function && is_code && !name.starts_with("__"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_goes_with_its_decorator_and_with_those_that_only_it_calls() {
        let helpers = "@cache\ndef a(\n    x,\n):\n    b()\ndef b(): ...\ndef c(): ...\nd = 1\n";
        let mut files = [
            File::new("p/bindings/core/helpers.py", helpers),
            File::new("p/client.py", "def e(): c()"),
        ];
        remove(&mut files);
        assert_eq!(files[0].text, "def c(): ...\nd = 1\n");
        assert_eq!(files[1].text, "def e(): c()\n");
    }
}
