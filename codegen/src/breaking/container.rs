//! Compares arrays and objects, each in one form whatever its shape in the IR.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::case::Case;
use super::compare::{Comparison, Flow, Sides};
use super::problem::{Cause, Problem, member};
use super::scalar;
use crate::ir::{Bounds, Field, Pattern, Presence, Rest, Shape};

/// A list or a tuple.
struct Array<'a> {
    prefix: &'a [Shape],
    items: &'a Shape,
    length: Bounds,
    unique: bool,
}

impl<'a> Array<'a> {
    fn of(case: Case<'a>) -> Option<Self> {
        let (prefix, items, mut length, unique) = match case {
            Case::List(list) => (
                list.prefix.as_slice(),
                &list.items,
                list.length,
                list.unique,
            ),
            Case::Tuple(items) => {
                let min = items.len() as u64;
                (items, &Shape::Never, Bounds { min, max: None }, false)
            }
            _ => return None,
        };
        if *items == Shape::Never {
            length.max = length.max.into_iter().chain([prefix.len() as u64]).min();
        }
        let unique = unique || length.max.is_some_and(|max| max <= 1);
        Some(Self {
            prefix,
            items,
            length,
            unique,
        })
    }

    fn item(&self, index: usize) -> &'a Shape {
        self.prefix.get(index).unwrap_or(self.items)
    }
}

/// An object or a map.
struct Record<'a> {
    fields: &'a [Field],
    /// The shape of the other members: [`Shape::Never`] if there can be none.
    rest: &'a Shape,
    /// Whether the other members mean nothing, so that no sender has a reason to send one.
    ignores_rest: bool,
    /// The shape of the other members' names, unless they can be any string.
    keys: Option<&'a Shape>,
    only_matching: Option<&'a Pattern>,
    size: Bounds,
}

impl<'a> Record<'a> {
    fn of(case: Case<'a>) -> Option<Self> {
        match case {
            Case::Map(map) => Some(Self {
                fields: &[],
                rest: &map.values,
                ignores_rest: false,
                keys: Some(&map.keys).filter(|it| **it != Shape::string()),
                only_matching: map.only_matching.as_ref(),
                size: map.size,
            }),
            Case::Object(object) => Some(Self {
                fields: &object.fields,
                rest: match &object.rest {
                    Rest::Ignored => &Shape::Any,
                    Rest::Refused => &Shape::Never,
                    Rest::Kept(shape) => shape,
                },
                ignores_rest: object.rest == Rest::Ignored || object.rest_is_implied,
                keys: None,
                only_matching: None,
                size: Bounds {
                    min: object.fields.iter().filter(|it| is_required(it)).count() as u64,
                    max: (object.rest == Rest::Refused).then_some(object.fields.len() as u64),
                },
            }),
            _ => None,
        }
    }
}

fn is_required(field: &Field) -> bool {
    field.presence == Presence::Required
}

impl Comparison {
    /// Compares two arrays or two objects. Other cases give `None`.
    pub fn containers(&mut self, sides: Sides, sent: Case, accepted: Case) -> Option<Vec<Problem>> {
        if let Some((sent, accepted)) = Array::of(sent).zip(Array::of(accepted)) {
            return Some(self.arrays(sides, &sent, &accepted));
        }
        let is_map = matches!(accepted, Case::Map(_));
        let (sent, accepted) = Record::of(sent).zip(Record::of(accepted))?;
        let mut problems = self.fields(sides, &sent, &accepted);
        // Clients skip the fields that a result gains, even where its schema is closed.
        if is_map || sides.flow != Flow::Result || *accepted.rest != Shape::Never {
            problems.extend(self.other_members(sides, &sent, &accepted));
        }
        if is_map {
            let causes =
                scalar::sizes(sent.size, accepted.size, ["minProperties", "maxProperties"]);
            problems.extend(causes.into_iter().map(Problem::from));
        }
        Some(problems)
    }

    fn arrays(&mut self, sides: Sides, sent: &Array, accepted: &Array) -> Vec<Problem> {
        let mut causes = scalar::sizes(sent.length, accepted.length, ["minItems", "maxItems"]);
        if causes.is_empty() && accepted.unique && !sent.unique {
            causes.push(Cause::keyword("uniqueItems", None::<bool>, true));
        }
        let mut problems: Vec<_> = causes.into_iter().map(Problem::from).collect();
        let positions = sent.prefix.len().max(accepted.prefix.len());
        let most = sent.length.max.into_iter().chain(accepted.length.max).min();
        for index in (0..=positions).take_while(|it| most.is_none_or(|most| (*it as u64) < most)) {
            let step = if index < positions {
                format!("[{index}]")
            } else {
                "[]".to_owned()
            };
            problems.extend(self.inner(sides, &step, sent.item(index), accepted.item(index)));
        }
        problems
    }

