//! Makes up strings: by a schema's format or pattern, or else by what the field's name suggests.

use a2a_codegen::ir::Pattern;
use fastrand::Rng;
use heck::ToSnakeCase;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::values::bounds;
use crate::tools::schema::Schema;

const MAX_LENGTH: usize = 1 << 20;

const FIRST_NAMES: &[&str] = &[
    "Ada", "Chen", "Farah", "Ivan", "Lena", "Mateo", "Noor", "Sam",
];
const LAST_NAMES: &[&str] = &[
    "Berg", "Costa", "Haddad", "Ito", "Novak", "Okafor", "Rao", "Weber",
];
const WORDS: &[&str] = &[
    "amber", "birch", "cedar", "delta", "ember", "fjord", "garnet", "harbor", "indigo", "juniper",
    "kestrel", "lumen", "meadow", "north", "orchid", "pine", "quartz", "river", "summit", "tundra",
];
const SENTENCES: &[&str] = &[
    "The figures are in line with the last period.",
    "Two items still need a closer look.",
    "Demand rose in every region but one.",
    "Nothing unusual was found.",
    "The next review is due in four weeks.",
    "Costs held steady while volume grew.",
    "All of the sources agree on this point.",
    "A short summary follows the details.",
];

/// What a field holds, by a word of its name.
const BY_NAME: [(&[&str], &[&str]); 9] = [
    (
        &["company", "organization", "vendor", "customer"],
        &["Acme", "Globex", "Initech", "Northwind"],
    ),
    (
        &["city", "location", "destination"],
        &["Lisbon", "Nairobi", "Osaka", "Oslo", "Toronto"],
    ),
    (
        &["country"],
        &["Brazil", "Canada", "Japan", "Kenya", "Norway"],
    ),
    (
        &["address", "street"],
        &["12 Harbor Street", "4 Mill Lane", "87 Cedar Avenue"],
    ),
    (&["currency"], &["EUR", "JPY", "USD"]),
    (&["language", "lang", "locale"], &["de", "en", "es", "ja"]),
    (&["status", "state"], &["active", "open", "pending"]),
    (&["phone"], &["+1 202 555 0142", "+1 415 555 0117"]),
    (
        &["title", "subject", "topic"],
        &["Quarterly review", "Launch plan", "Field notes"],
    ),
];

/// The format that a field has, by a word of its name.
const FORMAT_BY_NAME: [(&[&str], &str); 4] = [
    (&["email"], "email"),
    (&["url", "uri", "link", "website"], "uri"),
    (&["at", "timestamp", "time"], "date-time"),
    (&["date", "day", "due"], "date"),
];

const PROSE_NAMES: &[&str] = &[
    "answer",
    "body",
    "comment",
    "content",
    "description",
    "message",
    "note",
    "query",
    "question",
    "reason",
    "summary",
    "text",
];

pub fn draw(schema: &Schema, name: &str, attempt: u32, rng: &mut Rng) -> Option<String> {
    let (least, most) = bounds(schema, "minLength", "maxLength");
    let patterns = Vec::from_iter(schema.all("pattern").filter_map(|it| it.as_str()));
    if least > MAX_LENGTH {
        return None;
    }
    if schema.text("contentEncoding") == Some("base64") && attempt == 0 {
        return Some("SGVsbG8=".to_owned());
    }
    let formatted = schema.text("format").and_then(|it| formatted(it, rng));
    if formatted.is_some() && (patterns.is_empty() || attempt.is_multiple_of(2)) {
        return formatted;
    }
    if patterns.is_empty() || attempt == 0 {
        let mut text = named(name, rng);
        while text.chars().count() < least {
            text = text + " " + &pick(SENTENCES, rng).repeat(1 + least / 64);
        }
        let cut = String::from_iter(text.chars().take(most));
        return Some(match cut.trim_end() {
            trimmed if trimmed.chars().count() >= least => trimmed.to_owned(),
            _ => cut,
        });
    }
    // A value must match each pattern somewhere, so they are tried alone and one after the other.
    let repeats = rng.usize(1..=4).max(least >> (attempt % 3)).min(most);
    let pieces = patterns
        .iter()
        .map(|pattern| matching(pattern, repeats, rng));
    let pieces = pieces.collect::<Option<Vec<_>>>()?;
    let mut text = match attempt % 2 {
        0 => rng.choice(pieces)?,
        _ => pieces.concat(),
    };
    if attempt > 6 {
        text += &"x".repeat(least.saturating_sub(text.chars().count()));
    }
    Some(text)
}

/// The words of a name such as `createdAt`.
pub fn words_of(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

pub fn sentence(rng: &mut Rng) -> &'static str {
    pick(SENTENCES, rng)
}

