//! Respells an ECMA-262 regular expression so that three engines read it the same way.
//!
//! They disagree on what `.`, `\d`, `\w`, `\s` and `\b` match and on which escapes exist, so the
//! shorthands are written out and every literal is escaped in a way that all of them know.

use std::iter::Peekable;
use std::str::Chars;

use crate::ir::Pattern;

type Ranges = &'static [(char, char)];

const DIGITS: Ranges = &[('0', '9')];
const WORD: Ranges = &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')];
const SPACE: Ranges = &[
    ('\t', '\r'),
    (' ', ' '),
    ('\u{a0}', '\u{a0}'),
    ('\u{1680}', '\u{1680}'),
    ('\u{2000}', '\u{200a}'),
    ('\u{2028}', '\u{2029}'),
    ('\u{202f}', '\u{202f}'),
    ('\u{205f}', '\u{205f}'),
    ('\u{3000}', '\u{3000}'),
    ('\u{feff}', '\u{feff}'),
];
const ANY: Ranges = &[('\0', char::MAX)];

/// The portable spelling, or the reason that there is none.
pub(super) fn portable(source: &str) -> Result<Pattern, String> {
    let mut speller = Speller {
        rest: source.chars().peekable(),
        pieces: Vec::new(),
        groups: Vec::new(),
        looks_around: false,
        uses_properties: false,
    };
    while let Some(character) = speller.rest.next() {
        let piece = speller.piece(character)?;
        speller.pieces.push(piece);
    }
    if speller.looks_around && speller.uses_properties {
        return Err(r"Python cannot combine `\p{…}` with lookaround or `\b`".to_owned());
    }
    let source = speller.pieces.concat();
    regress::Regex::with_flags(&source, "u").map_err(|error| error.to_string().to_lowercase())?;
    fancy_regex::Regex::new(&source).map_err(|error| match error.to_string().to_lowercase() {
        cause if cause.contains("error building nfa") => {
            "it compiles too large; write a long count as `+` or `*`, with `maxLength`".to_owned()
        }
        cause => cause,
    })?;
    // Python's `$` also matches before a final line feed.
    let for_python = speller
        .pieces
        .iter()
        .map(|piece| if piece == "$" { r"\Z" } else { piece });
    Ok(Pattern {
        source,
        backtracking: speller.looks_around.then(|| for_python.collect()),
    })
}

struct Speller<'a> {
    rest: Peekable<Chars<'a>>,
    pieces: Vec<String>,
    /// For each open group, whether it is a lookbehind.
    groups: Vec<bool>,
    looks_around: bool,
    uses_properties: bool,
}

/// What an escape stands for.
enum Atom {
    One(char),
    /// The inside of a character class.
    Set(String),
}

impl Speller<'_> {
    fn piece(&mut self, character: char) -> Result<String, String> {
        let repetition = if character == '{' {
            self.repetition()
        } else {
            None
        };
        let varies =
            "*+?|".contains(character) || repetition.as_ref().is_some_and(|it| it.contains(','));
        if varies && self.groups.contains(&true) {
            return Err("Python needs a lookbehind to have a fixed length".to_owned());
        }
        Ok(match character {
            '.' => r"[^\n\r\u2028\u2029]".to_owned(),
            '[' => self.class()?,
            '(' => self.group()?,
            ')' => {
                self.groups.pop();
                ")".to_owned()
            }
            '^' | '$' | '*' | '+' | '?' | '|' => character.to_string(),
            '\\' if self.take('b') => self.boundary("=", "!"),
            '\\' if self.take('B') => self.boundary("!", "="),
            '\\' => match self.escape()? {
                Atom::One(one) => literal(one, false),
                Atom::Set(set) => format!("[{set}]"),
            },
            _ => repetition.unwrap_or_else(|| literal(character, false)),
        })
    }

    fn take(&mut self, expected: char) -> bool {
        self.rest.next_if_eq(&expected).is_some()
    }

    fn until(&mut self, end: char) -> String {
        self.rest
            .by_ref()
            .take_while(|character| *character != end)
            .collect()
    }

    /// `{2}`, `{2,}` or `{2,5}`. Any other brace is a literal.
    fn repetition(&mut self) -> Option<String> {
        let mut ahead = self.rest.clone();
        let counts: String =
            std::iter::from_fn(|| ahead.next_if(|it| "0123456789,".contains(*it))).collect();
        let is_repetition = ahead.next() == Some('}')
            && counts.starts_with(|first: char| first.is_ascii_digit())
            && counts.matches(',').count() <= 1;
        is_repetition.then(|| {
            self.rest = ahead;
            format!("{{{counts}}}")
        })
    }

    fn boundary(&mut self, at_start: &str, at_end: &str) -> String {
        self.looks_around = true;
        let word = set(WORD);
        format!("(?:(?<![{word}])(?{at_start}[{word}])|(?<=[{word}])(?{at_end}[{word}]))")
    }

    fn group(&mut self) -> Result<String, String> {
        let mut opening = String::from("(");
        if self.take('?') {
            self.take('P');
            let behind = if self.take('<') { "<" } else { "" };
            if let Some(sign) = self.rest.next_if(|sign| matches!(sign, '=' | '!')) {
                self.looks_around = true;
                opening = format!("(?{behind}{sign}");
            } else if !behind.is_empty() {
                self.until('>');
            } else if self.take(':') {
                opening.push_str("?:");
            } else {
                return Err("JSON Schema has no inline flags such as `(?i)`".to_owned());
            }
        }
        self.groups.push(opening.starts_with("(?<"));
        Ok(opening)
    }

    fn class(&mut self) -> Result<String, String> {
        let mut negated = self.take('^');
        let mut inside = String::new();
        while !self.take(']') {
            let atom = self.class_atom()?;
            let mut ahead = self.rest.clone();
            let is_range = ahead.next() == Some('-') && ahead.next().is_some_and(|it| it != ']');
            match atom {
                Atom::Set(set) => inside.push_str(&set),
                Atom::One(first) if is_range => {
                    self.rest.next();
                    inside.push_str(&literal(first, true));
                    inside.push_str(&match self.class_atom()? {
                        Atom::One(last) => format!("-{}", literal(last, true)),
                        Atom::Set(set) => format!(r"\-{set}"),
                    });
                }
                Atom::One(one) => inside.push_str(&literal(one, true)),
            }
        }
        if inside.is_empty() {
            (negated, inside) = (!negated, set(ANY));
        }
        Ok(format!("[{}{inside}]", if negated { "^" } else { "" }))
    }

    fn class_atom(&mut self) -> Result<Atom, String> {
        match self.rest.next().ok_or("a `[` is never closed")? {
            '\\' if self.take('b') => Ok(Atom::One('\u{8}')),
            '\\' => self.escape(),
            '[' if self.rest.peek() == Some(&':') => {
                Err("JSON Schema has no classes such as `[:alpha:]`".to_owned())
            }
            other => Ok(Atom::One(other)),
        }
    }

    fn escape(&mut self) -> Result<Atom, String> {
        Ok(match self.rest.next().ok_or("it ends in a backslash")? {
            'd' => Atom::Set(set(DIGITS)),
            'w' => Atom::Set(set(WORD)),
            's' => Atom::Set(set(SPACE)),
            'D' => Atom::Set(complement(DIGITS)),
            'W' => Atom::Set(complement(WORD)),
            'S' => Atom::Set(complement(SPACE)),
            sign @ ('p' | 'P') if self.take('{') => {
                self.uses_properties = true;
                Atom::Set(format!(r"\{sign}{{{}}}", self.until('}')))
            }
            't' => Atom::One('\t'),
            'n' => Atom::One('\n'),
            'v' => Atom::One('\u{b}'),
            'f' => Atom::One('\u{c}'),
            'r' => Atom::One('\r'),
            '0' => Atom::One('\0'),
            'x' => code_point(&self.rest.by_ref().take(2).collect::<String>())?,
            'u' if self.take('{') => code_point(&self.until('}'))?,
            'u' => code_point(&self.rest.by_ref().take(4).collect::<String>())?,
            '1'..='9' | 'k' => return Err("backreferences are not supported".to_owned()),
            letter if letter.is_ascii_alphabetic() => {
                return Err(format!(r"JSON Schema has no escape `\{letter}`"));
            }
            other => Atom::One(other),
        })
    }
}

