//! Builds a JSON value, and a tree of the same form that holds its positions, from YAML events.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{self as yaml, Event, Parser, ScalarStyle, Tag};

use super::{MAX_BYTES, MAX_DEPTH, MAX_VALUES, pointer, scalar};
use crate::diagnostic::Span;

/// Bounds the JSON Pointers of all values together, as everything that reads a document builds them.
const MAX_POINTER_BYTES: usize = 8 * MAX_BYTES;

/// Where a value and everything inside it are written.
#[derive(Clone, Debug, Default)]
pub(super) struct Positions {
    /// The value's key, if it is a member of an object.
    pub key: Option<Span>,
    pub value: Span,
    inner: Inner,
}

#[derive(Clone, Debug, Default)]
enum Inner {
    #[default]
    None,
    Items(Vec<Positions>),
    Members(HashMap<String, Positions>),
}

impl Positions {
    /// The positions at a pointer, or those of the nearest value that would enclose it.
    pub fn find(&self, pointer: &str) -> &Self {
        let mut found = self;
        for token in pointer::tokens(pointer) {
            let inner = match &found.inner {
                Inner::None => None,
                Inner::Items(items) => token.parse().ok().and_then(|at: usize| items.get(at)),
                Inner::Members(members) => members.get(&token),
            };
            let Some(inner) = inner else { break };
            found = inner;
        }
        found
    }

    /// Where to point: at a scalar itself, and at the key of anything larger.
    pub fn focus(&self) -> Span {
        match (&self.inner, self.key) {
            (Inner::Items(_) | Inner::Members(_), Some(key)) => key,
            (Inner::None, Some(key)) if self.value.start == self.value.end => key,
            _ => self.value,
        }
    }
}

/// Something that keeps a text from being read as one JSON value.
pub(super) struct Fault {
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
}

impl Fault {
    fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            hint: None,
        }
    }

    fn with_hint(self, hint: impl Into<String>) -> Self {
        let hint = Some(hint.into());
        Self { hint, ..self }
    }
}

pub(super) fn parse(text: &str) -> Result<(Value, Positions), Vec<Fault>> {
    let options = yaml::options! { emit_comments: false, simple_key_max_lookahead: 1 << 16 };
    let mut builder = Builder {
        events: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        spent: Size::default(),
        pointer_length: 0,
        faults: Vec::new(),
    };
    match builder.document() {
        Ok(node) if builder.faults.is_empty() => return Ok((node.value, node.positions)),
        Ok(_) => {}
        Err(fault) => builder.faults.push(fault),
    }
    Err(builder.faults)
}

#[derive(Clone)]
struct Node {
    value: Value,
    positions: Positions,
    /// How many levels of objects and arrays it holds.
    height: usize,
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    pointer_bytes: usize,
}

