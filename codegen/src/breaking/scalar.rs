//! Whether the sender's rules for a number, a string or a size imply the receiver's.

use super::problem::Cause;
use crate::ir::{Bounds, Numeric, Text, is_multiple};

/// A lower or upper bound, turned so that a greater one is a tighter one.
type Limit = (f64, bool);

pub(super) fn numbers(
    sent: &Numeric,
    is_whole: bool,
    accepted: &Numeric,
    needs_whole: bool,
) -> Vec<Cause> {
    let steps = || {
        sent.multiple_of
            .iter()
            .copied()
            .chain(is_whole.then_some(1.0))
    };
    let is_multiple_of = |divisor: f64| steps().any(|step| is_multiple(step, divisor));
    let mut causes = Vec::new();
    if needs_whole && !is_multiple_of(1.0) {
        causes.push(Cause::Unaccepted("a number with a fraction".to_owned()));
    }
    for (name, sign) in [("minimum", 1.0), ("maximum", -1.0)] {
        let show = |(bound, is_exclusive): Limit| {
            let note = if is_exclusive { " (exclusive)" } else { "" };
            format!("{}{note}", bound * sign + 0.0)
        };
        let own = limit(sent, sign);
        if let Some(needed) = limit(accepted, sign).filter(|it| own.is_none_or(|own| own < *it)) {
            causes.push(Cause::keyword(name, own.map(show), show(needed)));
        }
    }
    for divisor in accepted
        .multiple_of
        .iter()
        .filter(|it| !is_multiple_of(**it))
    {
        causes.push(Cause::keyword(
            "multipleOf",
            sent.multiple_of.first(),
            divisor,
        ));
    }
    causes
}

/// The tightest lower bound or, with a negative sign, the tightest upper one.
fn limit(rules: &Numeric, sign: f64) -> Option<Limit> {
    let (inclusive, exclusive) = if sign > 0.0 {
        (rules.minimum, rules.exclusive_minimum)
    } else {
        (rules.maximum, rules.exclusive_maximum)
    };
    let inclusive = inclusive.map(|bound| (bound * sign, false));
    let exclusive = exclusive.map(|bound| (bound * sign, true));
    if inclusive > exclusive {
        inclusive
    } else {
        exclusive
    }
}

pub(super) fn strings(sent: &Text, accepted: &Text) -> Vec<Cause> {
    let mut causes = sizes(sent.length, accepted.length, ["minLength", "maxLength"]);
    // Whether one pattern implies another is not worth guessing.
    for pattern in accepted
        .patterns
        .iter()
        .filter(|it| !sent.patterns.contains(it))
    {
        let own = sent.patterns.first().map(|it| &it.source);
        causes.push(Cause::keyword("pattern", own, &pattern.source));
    }
    if let Some(format) = accepted.format.filter(|it| sent.format != Some(*it)) {
        causes.push(Cause::keyword(
            "format",
            sent.format.map(|it| it.name()),
            format.name(),
        ));
    }
    causes
}

pub(super) fn sizes(
    sent: Bounds,
    accepted: Bounds,
    [least, most]: [&'static str; 2],
) -> Vec<Cause> {
    let mut causes = Vec::new();
    if sent.min < accepted.min {
        causes.push(Cause::keyword(
            least,
            Some(sent.min).filter(|it| *it > 0),
            accepted.min,
        ));
    }
    if let Some(max) = accepted
        .max
        .filter(|max| sent.max.is_none_or(|own| own > *max))
    {
        causes.push(Cause::keyword(most, sent.max, max));
    }
    causes
}
