//! What the three languages' stubs share: which skills they cover, and under what names.

use std::collections::HashSet;

use a2a_codegen_templates::agent as nodes;
use a2a_types::{AgentCard, AgentInterface, JSONRPC_BINDING, Model};
use serde_json::Value;

use super::layout::{JsonSyntax, quote, single_quoted, without_deception};
use crate::contract::{Agent, LARGE_CARD_BYTES, Payload, Skill};
use crate::ir::Shape;
use crate::ir::names::{Case, Namer, identifiers};

/// The runtimes' types that stubs import and that a made-up name could equal.
const IMPORTED_TYPES: [&str; 4] = [
    "BlockingSkillClient",
    "SkillAgent",
    "SkillClient",
    "SkillContext",
];

/// How a language names methods.
pub struct Methods {
    pub case: Case,
    /// Whether a skill cannot have this name on the client or among the handlers.
    pub is_reserved: fn(&str) -> bool,
}

/// An agent's stubs. Their types have the same names in every language, and none is a payload's.
pub struct Stubs<'a> {
    pub agent: &'a Agent,
    pub handlers: String,
    pub server: String,
    pub client: String,
    pub blocking_client: String,
    pub typed: Vec<TypedSkill<'a>>,
    /// The skills that the plain message handler serves.
    pub untyped: Vec<&'a Skill>,
}

/// A skill with an input schema, and the names that stubs give it.
pub struct TypedSkill<'a> {
    pub skill: &'a Skill,
    pub input: &'a Payload,
    pub method: String,
    pub follow_method: String,
    /// Names its description in Python and TypeScript.
    pub constant: String,
    /// Names its description in Rust.
    pub marker: String,
    pub context: String,
    pub answers: String,
    pub answerers: String,
}

impl<'a> Stubs<'a> {
    pub fn new(agent: &'a Agent, naming: &Methods) -> Self {
        let mut types = Namer::new(Case::Pascal);
        let payloads = agent.types.definitions.keys().map(String::as_str);
        for taken in payloads.chain(IMPORTED_TYPES) {
            types.claim(taken.to_owned());
        }
        let name = Case::Pascal.apply(&agent.id);
        let handlers = types.claim(format!("{name}Handlers"));
        let server = types.claim(format!("{}Agent", stem(&name, "Agent")));
        let client = types.claim(format!("{name}Client"));
        let blocking_client = types.claim(format!("Blocking{name}Client"));

        let with_input = |skill: &'a Skill| Some((skill, skill.input.as_ref()?));
        let skills: Vec<_> = agent.skills.iter().filter_map(with_input).collect();
        let ids = || skills.iter().map(|(skill, _)| skill.id.as_str());
        let constants = identifiers(ids(), Case::Shouting, |_| false);
        // Skills come first, so that one called `follow-up` keeps its name beside one called `up`.
        let mut methods = Namer::new(naming.case);
        let own: Vec<_> = identifiers(ids(), naming.case, naming.is_reserved)
            .into_iter()
            .map(|method| methods.claim(method))
            .collect();
        let named = skills.iter().zip(own).zip(constants);
        let typed = named.map(|((&(skill, input), method), constant)| {
            let name = Case::Pascal.apply(&constant);
            TypedSkill {
                skill,
                input,
                method,
                follow_method: methods.claim(naming.case.apply(&format!("follow {constant}"))),
                marker: types.claim(format!("{name}Skill")),
                context: types.claim(format!("{name}Context")),
                answers: types.claim(format!("{name}Answers")),
                answerers: types.claim(format!("{name}Answerers")),
                constant,
            }
        });
        Self {
            agent,
            typed: typed.collect(),
            untyped: Vec::from_iter(agent.skills.iter().filter(|it| it.input.is_none())),
            handlers,
            server,
            client,
            blocking_client,
        }
    }

    /// Whether the agent is of no use without a plain message handler.
    pub fn needs_on_message(&self) -> bool {
        self.typed.is_empty() || !self.untyped.is_empty()
    }

    /// A plain message may be for any untyped skill, so it gets the most time that one has.
    pub fn message_timeout_seconds(&self) -> Option<u32> {
        let timeouts = self.untyped.iter().map(|skill| skill.timeout_seconds);
        timeouts.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// The nodes for a language that is laid out by templates.
    pub fn nodes(&self, syntax: &Syntax) -> nodes::Agent {
        let card = |card| match CardSource::of(self.agent, card) {
            CardSource::Literal(card) => syntax.json.literal(&card, syntax.card_indent),
            CardSource::Text(text) => format!("{}({})", syntax.json_parser, single_quoted(&text)),
        };
        let defaulted = self.agent.types.defaulted();
        nodes::Agent {
            docs: (syntax.docs)(&summary(self.agent), 0),
            handlers: self.handlers.clone(),
            server: self.server.clone(),
            client: self.client.clone(),
            blocking_client: self.blocking_client.clone(),
            skills: self
                .typed
                .iter()
                .map(|it| it.node(syntax, &defaulted))
                .collect(),
            needs_on_message: self.needs_on_message(),
            message_timeout_seconds: self.message_timeout_seconds(),
            card: card(&self.agent.card),
            extended_card: self.agent.extended_card.as_ref().map(card),
        }
    }
}

impl TypedSkill<'_> {
    /// What the skill does, and never empty.
    pub fn summary(&self) -> String {
        match self.skill.description.trim() {
            text if text.contains(char::is_alphanumeric) => text.to_owned(),
            _ => format!("The skill {}.", self.skill.name),
        }
    }

