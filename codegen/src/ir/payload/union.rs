//! Lowers `anyOf`, `oneOf` and lists of types.

use std::collections::HashSet;

use super::clause::{self, Clause, Node};
use super::settle::Check;
use super::{Draft, Lowering, child_name, scalar};
use crate::ir::{Choice, Kind, Member, Object, Presence, Shape, Union};

/// An arm of a union, with the name to give it if it needs one.
pub(super) struct Arm<'a> {
    pub draft: Draft,
    pub at: Node<'a>,
    pub name: String,
}

impl<'a> Lowering<'a> {
    /// Lowers a choice, each arm of which must also fit the `others`.
    pub(super) fn choice(
        &mut self,
        choice: &Clause<'a>,
        others: &[Clause<'a>],
        name: &str,
    ) -> Draft {
        let options = choice.node().items();
        let is_single = options
            .iter()
            .filter(|it| it.value["type"] != "null")
            .count()
            == 1;
        let mut arms = Vec::new();
        for (index, at) in options.into_iter().enumerate() {
            let name = if is_single {
                name.to_owned()
            } else {
                child_name(name, &label(&at, index))
            };
            let clauses = self.without_repeats([others, &clause::of(&at)].concat());
            arms.push(Arm {
                draft: self.draft(clauses, &at, &name),
                at,
                name,
            });
        }
        self.union(
            arms,
            matches!(
                choice,
                Clause::Choice {
                    exclusive: true,
                    ..
                }
            ),
        )
    }

    /// The simplest type that has these arms. Null becomes nullability, and strings an enum.
    pub(super) fn union(&mut self, mut arms: Vec<Arm<'a>>, exclusive: bool) -> Draft {
        let is = |arm: &Arm, shape: Shape| arm.draft.kind == Kind::Alias(shape);
        if !exclusive && arms.iter().any(|arm| is(arm, Shape::Any)) {
            return Shape::Any.into();
        }
        let nulls = arms
            .iter()
            .filter(|arm| arm.draft.nullable || is(arm, Shape::Null))
            .count();
        let nullable = if exclusive { nulls == 1 } else { nulls > 0 };
        arms.retain(|arm| !is(arm, Shape::Null) && !is(arm, Shape::Never));
        for arm in &mut arms {
            arm.draft.nullable = false;
            if let (true, Kind::Alias(shape)) = (exclusive && nulls > 0, &arm.draft.kind) {
                let pointer = arm.at.pointer.to_string();
                self.checks.push(Check::NotNull {
                    pointer,
                    shape: shape.clone(),
                });
            }
        }
        let kind = match arms.len() {
            0 if nullable => return Shape::Null.into(),
            0 => Kind::Alias(Shape::Never),
            1 => arms.remove(0).draft.kind,
            _ => match members(&arms, exclusive) {
                Some(members) => scalar::strings(members).kind,
                None => Kind::Union(Union {
                    arms: arms
                        .into_iter()
                        .map(|it| self.place(it.draft, &it.at, &it.name))
                        .collect(),
                    shortcut: None,
                    choice: if exclusive {
                        Choice::Only
                    } else {
                        Choice::First
                    },
                }),
            },
        };
        Draft { kind, nullable }
    }
}

/// The members of the one enum that these arms make, if they are all fixed strings.
fn members(arms: &[Arm], exclusive: bool) -> Option<Vec<Member>> {
    let mut members = Vec::new();
    for arm in arms {
        match &arm.draft.kind {
            Kind::Enum(set) => members.extend(set.members.iter().cloned()),
            Kind::Alias(Shape::Constant(value)) => {
                members.push(Member {
                    value: value.clone(),
                    docs: arm.at.docs(),
                    number: None,
                });
            }
            _ => return None,
        }
    }
    let mut seen = HashSet::new();
    let are_distinct = members.iter().all(|member| seen.insert(&member.value));
    (are_distinct || !exclusive).then_some(members)
}

/// A word that tells an arm from its siblings: its tag, its few required fields, or its type.
fn label(arm: &Node, index: usize) -> String {
    let schema = arm.value;
    let required = schema["required"]
        .as_array()
        .map(Vec::as_slice)
        .unwrap_or_default();
    let names = || required.iter().filter_map(|name| name.as_str());
    let tag = names()
        .map(|name| &schema["properties"][name])
        .find_map(|property| {
            let only = property["enum"]
                .as_array()
                .filter(|values| values.len() == 1);
            only.map_or(&property["const"], |values| &values[0])
                .as_str()
        });
    let kind = schema["type"].as_str().filter(|kind| *kind != "object");
    let fields = (1..=2)
        .contains(&required.len())
        .then(|| Vec::from_iter(names()).join(" "));
    let word = tag
        .map(str::to_owned)
        .or(fields)
        .or(kind.map(str::to_owned));
    word.unwrap_or_else(|| format!("option {}", index + 1))
}

impl Object {
    /// The fields that must hold one fixed string, each with that string.
    pub fn constants(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields
            .iter()
            .filter_map(|field| match (&field.shape, field.presence) {
                (Shape::Constant(value), Presence::Required) => Some((&*field.name, &**value)),
                _ => None,
            })
    }
}
