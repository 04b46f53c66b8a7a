//! How patterns are read and spelled, and that their automata match as JavaScript does.

use a2a_codegen::ir::{Format, Pattern};

fn pattern(source: &str) -> Pattern {
    Pattern::new(source).unwrap_or_else(|cause| panic!("{source}: {cause}"))
}

#[test]
fn shorthands_and_flags_are_written_out() {
    for (written, portable) in [
        (
            r"^(?<year>\d{4})[\w-.]\/{a}$",
            r"^[0-9]{4}[\-.0-9A-Z_a-z]/\{a\}$",
        ),
        (r"(?i)\Aa(?-i:b)[^c]\z", "^[Aa]b[^Cc]$"),
        (r"(?sx) . [[:digit:]]+? # note", r"[\s\S][0-9]+"),
        (r"\ud83d\ude00+[\ud83d][\ude00-\ude4f]", "😀+[😀-🙏]"),
        (r"[^\p{L}_]\pN", r"[^\p{L}_][\p{N}]"),
    ] {
        assert_eq!(pattern(written).source, portable);
    }
}

#[test]
fn what_is_no_regular_expression_is_refused() {
    for source in [
        r"(a+)\1",
        r"(.)\1",
        r"(a|b)+\1",
        r"\1(a)",
        r"(?:(a)|b)\1",
        r"(?<=(a)\1)b",
        r"(a)\2",
        "[a",
        "(a",
        "a)",
        "*",
        "[z-a]",
        "a{2,1}",
        r"\p{Nope}",
        "(a{999}){999}",
    ] {
        assert!(Pattern::new(source).is_err(), "{source}");
    }
}

#[test]
fn only_an_unambiguous_pattern_is_left_to_a_backtracking_engine() {
    for linear in [
        "^[a-z]+$",
        r"^\d{4}-\d\d$",
        "abc",
        r"^(?!\.)(?!.*\.\.)[a-z.]+@[a-z]+$",
        "^((?!ab).)*$",
    ] {
        assert!(pattern(linear).backtracks_linearly, "{linear}");
    }
    for slow in [
        "^([a-z]+ ?)*$",
        "^(a|a)*$",
        "a+b",
        r"\s+$",
        "^a*a*$",
        "(?=.*a)b",
        "^((?!.*a).)*$",
        "^(a?){30}a{30}$",
    ] {
        assert!(!pattern(slow).backtracks_linearly, "{slow}");
    }
    assert!(Format::ALL.iter().all(|it| it.matcher().fits_regex_crate));
}

#[test]
fn a_backreference_to_a_group_of_few_texts_matches_as_in_ecmascript() {
    let seed = &mut 2027;
    for source in [
        r"^(a|b)[^a]*\1$",
        r"^(?<mark>[ab]{1,2}) \k<mark>+$",
        r"^(a|ab)?(?:b\1)*$",
        r"^(?!.*([ab])\1)",
        r"^(?:(a)|b)([ab])( |)\2\3|^ $",
        r"^(?:([ab])\1 ?)+$",
    ] {
        let (ours, mut matches) = (pattern(source), 0);
        let engines = [source, &ours.source].map(|it| regress::Regex::with_flags(it, "u").unwrap());
        for _ in 0..500 {
            let text =
                String::from_iter((0..below(seed, 7)).map(|_| ['a', 'b', ' '][below(seed, 3)]));
            let verdicts = engines.each_ref().map(|it| it.find(&text).is_some());
            assert_eq!(verdicts, [ours.is_match(&text); 2], "{source} on {text:?}");
            matches += usize::from(verdicts[0]);
        }
        assert!(matches > 0, "{source}");
    }
    assert!(pattern("(?i)^(?P<x>a)(?P=x)$").is_match("aA"));
}

/// A number below `bound`, from a linear congruential generator.
fn below(seed: &mut u64, bound: usize) -> usize {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    (*seed >> 33) as usize % bound
}

fn random_pattern(seed: &mut u64, depth: usize) -> String {
    const ATOMS: [&str; 10] = ["a", "b", "🙂", ".", "[^a]", r"\w", "^", "$", r"\b", r"\B"];
    if depth == 0 {
        return ATOMS[below(seed, ATOMS.len())].to_owned();
    }
    let (one, other) = (
        random_pattern(seed, depth - 1),
        random_pattern(seed, depth - 1),
    );
    match below(seed, 5) {
        0 => format!("(?:{one}|{other})"),
        1 => format!(
            "(?:{one}){}{other}",
            ["*", "+", "?", "{2}", "{1,2}"][below(seed, 5)]
        ),
        2 => format!("(?{}{one}){other}", ["=", "!", "<=", "<!"][below(seed, 4)]),
        3 => one,
        _ => one + &other,
    }
}

#[test]
fn automata_and_spellings_match_what_ecmascript_matches() {
    let seed = &mut 2027;
    for _ in 0..400 {
        let source = random_pattern(seed, 3);
        let ours = pattern(&source);
        let engines =
            [&source, &ours.source].map(|it| regress::Regex::with_flags(it, "u").unwrap());
        for _ in 0..20 {
            let text = String::from_iter(
                (0..below(seed, 6)).map(|_| ['a', 'b', ' ', '🙂'][below(seed, 4)]),
            );
            let verdicts = engines.each_ref().map(|it| it.find(&text).is_some());
            assert_eq!(verdicts, [ours.is_match(&text); 2], "{source} on {text:?}");
        }
    }
}