    /// What a caller's tools say, if the skill is deprecated.
    pub fn deprecation(&self) -> Option<String> {
        (self.skill.deprecated).then(|| format!("The skill {} is deprecated.", self.skill.id))
    }

    fn node(&self, syntax: &Syntax, defaulted: &HashSet<&str>) -> nodes::Skill {
        let part = |payload: &Payload| nodes::Part {
            media_type: quote(&payload.media_type),
            of: format!("types.{}", type_name(payload)),
            parsed: match defaulted.contains(type_name(payload)) {
                true => format!("types.{}.Parsed", type_name(payload)),
                false => format!("types.{}", type_name(payload)),
            },
        };
        let questions = self.skill.asks.iter().map(|question| nodes::Question {
            name: quote(&question.name),
            key: (syntax.key)(&question.name),
            answer: part(&question.answer),
            schema: (syntax.json).literal(&question.answer.schema, syntax.schema_indent),
        });
        nodes::Skill {
            id: quote(&self.skill.id),
            docs: (syntax.method_docs)(&self.summary(), self.skill.deprecated),
            deprecation: self.deprecation().map(|it| quote(&it)),
            constant: self.constant.clone(),
            method: self.method.clone(),
            follow_method: self.follow_method.clone(),
            context: self.context.clone(),
            answers: self.answers.clone(),
            answerers: self.answerers.clone(),
            input: part(self.input),
            output: self.skill.output.as_ref().map(part),
            chunk: self.skill.stream.as_ref().map(part),
            questions: questions.collect(),
            input_files: Vec::from_iter(self.skill.input_files.iter().map(|it| quote(it)))
                .join(", "),
            output_files: Vec::from_iter(self.skill.output_files.iter().map(|it| quote(it)))
                .join(", "),
            input_metadata: self.skill.input_metadata.as_ref().map(part),
            output_metadata: self.skill.output_metadata.as_ref().map(part),
            timeout_seconds: self.skill.timeout_seconds,
        }
    }
}

/// How a language writes what the contract's author wrote.
pub struct Syntax {
    pub docs: fn(&str, usize) -> String,
    /// A method's docs, given whether it is deprecated.
    pub method_docs: fn(&str, bool) -> String,
    pub json: JsonSyntax,
    /// The function that reads JSON text.
    pub json_parser: &'static str,
    pub card_indent: &'static str,
    pub schema_indent: &'static str,
    /// A question's name as the key of a type, if it can be one.
    pub key: fn(&str) -> Option<String>,
}

/// The name of a payload's type in the agent's `types` module.
pub fn type_name(payload: &Payload) -> &str {
    match &payload.shape {
        Shape::Named(name) => name,
        _ => unreachable!("lowering names every payload"),
    }
}

/// How stubs hold a card.
pub enum CardSource {
    Literal(Value),
    /// Compact JSON, since a large literal would be slow to compile and to check.
    Text(String),
}

impl CardSource {
    pub fn of(agent: &Agent, card: &AgentCard) -> Self {
        let card = card_json(card);
        match agent.card_text(&card) {
            text if text.len() > LARGE_CARD_BYTES => Self::Text(without_deception(&text)),
            _ => Self::Literal(agent.card_value(card)),
        }
    }
}

/// A card needs an interface to be valid, and only its server knows the real ones.
pub fn card_json(card: &AgentCard) -> Value {
    let mut card = card.clone();
    card.supported_interfaces = vec![AgentInterface::new("http://localhost", JSONRPC_BINDING)];
    card.to_value()
}

fn summary(agent: &Agent) -> String {
    let AgentCard {
        name, description, ..
    } = &agent.card;
    if description.is_empty() || description == name {
        format!("The agent {name}.")
    } else {
        format!("{name}: {description}")
    }
}

/// A name without an ending that is about to be added again.
fn stem<'a>(name: &'a str, ending: &str) -> &'a str {
    let stem = name.strip_suffix(ending);
    stem.filter(|stem| !stem.is_empty()).unwrap_or(name)
}
