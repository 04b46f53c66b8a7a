//! No automaton can match a backreference. But where its group matches only a few texts, as in
//! `(['"]).*\1`, the pattern can be written out once for each of them.

use std::collections::HashMap;

use super::Expression;

/// The most times that one pattern is written out.
const MAX_COPIES: usize = 128;
const MAX_TEXT_LENGTH: usize = 64;

pub(super) const REFUSAL: &str = "a backreference can be matched in linear time only if it \
    follows its group, and that matches just a few texts, as in `([-/])\\d+\\1`";

/// The code points that a group has matched.
pub(super) type Captured = Vec<u32>;

/// The capturing groups of a pattern, known by their numbers.
#[derive(Default)]
pub(super) struct Groups {
    /// How many have been opened so far.
    pub count: usize,
    pub numbers: HashMap<String, usize>,
    /// Those that a backreference names. A first reading finds them.
    pub referenced: Vec<usize>,
    /// The text of each in the copy that is being written, or `None` during the first reading.
    pub texts: Option<HashMap<usize, Captured>>,
    copies: usize,
}

impl Groups {
    /// The state in which to start the second reading.
    pub fn to_write_out(&self) -> Self {
        Self {
            referenced: self.referenced.clone(),
            texts: Some(HashMap::new()),
            ..Self::default()
        }
    }

    pub fn is_written_out(&self, number: usize) -> bool {
        self.texts.is_some() && self.referenced.contains(&number)
    }

    /// What a backreference matches, if that is known where it stands.
    pub fn text_of(&mut self, number: usize) -> Option<Captured> {
        let Some(texts) = &self.texts else {
            self.referenced.push(number);
            return Some(Vec::new());
        };
        texts.get(&number).cloned()
    }

    /// Each text that a group matches, unless they would make too many copies.
    pub fn choices(&mut self, group: &Expression) -> Option<Vec<Captured>> {
        let choices = texts(group)?;
        self.copies += choices.len();
        (!choices.is_empty() && self.copies <= MAX_COPIES).then_some(choices)
    }
}

fn texts(expression: &Expression) -> Option<Vec<Captured>> {
    let found = match expression {
        Expression::Character(class) => {
            let characters = class.ranges.iter().flat_map(|it| it.0..=it.1);
            Vec::from_iter(characters.take(MAX_COPIES + 1).map(|it| vec![it]))
        }
        Expression::Sequence(items) => items
            .iter()
            .try_fold(vec![Vec::new()], |starts, it| joined(&starts, &texts(it)?))?,
        Expression::Alternatives(arms) => {
            let each = arms.iter().map(texts).collect::<Option<Vec<_>>>()?;
            each.concat()
        }
        Expression::Repeat { inner, min, max } => {
            let max = max.filter(|it| *it as usize <= MAX_TEXT_LENGTH)?;
            let (once, mut repeated, mut found) = (texts(inner)?, vec![Vec::new()], Vec::new());
            for count in 0..=max {
                if count > 0 {
                    repeated = joined(&repeated, &once)?;
                }
                if count >= *min {
                    found.extend(repeated.iter().cloned());
                }
            }
            found
        }
        Expression::Start | Expression::End | Expression::Look(_) => return None,
    };
    (found.len() <= MAX_COPIES).then_some(found)
}

fn joined(starts: &[Captured], ends: &[Captured]) -> Option<Vec<Captured>> {
    let pairs = starts
        .iter()
        .flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat()));
    let found = Vec::from_iter(pairs.take(MAX_COPIES + 1));
    let is_small = found.len() <= MAX_COPIES && found.iter().all(|it| it.len() <= MAX_TEXT_LENGTH);
    is_small.then_some(found)
}
