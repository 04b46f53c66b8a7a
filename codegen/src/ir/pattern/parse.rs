//! Parses ECMA-262's regular expressions, with the flags and escapes that pydantic's may have.

use std::iter::Peekable;
use std::str::Chars;

use super::backreferences::{Groups, REFUSAL};
use super::{Class, Expression, Look};

const MAX_NESTING: usize = 50;
const WORD: &str = "[0-9A-Z_a-z]";
const SPACE: &str = r"[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]";
const LINE_END: &str = r"[\n\r\u2028\u2029]";

type Parsed<T = Expression> = Result<T, String>;

pub(super) fn parse(source: &str) -> Parsed {
    let read = |groups| {
        let mut parser = Parser {
            rest: source.chars().peekable(),
            flags: Flags::default(),
            depth: 0,
            groups,
        };
        let expression = parser.alternatives()?;
        match parser.rest.next() {
            Some(_) => Err("a `)` closes no group".to_owned()),
            None => Ok((expression, parser.groups)),
        }
    };
    match read(Groups::default())? {
        (expression, groups) if groups.referenced.is_empty() => Ok(expression),
        (_, groups) => Ok(read(groups.to_write_out())?.0),
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
    verbose: bool,
    /// Inside a lookbehind, where a group is matched after what follows it.
    backward: bool,
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    flags: Flags,
    depth: usize,
    groups: Groups,
}

impl Parser<'_> {
    fn alternatives(&mut self) -> Parsed {
        let mut arms = vec![self.sequence()?];
        while self.take('|') {
            arms.push(self.sequence()?);
        }
        Ok(match arms.len() {
            1 => arms.remove(0),
            _ => Expression::Alternatives(arms),
        })
    }

    fn sequence(&mut self) -> Parsed {
        let mut items = Vec::new();
        self.skip_layout();
        while let Some(first) = self.rest.next_if(|it| !matches!(it, '|' | ')')) {
            let captured = (first == '(' && self.captures()).then_some(self.groups.count + 1);
            let mut item = self.atom(first)?;
            if let (Some(Expression::Character(high)), Expression::Character(low)) =
                (items.last(), &item)
                && let Some(pair) = high.paired(low)
            {
                items.pop();
                item = Expression::Character(pair);
            }
            self.skip_layout();
            items.push(match captured {
                Some(number) if self.groups.is_written_out(number) => self.copies(number, item)?,
                _ => self.repeated(item)?,
            });
            self.skip_layout();
        }
        items.retain(|it| *it != Expression::Sequence(Vec::new()));
        Ok(match items.len() {
            1 => items.remove(0),
            _ => Expression::Sequence(items),
        })
    }

    /// Whether the group that has just been opened has a number.
    fn captures(&self) -> bool {
        let start = String::from_iter(self.rest.clone().take(3));
        let is_named = start == "?P<" || start.starts_with("?<") && !start.ends_with(['=', '!']);
        is_named || !start.starts_with('?')
    }

    /// A group and the rest of its sequence, once for each text that the group matches.
    fn copies(&mut self, number: usize, group: Expression) -> Parsed {
        // Of a repeated group only the last round counts, but one that is left out is empty.
        let is_repeated = self.rest.peek().is_some_and(|it| "*+{".contains(*it));
        if is_repeated || self.flags.backward {
            return Err(REFUSAL.to_owned());
        }
        let group = self.repeated(group)?;
        let (rest, flags, count) = (self.rest.clone(), self.flags, self.groups.count);
        let (outer, mut copies) = (self.groups.texts.clone(), Vec::new());
        for text in self.groups.choices(&group).ok_or(REFUSAL)? {
            (self.rest, self.flags, self.groups.count) = (rest.clone(), flags, count);
            let mut items =
                Vec::from_iter(text.iter().map(|it| Expression::Character(Class::one(*it))));
            self.groups
                .texts
                .get_or_insert_default()
                .insert(number, text);
            items.push(self.sequence()?);
            copies.push(Expression::Sequence(items));
        }
        self.groups.texts = outer;
        Ok(Expression::Alternatives(copies))
    }

    /// The rest of `\1`, `\k<name>` or `(?P=name)`, given the group's number or name.
    fn backreference(&mut self, group: &str) -> Parsed {
        let named = || self.groups.numbers.get(group).copied();
        let number = group.parse().ok().or_else(named).ok_or(REFUSAL)?;
        let text = self.groups.text_of(number).ok_or(REFUSAL)?;
        let character = |it| Expression::Character(self.cased(Class::one(it)));
        Ok(Expression::Sequence(
            text.into_iter().map(character).collect(),
        ))
    }

    fn skip_layout(&mut self) {
        while self.flags.verbose {
            match self.rest.next_if(|it| it.is_whitespace() || *it == '#') {
                Some('#') => drop(self.until('\n')),
                Some(_) => {}
                None => break,
            }
        }
    }

    fn atom(&mut self, first: char) -> Parsed {
        let in_line = || fixed(LINE_END).negated();
        let class = match first {
            '(' => return self.group(),
            '^' if self.flags.multiline => return Ok(next_to(in_line(), true, false)),
            '$' if self.flags.multiline => return Ok(next_to(in_line(), false, false)),
            '^' => return Ok(Expression::Start),
            '$' => return Ok(Expression::End),
            '*' | '+' | '?' => return Err(format!("a `{first}` has nothing to repeat")),
            '\\' if self.take('A') => return Ok(Expression::Start),
            '\\' if self.take('Z') || self.take('z') => return Ok(Expression::End),
            '\\' if self.take('b') => return Ok(boundary(true)),
            '\\' if self.take('B') => return Ok(boundary(false)),
            '\\' if self.take('k') => {
                self.take('<');
                let name = self.until('>');
                return self.backreference(&name);
            }
            '\\' if self.rest.peek().is_some_and(|it| matches!(it, '1'..='9')) => {
                let digits = std::iter::from_fn(|| self.rest.next_if(char::is_ascii_digit));
                let number = String::from_iter(digits);
                return self.backreference(&number);
            }
            '\\' => self.escape()?,
            '.' if self.flags.dot_all => Class::any(),
            '.' => in_line(),
            '[' => self.class()?,
            _ => Class::one(first),
        };
        Ok(Expression::Character(match class.as_one() {
            Some(_) => self.cased(class),
            None => class,
        }))
    }

    fn cased(&self, class: Class) -> Class {
        if self.flags.ignore_case {
            class.in_either_case()
        } else {
            class
        }
    }

    fn repeated(&mut self, inner: Expression) -> Parsed {
        let (min, max) = match self.rest.next_if(|it| "*+?".contains(*it)) {
            Some('*') => (0, None),
            Some('+') => (1, None),
            Some(_) => (0, Some(1)),
            None => match self.counts() {
                Some(counts) => counts,
                None => return Ok(inner),
            },
        };
        // A lazy repeat matches the same texts as a greedy one.
        self.take('?');
        if max.is_some_and(|max| max < min) {
            return Err("the numbers in `{}` are out of order".to_owned());
        }
        let inner = Box::new(inner);
        Ok(Expression::Repeat { inner, min, max })
    }

    /// `{2}`, `{2,}` or `{2,5}`. Any other brace is a literal.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let mut ahead = self.rest.clone();
        ahead.next_if_eq(&'{')?;
        let number = |ahead: &mut Peekable<Chars>| {
            let digits =
                String::from_iter(std::iter::from_fn(|| ahead.next_if(char::is_ascii_digit)));
            (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let min = number(&mut ahead)?;
        let max = match ahead.next_if_eq(&',') {
            Some(_) => number(&mut ahead),
            None => Some(min),
        };
        ahead.next_if_eq(&'}')?;
        self.rest = ahead;
        Some((min, max))
    }

    fn group(&mut self) -> Parsed {
        let (outer_flags, mut look) = (self.flags, None);
        self.groups.count += usize::from(self.captures());
        if self.take('?') {
            if self.take('P') && self.take('=') {
                let name = self.until(')');
                return self.backreference(&name);
            }
            let behind = self.take('<');
            if let Some(sign) = self.rest.next_if(|sign| matches!(sign, '=' | '!')) {
                look = Some((behind, sign == '!'));
                self.flags.backward = behind;
            } else if behind {
                let name = self.until('>');
                self.groups.numbers.insert(name, self.groups.count);
            } else if self.set_flags()? == ')' {
                return Ok(Expression::Sequence(Vec::new()));
            }
        }
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!(
                "its groups are nested more than {MAX_NESTING} deep"
            ));
        }
        let inner = self.alternatives()?;
        self.depth -= 1;
        self.flags = outer_flags;
        match look {
            _ if !self.take(')') => Err("a `(` is never closed".to_owned()),
            Some((behind, negated)) => Ok(Expression::Look(Box::new(Look {
                behind,
                negated,
                inner,
            }))),
            None => Ok(inner),
        }
    }

    /// Reads the flags of `(?i)` or `(?i-s:`, and returns the character that ends them.
    fn set_flags(&mut self) -> Parsed<char> {
        let mut is_on = true;
        loop {
            match self.rest.next().ok_or("a `(` is never closed")? {
                end @ (':' | ')') => return Ok(end),
                '-' => is_on = false,
                'i' => self.flags.ignore_case = is_on,
                'm' => self.flags.multiline = is_on,
                's' => self.flags.dot_all = is_on,
                'x' => self.flags.verbose = is_on,
                'a' | 'u' | 'U' => {}
                other => return Err(format!("`(?{other}` is not supported")),
            }
        }
    }

    fn class(&mut self) -> Parsed<Class> {
        let is_negated = self.take('^');
        let mut parts = Vec::new();
        while !self.take(']') {
            let first = self.class_member()?;
            let mut ahead = self.rest.clone();
            let is_range = ahead.next() == Some('-') && ahead.next().is_some_and(|it| it != ']');
            let Some(from) = first.as_one().filter(|_| is_range) else {
                parts.push(first);
                continue;
            };
            self.rest.next();
            let last = self.class_member()?;
            match last.as_one() {
                Some(to) if to < from => return Err("a range in `[]` is out of order".to_owned()),
                Some(to) => parts.push(Class::new([(from, to)])),
                None => parts.extend([first, Class::one('-'), last]),
            }
        }
        let class = self.cased(Class::union(&parts));
        Ok(if is_negated { class.negated() } else { class })
    }

    fn class_member(&mut self) -> Parsed<Class> {
        match self.rest.next().ok_or("a `[` is never closed")? {
            '\\' if self.take('b') => Ok(Class::one('\u{8}')),
            '\\' => self.escape(),
            '[' => Ok(self.posix_class().unwrap_or_else(|| Class::one('['))),
            other => Ok(Class::one(other)),
        }
    }

    /// The rest of `[:alpha:]`.
    fn posix_class(&mut self) -> Option<Class> {
        let mut ahead = self.rest.clone();
        ahead.next_if_eq(&':')?;
        let name = String::from_iter(std::iter::from_fn(|| {
            ahead.next_if(char::is_ascii_lowercase)
        }));
        ahead.next_if_eq(&':').and(ahead.next_if_eq(&']'))?;
        self.rest = ahead;
        Class::named(&format!("[[:{name}:]]"))
    }

    fn escape(&mut self) -> Parsed<Class> {
        Ok(match self.rest.next().ok_or("it ends in a backslash")? {
            'd' => fixed("[0-9]"),
            'w' => fixed(WORD),
            's' => fixed(SPACE),
            'D' => fixed("[0-9]").negated(),
            'W' => fixed(WORD).negated(),
            'S' => fixed(SPACE).negated(),
            sign @ ('p' | 'P') => {
                let name = self.argument(1);
                let class = Class::property(format!(r"\{sign}{{{name}}}"));
                class.ok_or_else(|| format!("`{name}` is not a Unicode property"))?
            }
            't' => Class::one('\t'),
            'n' => Class::one('\n'),
            'v' => Class::one('\u{b}'),
            'f' => Class::one('\u{c}'),
            'r' => Class::one('\r'),
            '0' => Class::one('\0'),
            'c' if self.rest.peek().is_some_and(char::is_ascii_alphabetic) => {
                Class::one(self.rest.next().map_or(0, |letter| letter as u32 % 32))
            }
            'x' => self.code_point(2)?,
            'u' => self.code_unit()?,
            'U' => self.code_point(8)?,
            '1'..='9' => return Err("a `[]` cannot hold a backreference".to_owned()),
            letter if letter.is_ascii_alphabetic() => {
                return Err(format!(r"JSON Schema has no escape `\{letter}`"));
            }
            other => Class::one(other),
        })
    }

    /// The rest of `\u00e9`, or of the two escapes that spell one character in UTF-16.
    fn code_unit(&mut self) -> Parsed<Class> {
        let first = self.code_point(4)?;
        let before = self.rest.clone();
        if self.take('\\')
            && self.take('u')
            && let Some(pair) = self.code_point(4).ok().and_then(|low| first.paired(&low))
        {
            return Ok(pair);
        }
        self.rest = before;
        Ok(first)
    }

    fn code_point(&mut self, length: usize) -> Parsed<Class> {
        let digits = self.argument(length);
        let number = u32::from_str_radix(&digits, 16).ok();
        let class = number.filter(|it| *it <= char::MAX.into()).map(Class::one);
        class.ok_or_else(|| format!("`{digits}` is not a character's hex code"))
    }

    /// What stands in braces, or else so many characters.
    fn argument(&mut self, length: usize) -> String {
        match self.take('{') {
            true => self.until('}'),
            false => self.rest.by_ref().take(length).collect(),
        }
    }

    fn take(&mut self, expected: char) -> bool {
        self.rest.next_if_eq(&expected).is_some()
    }

    fn until(&mut self, end: char) -> String {
        self.rest.by_ref().take_while(|it| *it != end).collect()
    }
}

fn fixed(spelling: &str) -> Class {
    Class::named(spelling).expect("the classes of this file are well formed")
}

/// Asserts whether the character before or after is in a class.
fn next_to(class: Class, behind: bool, is_in: bool) -> Expression {
    Expression::Look(Box::new(Look {
        behind,
        negated: !is_in,
        inner: Expression::Character(class),
    }))
}

/// `\b`, or else `\B`.
fn boundary(is_boundary: bool) -> Expression {
    let arm = |word_before: bool| {
        Expression::Sequence(vec![
            next_to(fixed(WORD), true, word_before),
            next_to(fixed(WORD), false, word_before != is_boundary),
        ])
    };
    Expression::Alternatives(vec![arm(false), arm(true)])
}
