//! What differs between two outlines.

use std::fmt;

use serde::Serialize;

use super::outline::{Item, Outline, Subject};

/// One way in which the proto differs from the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    pub subject: Subject,
    /// Its full name, such as `Task.context_id` or `GetTask GET /tasks/{id}`.
    pub name: String,
    #[serde(flatten)]
    pub change: Change,
    /// The line of the proto that declares it, or else its owner.
    pub line: Option<usize>,
}

/// What the proto does to a declaration, taking the model as the starting point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "lowercase")]
pub enum Change {
    /// Only the proto has it, as `proto` describes.
    Added { proto: Option<String> },
    /// Only the model has it.
    Removed,
    /// Both have it, but one aspect differs, such as `type` or `presence`.
    Changed {
        aspect: &'static str,
        proto: String,
        model: String,
    },
}

pub(super) fn between(proto: &Outline, model: &Outline) -> Vec<Difference> {
    let mut differences = Vec::new();
    compare(proto, model, None, &mut differences);
    differences
}

fn compare(
    proto: &Outline,
    model: &Outline,
    owner_line: Option<usize>,
    found: &mut Vec<Difference>,
) {
    let difference = |(subject, name): &(Subject, String), change, line| Difference {
        subject: *subject,
        name: name.clone(),
        change,
        line,
    };
    for (key, theirs) in proto {
        match model.get(key) {
            Some(ours) => {
                found.extend(
                    changes(theirs, ours).map(|change| difference(key, change, theirs.line)),
                );
                compare(&theirs.members, &ours.members, theirs.line, found);
            }
            None => found.push(difference(
                key,
                Change::Added {
                    proto: theirs.summary(),
                },
                theirs.line,
            )),
        }
    }
    let removed = model
        .iter()
        .filter(|(key, ours)| !ours.is_extra && !proto.contains_key(*key));
    found.extend(removed.map(|(key, _)| difference(key, Change::Removed, owner_line)));
}

fn changes(theirs: &Item, ours: &Item) -> impl Iterator<Item = Change> {
    let pairs = theirs.aspects.iter().zip(&ours.aspects);
    pairs
        .filter(|(proto, model)| proto != model)
        .map(|((aspect, proto), (_, model))| Change::Changed {
            aspect,
            proto: proto.clone(),
            model: model.clone(),
        })
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}: ", self.subject, self.name)?;
        match &self.change {
            Change::Added { proto: None } => write!(formatter, "only in the proto"),
            Change::Added {
                proto: Some(summary),
            } => write!(formatter, "only in the proto, with {summary}"),
            Change::Removed => write!(formatter, "only in the model"),
            Change::Changed {
                aspect,
                proto,
                model,
            } => write!(
                formatter,
                "{aspect} is `{proto}` in the proto, `{model}` in the model"
            ),
        }
    }
}
