//! Regular expressions that all three languages read alike, and match in linear time.
//!
//! The engines disagree on what `.`, `\d`, `\w`, `\s` and `\b` match and on which escapes exist, so
//! a pattern is parsed and spelled anew. A language uses its own engine wherever that is linear.
//! No linear engine has lookahead, so for the rest the pattern is compiled to an automaton.

mod backreferences;
mod backtracking;
mod class;
mod compile;
mod parse;

use std::fmt;
use std::sync::Arc;

use a2a_codegen_runtime::automaton::Automaton;
use serde_json::{Value, json};

use class::Class;

/// The most nodes in an automaton that is written into generated code.
const MAX_EMITTED_NODES: usize = 20_000;
const TOO_LARGE: &str = "it compiles too large; write a long count as `+` or `*`, with `maxLength`";

/// A schema's `pattern`.
#[derive(Clone)]
pub struct Pattern {
    /// Spelled so that JavaScript, Python and Rust read it the same way.
    pub source: String,
    /// Whether Rust's `regex`, which pydantic has too, can compile it.
    pub fits_regex_crate: bool,
    /// Whether a backtracking engine, such as JavaScript's, is proved to take linear time.
    pub backtracks_linearly: bool,
    automaton: Arc<Automaton>,
}

impl Pattern {
    /// Reads ECMA-262's syntax, and what Python and Rust add to it. The error is the cause.
    pub fn new(written: &str) -> Result<Self, String> {
        let expression = parse::parse(written)?;
        let automaton = compile::compile(&expression).ok_or(TOO_LARGE)?;
        let source = expression.to_string();
        let looks_around = automaton.passes.len() > 1;
        let fits_regex_crate = !looks_around && fancy_regex::Regex::new(&source).is_ok();
        let backtracks_linearly = backtracking::is_linear(&expression);
        if !(fits_regex_crate && backtracks_linearly) && automaton.nodes.len() > MAX_EMITTED_NODES {
            return Err(TOO_LARGE.to_owned());
        }
        Ok(Self {
            source,
            fits_regex_crate,
            backtracks_linearly,
            automaton: Arc::new(automaton),
        })
    }

    /// Whether it matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        self.automaton.is_match(text)
    }

    /// The automaton, as the runtimes read it.
    pub fn automaton(&self) -> Value {
        let Automaton {
            classes,
            nodes,
            passes,
        } = &*self.automaton;
        json!([classes, nodes, passes])
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(formatter)
    }
}

#[derive(Clone, PartialEq)]
enum Expression {
    Character(Class),
    Start,
    End,
    Sequence(Vec<Self>),
    Alternatives(Vec<Self>),
    Repeat {
        inner: Box<Self>,
        min: u32,
        max: Option<u32>,
    },
    Look(Box<Look>),
}

#[derive(Clone, PartialEq)]
struct Look {
    behind: bool,
    negated: bool,
    inner: Expression,
}

impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Character(class) => class.fmt(out),
            Self::Start => out.write_str("^"),
            Self::End => out.write_str("$"),
            Self::Sequence(items) => items.iter().try_for_each(|item| match item {
                Self::Alternatives(_) => write!(out, "(?:{item})"),
                _ => item.fmt(out),
            }),
            Self::Alternatives(arms) => {
                out.write_str(&Vec::from_iter(arms.iter().map(Self::to_string)).join("|"))
            }
            Self::Repeat { inner, min, max } => {
                match **inner {
                    Self::Character(_) => inner.fmt(out)?,
                    _ => write!(out, "(?:{inner})")?,
                }
                match (min, max) {
                    (0, None) => out.write_str("*"),
                    (1, None) => out.write_str("+"),
                    (0, Some(1)) => out.write_str("?"),
                    (_, None) => write!(out, "{{{min},}}"),
                    (_, Some(max)) if min == max => write!(out, "{{{min}}}"),
                    (_, Some(max)) => write!(out, "{{{min},{max}}}"),
                }
            }
            Self::Look(look) => {
                let side = if look.behind { "<" } else { "" };
                let sign = if look.negated { '!' } else { '=' };
                write!(out, "(?{side}{sign}{})", look.inner)
            }
        }
    }
}