struct Builder<'a> {
    events: Parser<'a, yaml::StrInput<'a>>,
    anchors: HashMap<usize, (Node, Size)>,
    spent: Size,
    /// The length of the keys that lead to the current value.
    pointer_length: usize,
    /// The faults after which reading can go on.
    faults: Vec<Fault>,
}

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Node, Fault> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => break,
                // What follows a closing `---`.
                (Event::Scalar { value, .. }, _) if value.is_empty() || value == "~" => {}
                (event, span) if event.is_node() && root.is_some() => {
                    let fault = Fault::new(span, "a second YAML document starts here");
                    return Err(fault.with_hint("keep one document in each file"));
                }
                (event, span) if event.is_node() => root = Some(self.node(event, span, 0)?),
                _ => {}
            }
        }
        root.ok_or_else(|| Fault::new(Span::START, "the document is empty"))
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Fault> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, between(&span.start, &span.end))),
            Some(Err(error)) => {
                let span = between(error.marker(), error.marker());
                Err(Fault::new(span, format!("invalid YAML: {}", error.info())))
            }
            None => Err(Fault::new(Span::START, "the document ends early")),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Fault> {
        let (before, anchor) = (self.spent, event.anchor_id());
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            let message = format!("the YAML tag `{}` has no JSON form", tag.original());
            let hint = "quote text that starts with `!`";
            self.faults.push(Fault::new(span, message).with_hint(hint));
        }
        let node = match event {
            Event::Scalar {
                value, style, tag, ..
            } => self.scalar(&value, style, tag.as_deref(), span)?,
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span, depth)?,
            _ if depth == MAX_DEPTH => return Err(too_deep(span)),
            Event::SequenceStart { .. } => self.sequence(span, depth + 1)?,
            _ => self.mapping(span, depth + 1)?,
        };
        if let Some(anchor) = anchor {
            let size = Size {
                values: self.spent.values - before.values,
                bytes: self.spent.bytes - before.bytes,
                pointer_bytes: self.spent.pointer_bytes - before.pointer_bytes,
            };
            self.spend(size.values, size.bytes, span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Span,
    ) -> Result<Node, Fault> {
        self.spend(1, text.len(), span)?;
        let is_text = match tag.and_then(Tag::core_suffix) {
            Some(suffix) => suffix == "str",
            None => !matches!(style, ScalarStyle::Plain { .. }),
        };
        let value = if is_text {
            text.into()
        } else {
            scalar::resolve(text).unwrap_or_else(|cause| {
                let fault = Fault::new(span, cause).with_hint("quote it if it is text");
                self.faults.push(fault);
                Value::Null
            })
        };
        Ok(Node::new(value, span, Inner::None, 0))
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Result<Node, Fault> {
        let Some((node, size)) = self.anchors.get(&anchor) else {
            let fault = Fault::new(span, "this alias is inside the value that it names");
            return Err(fault.with_hint("a recursive schema uses `$ref`"));
        };
        if depth + node.height > MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.spent.pointer_bytes += size.pointer_bytes;
        self.spend(size.values, size.bytes, span)?;
        Ok(self.anchors[&anchor].0.clone())
    }

    fn sequence(&mut self, span: Span, depth: usize) -> Result<Node, Fault> {
        self.spend(1, 0, span)?;
        let (mut values, mut positions, mut height) = (Vec::new(), Vec::new(), 0);
        loop {
            let item = match self.next()? {
                (Event::SequenceEnd { .. }, _) => break,
                (event, span) => self.node(event, span, depth)?,
            };
            height = height.max(item.height);
            values.push(item.value);
            positions.push(item.positions);
        }
        let inner = Inner::Items(positions);
        Ok(Node::new(values.into(), span, inner, height + 1))
    }

    fn mapping(&mut self, span: Span, depth: usize) -> Result<Node, Fault> {
        self.spend(1, 0, span)?;
        let (mut members, mut merged, mut height) = (Members::default(), Vec::new(), 0);
        loop {
            let (key, style, key_span) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (Event::Scalar { value, style, .. }, span) => (value.into_owned(), style, span),
                (_, span) => {
                    let fault = Fault::new(span, "a key must be text");
                    return Err(fault.with_hint("quote text that starts with `{`, `[` or `*`"));
                }
            };
            self.spend(0, key.len(), key_span)?;
            let (event, value_span) = self.next()?;
            self.pointer_length += key.len();
            let mut member = self.node(event, value_span, depth)?;
            self.pointer_length -= key.len();
            member.positions.key = Some(key_span);
            height = height.max(member.height);
            if key == "<<" && matches!(style, ScalarStyle::Plain { .. }) {
                merged.push(member);
            } else if let Some(first) = members.positions.get(&key).and_then(|it| it.key) {
                let fault = Fault::new(key_span, format!("the key `{key}` appears twice"));
                let hint = format!("it is first on line {}", first.line);
                self.faults.push(fault.with_hint(hint));
            } else {
                members.add(key, member.value, member.positions);
            }
        }
        for node in merged {
            members.merge(node.value, node.positions)?;
        }
        let inner = Inner::Members(members.positions);
        Ok(Node::new(members.values.into(), span, inner, height + 1))
    }

    fn spend(&mut self, values: usize, bytes: usize, span: Span) -> Result<(), Fault> {
        self.spent.values += values;
        self.spent.bytes += bytes;
        self.spent.pointer_bytes += values * self.pointer_length;
        if self.spent.pointer_bytes > MAX_POINTER_BYTES {
            return Err(Fault::new(span, "too many values lie under keys this long"));
        }
        if self.spent.values <= MAX_VALUES && self.spent.bytes <= MAX_BYTES {
            return Ok(());
        }
        let mebibytes = MAX_BYTES >> 20;
        let message = format!("over the limit of {MAX_VALUES} values or {mebibytes} MiB");
        Err(Fault::new(span, message).with_hint("each YAML alias counts as a copy"))
    }
}

impl Node {
    fn new(value: Value, span: Span, inner: Inner, height: usize) -> Self {
        let positions = Positions {
            key: None,
            value: span,
            inner,
        };
        Self {
            value,
            positions,
            height,
        }
    }
}

#[derive(Default)]
struct Members {
    values: Map<String, Value>,
    positions: HashMap<String, Positions>,
}

impl Members {
    /// Adds a member unless the key is taken.
    fn add(&mut self, key: String, value: Value, positions: Positions) {
        self.positions.entry(key.clone()).or_insert(positions);
        self.values.entry(key).or_insert(value);
    }

    /// Adds what a `<<` key holds: an object, or a list of them.
    fn merge(&mut self, value: Value, positions: Positions) -> Result<(), Fault> {
        match (value, positions.inner) {
            (Value::Object(members), Inner::Members(mut inner)) => {
                for (key, value) in members {
                    let positions = inner.remove(&key).unwrap_or_default();
                    self.add(key, value, positions);
                }
                Ok(())
            }
            (Value::Array(items), Inner::Items(inner)) => std::iter::zip(items, inner)
                .try_for_each(|(item, positions)| self.merge(item, positions)),
            _ => Err(Fault::new(positions.value, "`<<` merges only objects")),
        }
    }
}

fn too_deep(span: Span) -> Fault {
    let message = format!("nested deeper than the limit of {MAX_DEPTH} levels");
    Fault::new(span, message)
}

fn between(start: &yaml::Marker, end: &yaml::Marker) -> Span {
    Span {
        line: start.line() as u32,
        column: start.col() as u32 + 1,
        start: start.byte_offset().unwrap_or_default() as u32,
        end: end.byte_offset().unwrap_or_default() as u32,
    }
}