    /// Checks each field that the receiver names.
    fn fields(&mut self, sides: Sides, sent: &Record, accepted: &Record) -> Vec<Problem> {
        let own: HashMap<_, _> = sent.fields.iter().map(|it| (&it.name, it)).collect();
        let mut problems = Vec::new();
        for field in accepted.fields {
            let step = member(&field.name);
            let is_unsent =
                *sent.rest == Shape::Never || sent.ignores_rest && sides.flow != Flow::Literal;
            // A map whose keys are described may still have it.
            let is_read = sides.flow == Flow::Result && field.shape != Shape::Never;
            let is_dropped = is_read && (is_unsent || sent.keys.is_none());
            let cause = match own.get(&field.name) {
                Some(own) => {
                    problems.extend(self.inner(sides, &step, &own.shape, &field.shape));
                    presence(sides.flow, own, field)
                }
                None if is_dropped => Some(Cause::Absent),
                None if is_unsent => is_required(field).then_some(Cause::Absent),
                None => {
                    let rest = sent.only_matching.map_or(sent.rest, |_| &Shape::Any);
                    problems.extend(self.inner(sides, &step, rest, &field.shape));
                    is_required(field).then_some(Cause::Optional)
                }
            };
            problems.extend(cause.map(|it| Problem::from(it).within(&step)));
        }
        problems
    }

    /// Checks what the sender may have besides the fields that the receiver names.
    fn other_members(&mut self, sides: Sides, sent: &Record, accepted: &Record) -> Vec<Problem> {
        let named: HashSet<_> = accepted.fields.iter().map(|it| &it.name).collect();
        let own: HashSet<_> = sent.fields.iter().map(|it| &it.name).collect();
        // A new field that is required is a finding already.
        let gained = accepted.fields.iter();
        let gained: Vec<_> = gained
            .filter(|it| !own.contains(&it.name) && !is_required(it))
            .collect();
        let mut problems = Vec::new();
        for field in sent.fields.iter().filter(|it| !named.contains(&it.name)) {
            let step = member(&field.name);
            let name = field.name.as_str().into();
            if accepted
                .keys
                .is_some_and(|keys| !sides.receiver.accepts(keys, &name))
                || *accepted.rest == Shape::Never && field.shape != Shape::Never
            {
                problems.push(Problem::from(Cause::Refused).within(&step));
            } else if let Some(heir) = self.heir(sides, field, &gained) {
                problems.push(Problem::from(Cause::Renamed(heir.name.clone())).within(&step));
            } else {
                problems.extend(self.inner(sides, &step, &field.shape, accepted.rest));
            }
        }
        let is_unbound =
            sent.only_matching.is_some() && sent.only_matching != accepted.only_matching;
        let rest = if is_unbound { &Shape::Any } else { sent.rest };
        if *rest != Shape::Never && *accepted.rest == Shape::Never && sent.rest != accepted.rest {
            problems.push(Cause::keyword("additionalProperties", None::<bool>, false).into());
        } else {
            problems.extend(self.inner(sides, ".*", rest, accepted.rest));
        }
        if let Some(keys) = accepted.keys
            && (*rest != Shape::Never || sent.only_matching.is_some())
        {
            let any = Shape::string();
            problems.extend(self.inner(sides, ".(key)", sent.keys.unwrap_or(&any), keys));
        }
        problems
    }

    /// The new field of a request that could hold the values of a removed one. The agent may still
    /// want them, and would lose them in silence.
    fn heir<'a>(
        &mut self,
        sides: Sides,
        removed: &Field,
        gained: &[&'a Field],
    ) -> Option<&'a Field> {
        if sides.flow != Flow::Request || removed.shape == Shape::Never {
            return None;
        }
        let mut candidates = gained.iter().copied();
        candidates.find(|it| self.shapes(sides, &removed.shape, &it.shape).is_empty())
    }

    fn inner(&mut self, sides: Sides, step: &str, sent: &Shape, accepted: &Shape) -> Vec<Problem> {
        let problems = self.shapes(sides, sent, accepted).into_iter();
        problems.map(|it| it.within(step)).collect()
    }
}

/// What is wrong when the sender leaves out a field that both sides have.
fn presence(flow: Flow, sent: &Field, accepted: &Field) -> Option<Cause> {
    let old = if flow == Flow::Request {
        sent
    } else {
        accepted
    };
    if is_required(sent) {
        None
    } else if is_required(accepted) {
        Some(Cause::Optional)
    } else {
        let matters = flow != Flow::Literal && old.default.is_some();
        // pydantic gives a null default to every field that is merely optional.
        let [one, other] = [sent, accepted].map(|it| it.default.as_ref().unwrap_or(&Value::Null));
        (matters && one != other).then_some(Cause::Default)
    }
}
