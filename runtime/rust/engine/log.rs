//! Between the protocol's objects and a task's log.
//!
//! A value is serialized once, on its way in. Tasks and events are then put together from that
//! JSON, which costs a fraction of parsing it only to serialize it again.

use std::cell::RefCell;
use std::sync::Arc;

use a2a_types::tables::server::LONG_STRING_BYTES;
use a2a_types::{
    Artifact, Error, Message, Task, TaskArtifactUpdateEvent, TaskFold, TaskState, TaskStatus,
    Timestamp, parse_json,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::failure::internal;
use super::identity::{Digest, new_id, now, parse_uuid};
use super::store::{Entry, Head, Kind, Status};

/// Enough for most values, so that their buffer need not grow.
const BUFFER_BYTES: usize = 512;

/// The JSON of a protocol value, as stores keep it.
pub fn to_json(value: &impl Serialize) -> Arc<str> {
    let mut json = Vec::with_capacity(BUFFER_BYTES);
    serde_json::to_writer(&mut json, value).expect("the protocol's values are JSON");
    simdutf8::basic::from_utf8(&json)
        .expect("JSON is UTF-8")
        .into()
}

/// A status as of now. Its timestamp shows milliseconds.
pub fn new_status(state: TaskState, message: Option<Message>) -> Status {
    thread_local! {
        /// The statuses of this millisecond that have no message. Tasks share their JSON.
        static RECENT: RefCell<Vec<Status>> = const { RefCell::new(Vec::new()) };
    }
    let (updated_at, is_plain) = (now(), message.is_none());
    RECENT.with_borrow_mut(|recent| {
        recent.retain(|it| it.updated_at / 1000 == updated_at / 1000);
        if let Some(same) = recent.iter().find(|it| is_plain && it.state == state) {
            return Status {
                updated_at,
                ..same.clone()
            };
        }
        let mut status = TaskStatus::new(state);
        status.message = message;
        status.timestamp = Timestamp::from_unix_millis((updated_at / 1000).cast_signed()).ok();
        let json = to_json(&status);
        let status = Status {
            state,
            json,
            updated_at,
        };
        recent.extend(is_plain.then(|| status.clone()));
        status
    })
}

/// The head of a task that has yet to get its first message. It is given any id that it lacks.
pub fn begun(id: Option<&str>, context_id: Option<&str>, owner: Digest) -> Head {
    Head {
        id: id.map_or_else(new_id, Into::into),
        owner,
        context_id: context_id.map_or_else(new_id, Into::into),
        status: new_status(TaskState::Working, None),
        version: 0,
        replica: None,
        listed: true,
        deadline: None,
    }
}

/// The head of a task that is ended from outside its handler. Its status is its one new entry.
pub fn ended(head: &Head, state: TaskState, reason: Option<&str>) -> Head {
    let message = reason.map(|text| head.message(text));
    let mut ended = head.clone();
    ended.status = new_status(state, message);
    ended.version += ended.status.json.len() as u64;
    (ended.replica, ended.deadline) = (None, None);
    ended
}

/// Whether an entry is a terminal or an interrupted status.
pub fn ends_turn(entry: &Entry) -> bool {
    #[derive(Deserialize)]
    struct Brief {
        state: TaskState,
    }

    entry.kind == Kind::Status
        && serde_json::from_str(&entry.body)
            .is_ok_and(|Brief { state }| state != TaskState::Working)
}

/// The JSON in the newest entry of a kind, or null.
pub fn last_value(log: &[Entry], kind: Kind) -> Value {
    let entry = log.iter().rfind(|entry| entry.kind == kind);
    (entry.and_then(|entry| parse_json(entry.body.as_bytes()).ok())).unwrap_or_default()
}

/// Makes the `StreamResponse`s that tell of one task's entries.
pub struct Events {
    /// The members that every event starts with.
    ids: String,
}

impl Events {
    pub fn of(head: &Head) -> Self {
        let mut ids = String::new();
        push_ids(&mut ids, r#""taskId":""#, head);
        Self { ids }
    }

    /// Messages and private entries have no event.
    pub fn json(&self, entry: &Entry) -> Option<String> {
        let (ids, body) = (&*self.ids, &*entry.body);
        let flags = match entry.kind {
            Kind::Message | Kind::State | Kind::Deferral => return None,
            Kind::Status => {
                return Some([r#"{"statusUpdate":{"#, ids, r#","status":"#, body, "}}"].concat());
            }
            Kind::Artifact => r#","lastChunk":true"#,
            Kind::FirstChunk => "",
            Kind::Chunk => r#","append":true"#,
            Kind::LastChunk => r#","append":true,"lastChunk":true"#,
        };
        let start = r#"{"artifactUpdate":{"#;
        Some([start, ids, r#","artifact":"#, body, flags, "}}"].concat())
    }
}

/// A head and the log behind it.
#[derive(Clone)]
pub struct Snapshot {
    pub head: Head,
    pub log: Vec<Entry>,
}

impl Snapshot {
    /// The `Task` that the log adds up to.
    pub fn task_json(&self, history_length: Option<usize>) -> Result<String, Error> {
        let mut json = self.buffer(history_length);
        self.push_task(&mut json, history_length)?;
        Ok(json)
    }

    /// The same, parsed.
    pub fn task(&self) -> Result<Task, Error> {
        Task::from_json(self.task_json(None)?).map_err(internal)
    }

    /// What a sender is told first: the task, or the message that its handler gave instead.
    pub fn answer_json(&self, history_length: Option<usize>) -> Result<String, Error> {
        if !self.head.listed {
            let status = TaskStatus::from_json(&*self.head.status.json).map_err(internal)?;
            let reply = (status.message).ok_or_else(|| internal("a reply has no message"))?;
            return Ok([r#"{"message":"#, &to_json(&reply), "}"].concat());
        }
        let mut json = self.buffer(history_length);
        json.push_str(r#"{"task":"#);
        self.push_task(&mut json, history_length)?;
        json.push('}');
        Ok(json)
    }

    /// Room for the task, if all of it is asked for.
    fn buffer(&self, history_length: Option<usize>) -> String {
        let shown =
            (self.log.iter()).filter(|it| history_length.is_none() && it.kind != Kind::Status);
        String::with_capacity(BUFFER_BYTES + shown.map(|it| it.body.len()).sum::<usize>())
    }

    fn push_task(&self, json: &mut String, history_length: Option<usize>) -> Result<(), Error> {
        push_ids(json, r#"{"id":""#, &self.head);
        json.extend([r#","status":"#, &self.head.status.json]);

        let outputs = self.log.iter().filter(|entry| entry.kind.is_output());
        if outputs.clone().nth(1).is_some() {
            json.push_str(r#","artifacts":"#);
            push_folded(json, outputs)?;
        } else {
            push_list(json, "artifacts", outputs);
        }

        let messages = self.log.iter().filter(|entry| entry.kind == Kind::Message);
        let older = history_length.map_or(0, |kept| messages.clone().count().saturating_sub(kept));
        push_list(json, "history", messages.skip(older));
        json.push('}');
        Ok(())
    }
}

/// A task's artifacts and history, kept up to date as its log is read piece by piece.
#[derive(Default)]
pub struct Replay {
    /// How much of the log has been added.
    pub position: u64,
    fold: TaskFold,
    history: Vec<Message>,
}

impl Replay {
    pub fn extend<'a>(&mut self, log: impl IntoIterator<Item = &'a Entry>) -> Result<(), Error> {
        for Entry { kind, body, size } in log {
            if *kind == Kind::Message {
                (self.history).push(Message::from_json(&**body).map_err(internal)?);
            } else if kind.is_output() {
                let artifact = Artifact::from_json(&**body).map_err(internal)?;
                let update = TaskArtifactUpdateEvent::new("", "", artifact);
                let appends = matches!(kind, Kind::Chunk | Kind::LastChunk);
                self.fold.apply(update.with_append(appends))?;
            }
            self.position += size;
        }
        Ok(())
    }

    /// The task as of the status that comes next in the log.
    pub fn task(&self, head: &Head, status: &Entry) -> Result<Task, Error> {
        let status = TaskStatus::from_json(&*status.body).map_err(internal)?;
        Ok(Task::new(&*head.id, status)
            .with_context_id(&*head.context_id)
            .with_artifacts(self.artifacts().to_vec())
            .with_history(self.history.clone()))
    }

    pub fn artifacts(&self) -> &[Artifact] {
        self.fold.task().map_or(&[], |task| &task.artifacts)
    }
}

/// Adds the artifacts that outputs add up to. Long parts are folded as stand-ins, and copied once.
fn push_folded<'a>(
    json: &mut String,
    outputs: impl Iterator<Item = &'a Entry>,
) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Chunk<'a> {
        #[serde(borrow)]
        parts: &'a RawValue,
    }

    let opening = format!(r#"{{"text":"{}"#, new_id::<String>());
    let (mut replay, mut set_aside) = (Replay::default(), Vec::new());
    for entry @ Entry { kind, body, size } in outputs {
        if *size < LONG_STRING_BYTES {
            replay.extend([entry])?;
            continue;
        }
        let parts = (serde_json::from_str::<Chunk>(body).map_err(internal)?.parts).get();
        let start = parts.as_ptr().addr() - body.as_ptr().addr();
        let (before, after) = (&body[..start], &body[start + parts.len()..]);
        let short = format!(r#"{before}[{opening}{}"}}]{after}"#, set_aside.len());
        replay.extend([&Entry::new(*kind, short.into())])?;
        set_aside.push(&parts[1..parts.len() - 1]);
    }
    let short = serde_json::to_string(replay.artifacts()).map_err(internal)?;
    let mut pieces = short.split(&opening);
    json.extend(pieces.next());
    for (index, rest) in pieces.filter_map(|piece| piece.split_once(r#""}"#)) {
        json.extend([set_aside[index.parse::<usize>().map_err(internal)?], rest]);
    }
    Ok(())
}

/// The task's id is ours and needs no escapes. The context's may be the caller's.
fn push_ids(json: &mut String, opening: &str, head: &Head) {
    json.extend([opening, &head.id, r#"","contextId":"#]);
    match parse_uuid(&head.context_id) {
        Some(_) => json.extend(["\"", &head.context_id, "\""]),
        None => json.push_str(&to_json(&&*head.context_id)),
    }
}

/// Adds a member that lists the entries' bodies, unless there are none.
fn push_list<'a>(json: &mut String, name: &str, mut entries: impl Iterator<Item = &'a Entry>) {
    if let Some(first) = entries.next() {
        json.extend([",\"", name, "\":[", &first.body]);
        json.extend(entries.flat_map(|entry| [",", &entry.body]));
        json.push(']');
    }
}