fn code_point(digits: &str) -> Result<Atom, String> {
    let character = u32::from_str_radix(digits, 16)
        .ok()
        .and_then(char::from_u32);
    character
        .map(Atom::One)
        .ok_or_else(|| format!("`{digits}` is not a character's hex code"))
}

fn literal(character: char, in_class: bool) -> String {
    let special = if in_class {
        r"\]-[^"
    } else {
        r"\^$.|?*+()[]{}"
    };
    match character {
        _ if special.contains(character) => format!(r"\{character}"),
        // Doubled, these are set operators to Rust and Python.
        '&' | '~' | '|' if in_class => format!(r"\x{:02x}", character as u32),
        // The engines share no escape for a character beyond U+FFFF.
        ' '..='~' | '\u{10000}'.. => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        '\0'..='\u{ff}' => format!(r"\x{:02x}", character as u32),
        _ => format!(r"\u{:04x}", character as u32),
    }
}

fn set(ranges: &[(char, char)]) -> String {
    let range = |&(first, last): &(char, char)| match first == last {
        true => literal(first, true),
        false => format!("{}-{}", literal(first, true), literal(last, true)),
    };
    ranges.iter().map(range).collect()
}

fn complement(ranges: Ranges) -> String {
    let shift =
        |character: char, by: i32| char::from_u32((character as u32).wrapping_add_signed(by));
    let starts = std::iter::once('\0').chain(ranges.iter().filter_map(|it| shift(it.1, 1)));
    let ends = ranges
        .iter()
        .filter_map(|it| shift(it.0, -1))
        .chain([char::MAX]);
    set(&starts.zip(ends).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::portable;

    #[test]
    fn shorthands_are_written_out() {
        let pattern = portable(r"^(?<year>\d{4})[\w-.]\/{a}$").unwrap();
        assert_eq!(pattern.source, r"^([0-9]{4})[0-9A-Z_a-z\-.]/\{a\}$");
        assert_eq!(pattern.backtracking, None);
    }

    #[test]
    fn lookaround_gets_a_spelling_for_python() {
        let pattern = portable(r"^(?!\.)[$a]+$").unwrap();
        assert_eq!(pattern.backtracking.as_deref(), Some(r"^(?!\.)[$a]+\Z"));
    }

    #[test]
    fn a_pattern_too_large_to_compile_is_refused_with_a_way_around() {
        let cause = portable(r"^\p{L}{1,999}$").unwrap_err();
        assert!(cause.contains("maxLength"), "{cause}");
    }

    #[test]
    fn what_the_engines_disagree_on_is_refused() {
        for source in [
            r"(a)\1",
            "(?i)a",
            "(?<=a+)b",
            r"(?=a)\p{L}",
            "[a",
            "(a",
            "[[:alpha:]]",
            "[z-a]",
        ] {
            assert!(portable(source).is_err(), "{source}");
        }
    }
}