fn pick(choices: &[&'static str], rng: &mut Rng) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn named(name: &str, rng: &mut Rng) -> String {
    let words = words_of(name);
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    let format = FORMAT_BY_NAME.iter().find(|(names, _)| has(names));
    if let Some(text) = format.and_then(|(_, format)| formatted(format, rng)) {
        text
    } else if has(&["id", "code", "sku", "reference"]) {
        format!("{}-{}", pick(WORDS, rng), rng.u32(1000..10_000))
    } else if let Some((_, choices)) = BY_NAME.iter().find(|(names, _)| has(names)) {
        pick(choices, rng).to_owned()
    } else if has(&["name", "author", "owner", "user"]) {
        let (first, last) = (pick(FIRST_NAMES, rng), pick(LAST_NAMES, rng));
        match words[0].as_str() {
            "first" | "given" => first.to_owned(),
            "last" | "family" => last.to_owned(),
            _ => format!("{first} {last}"),
        }
    } else if name.is_empty() || has(PROSE_NAMES) {
        sentence(rng).to_owned()
    } else {
        pick(WORDS, rng).to_owned()
    }
}

fn formatted(format: &str, rng: &mut Rng) -> Option<String> {
    let date = format!("2026-{:02}-{:02}", rng.u8(1..=12), rng.u8(1..=28));
    let time = format!("{:02}:{:02}:00Z", rng.u8(8..=18), rng.u8(..12) * 5);
    let word = pick(WORDS, rng);
    Some(match format {
        "date" => date,
        "time" => time,
        "date-time" => format!("{date}T{time}"),
        "duration" => format!("PT{}M", rng.u8(1..60)),
        "uuid" => uuid::Builder::from_random_bytes(rng.u128(..).to_le_bytes())
            .into_uuid()
            .to_string(),
        "email" | "idn-email" => format!("{}@example.com", pick(FIRST_NAMES, rng).to_lowercase()),
        "hostname" | "idn-hostname" => format!("{word}.example.com"),
        "ipv4" => format!("192.0.2.{}", rng.u8(1..255)),
        "ipv6" => format!("2001:db8::{:x}", rng.u16(1..)),
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            format!("https://example.com/{word}")
        }
        "json-pointer" => format!("/{word}"),
        "relative-json-pointer" => format!("0/{word}"),
        _ => return None,
    })
}

/// A text that is likely to match, with about `repeats` of whatever may be repeated.
pub fn matching(pattern: &str, repeats: usize, rng: &mut Rng) -> Option<String> {
    let parse = |it: &str| regex_syntax::parse(&without_lookarounds(it)).ok();
    // Our own spelling has nothing that the parser lacks, such as a backreference.
    let parsed = parse(pattern).or_else(|| parse(&Pattern::new(pattern).ok()?.source))?;
    let mut text = String::new();
    write(&parsed, repeats, rng, &mut text)?;
    // Four digits at the start are most often a year.
    let is_year = [r"^\d{4}-", "^[0-9]{4}-"]
        .iter()
        .any(|it| pattern.starts_with(it));
    if is_year && text.is_char_boundary(4) {
        text.replace_range(..4, &rng.u16(2015..=2030).to_string());
    }
    Some(text)
}

/// The parser knows no lookarounds. One that looks for something becomes a group, so that the text
/// has it, and one that forbids something is left to the check.
fn without_lookarounds(pattern: &str) -> String {
    let pattern = pattern.replace("(?=", "(?:").replace("(?<=", "(?:");
    let pattern = pattern.replace("(?!", "(?:|").replace("(?<!", "(?:|");
    pattern.replace(r"\/", "/")
}

fn write(pattern: &Hir, repeats: usize, rng: &mut Rng, text: &mut String) -> Option<()> {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |it: &char| {
                class
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(it))
            };
            let plain = Vec::from_iter(('a'..='z').chain('A'..='Z').chain('0'..='9').filter(has));
            let others = || {
                (' '..='~')
                    .find(has)
                    .or(class.iter().next().map(|it| it.start()))
            };
            text.push(rng.choice(plain).or_else(others)?);
        }
        HirKind::Class(Class::Bytes(class)) => text.push(class.iter().next()?.start().into()),
        HirKind::Capture(group) => write(&group.sub, repeats, rng, text)?,
        HirKind::Concat(items) => items
            .iter()
            .try_for_each(|it| write(it, repeats, rng, text))?,
        HirKind::Alternation(arms) => write(rng.choice(arms)?, repeats, rng, text)?,
        HirKind::Repetition(repetition) => {
            let most = repetition.max.map_or(usize::MAX, |it| it as usize);
            let wanted = if most == 1 { rng.usize(..=1) } else { repeats };
            for _ in 0..wanted
                .min(most)
                .max(repetition.min as usize)
                .min(MAX_LENGTH)
            {
                let before = text.len();
                write(&repetition.sub, repeats.min(4), rng, text)?;
                if text.len() == before {
                    break;
                }
            }
        }
    }
    (text.len() <= MAX_LENGTH).then_some(())
}
