//! Answers a task's questions: from `--answer`, or else from the person at the terminal.

use std::io::{IsTerminal, stdin};

use a2a_codegen::contract::{Agent, Skill};
use a2a_codegen::{Error, Result, printable};
use a2a_types::Message;
use serde_json::{Map, Value};

use super::input;
use crate::tools::check::{self, Faults};
use crate::tools::connect::Remote;
use crate::tools::schema::Schema;
use crate::tools::task::Question;

/// The arguments of `--answer` that are not used yet.
pub struct Answers {
    flags: Vec<String>,
    /// The names of the questions that the agent may ask.
    names: Vec<String>,
}

impl Answers {
    /// Checks the answers to the skill's questions now, so that a bad one starts no task.
    pub fn new(flags: &[String], agent: &Agent, skill: Option<&Skill>) -> Result<Self> {
        let mut unchecked = flags.to_vec();
        for ask in skill.iter().flat_map(|skill| &skill.asks) {
            let schema = Schema::new(&ask.answer.schema);
            while let Some(value) = take_named(&mut unchecked, &ask.name, &schema)? {
                check::payload(agent, &ask.answer, &value).map_err(misfit)?;
            }
        }
        let own = skill.map_or(&[][..], |skill| &skill.asks);
        let answers_any = |text: &&String| {
            own.iter().any(|ask| {
                let value = input::value(&Schema::new(&ask.answer.schema), text);
                value.is_ok_and(|it| check::payload(agent, &ask.answer, &it).is_ok())
            })
        };
        if let Some(stray) = unchecked
            .iter()
            .find(|it| !own.is_empty() && !answers_any(it))
        {
            let names = Vec::from_iter(own.iter().map(|ask| ask.name.as_str())).join(", ");
            let cause = format!("it fits none of the skill's questions, which are: {names}");
            return Err(Error::at(format_args!("--answer {stray}"), cause));
        }
        let asks = agent.skills.iter().flat_map(|skill| &skill.asks);
        Ok(Self {
            flags: flags.to_vec(),
            names: asks.map(|ask| ask.name.clone()).collect(),
        })
    }

    /// The message that answers the question, unless there is nobody to ask.
    pub async fn reply(&mut self, remote: &Remote, question: &Question) -> Result<Option<Message>> {
        if let Some(value) = self.take(question)? {
            return question.reply(remote, value).map(Some).map_err(misfit);
        }
        while stdin().is_terminal() {
            let reply = match ask(question).await {
                Ok(None) => break,
                Ok(Some(value)) => question.reply(remote, value).map_err(misfit),
                Err(error) => Err(error),
            };
            match reply {
                Ok(reply) => return Ok(Some(reply)),
                Err(error) => eprintln!("{error}"),
            }
        }
        Ok(None)
    }

    /// The answer that names the question, or else the first that names none.
    fn take(&mut self, question: &Question) -> Result<Option<Value>> {
        let schema = question.schema.as_ref().map(Schema::new);
        if let (Some(name), Some(schema)) = (question.name(), &schema)
            && let Some(value) = take_named(&mut self.flags, name, schema)?
        {
            return Ok(Some(value));
        }
        let is_unnamed = |flag: &String| self.names.iter().all(|it| split(flag, it).is_none());
        let Some(position) = self.flags.iter().position(is_unnamed) else {
            return Ok(None);
        };
        let text = self.flags.remove(position);
        match schema {
            Some(schema) => input::value(&schema, &text).map(Some),
            None => Ok(Some(text.into())),
        }
    }
}

/// The option that would answer the question.
pub fn flag_for(question: &Question) -> String {
    let name = question.name().filter(|name| !name.is_empty());
    let name = name.map(|name| format!("{name}=")).unwrap_or_default();
    printable(&match &question.schema {
        Some(schema) => format!(
            "--answer {name}VALUE, where VALUE is {}",
            Schema::new(schema).summary()
        ),
        None => "--answer TEXT".to_owned(),
    })
}

/// Takes the first `NAME=VALUE`, or else every `NAME.KEY=VALUE`.
fn take_named(flags: &mut Vec<String>, name: &str, schema: &Schema) -> Result<Option<Value>> {
    let is_whole = |flag: &String| matches!(split(flag, name), Some((None, _)));
    if let Some(position) = flags.iter().position(is_whole) {
        return input::value(schema, &flags.remove(position)[name.len() + 1..]).map(Some);
    }
    let mut value = None;
    for flag in flags.extract_if(.., |flag| split(flag, name).is_some()) {
        if let Some((Some(key), text)) = split(&flag, name) {
            input::set(value.get_or_insert_default(), schema, key, text)?;
        }
    }
    Ok(value)
}

/// The KEY and the VALUE of a flag that is for the question of this name.
fn split<'a>(flag: &'a str, name: &str) -> Option<(Option<&'a str>, &'a str)> {
    match flag.strip_prefix(name)?.split_once('=')? {
        ("", text) => Some((None, text)),
        (key, text) => Some((Some(key.strip_prefix('.')?), text)),
    }
}

/// Prompts for the answer, field by field if it has fields. `None` at the end of the input.
async fn ask(question: &Question) -> Result<Option<Value>> {
    let Some(schema) = question.schema.as_ref().map(Schema::new) else {
        return Ok(prompt("").await.map(Value::String));
    };
    let (fields, required) = (schema.fields(), schema.required());
    if fields.is_empty() {
        let text = prompt(&schema.summary()).await;
        return text.map(|text| input::value(&schema, &text)).transpose();
    }
    let mut answer = Map::new();
    for name in fields {
        let (field, is_required) = (schema.field(name), required.contains(name));
        let optional = if is_required { "" } else { ", optional" };
        let Some(text) = prompt(&format!("{name} ({}{optional})", field.summary())).await else {
            return Ok(None);
        };
        if is_required || !text.is_empty() {
            answer.insert(name.to_owned(), input::value(&field, &text)?);
        }
    }
    Ok(Some(answer.into()))
}

async fn prompt(label: &str) -> Option<String> {
    eprint!("{}> ", printable(label));
    let line = tokio::task::spawn_blocking(|| stdin().lines().next()?.ok());
    line.await.ok().flatten()
}

fn misfit(faults: Faults) -> Error {
    Error::report(&format!("the answer does not fit the schema{faults}"))
}
