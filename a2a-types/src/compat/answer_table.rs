//! How a client repairs an answer that the model refuses even after the mapping has read it.
//!
//! Nothing here guesses at content or at a task's state. What is still refused afterwards is an
//! error.

use serde::Serialize;

use super::rules::{Names, Table};

/// The repairs of one type, which apply in the order of these fields.
#[derive(Debug, Serialize)]
pub(super) struct Repairs {
    pub fixes: &'static [(&'static str, Fix)],
    /// With none of these, a refused value is empty or of a later kind, and is left out. With
    /// several, those that are empty text are left out.
    pub needs: Names,
    /// Fields that are left out if they are refused.
    pub expendable: Names,
}

/// What is done to a field.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "fix", content = "with", rename_all = "camelCase")]
pub(super) enum Fix {
    /// It is repaired as this type, or each of its items is.
    Type(&'static str),
    /// The same, and an item that is still refused is left out.
    Sift(&'static str),
    /// If it is missing, it is the id of this name that the call has met, or else the task's.
    Known(&'static str),
    /// If it is missing, it is this word and a number: its position, or the next in its stream.
    Numbered(&'static str),
    /// If it is missing, it is this text.
    Assume(&'static str),
    /// If it is missing or empty, it is one part of empty text.
    Blank,
    /// It loses its white space, and the head of a `data:` URL.
    Base64,
    /// If it is text, it is a message with that text.
    Prose,
    /// It is a message from the agent, so it loses a role that the protocol does not have. If it
    /// is no object, it is left out.
    Reply,
    /// If it is true or false as text or as a number, it is that boolean.
    Flag,
    /// It is an event with a status. If the state is missing or unknown, a task that has an id is
    /// in the unspecified state, and anything else is left out.
    Status,
}

use Fix::{Assume, Base64, Blank, Flag, Known, Numbered, Prose, Reply, Sift, Status, Type};

const TASK_ID: (&str, Fix) = ("taskId", Known("taskId"));
const CONTEXT_ID: (&str, Fix) = ("contextId", Known("contextId"));
const STATUS: (&str, Fix) = ("status", Type("TaskStatus"));
const PARTS: (&str, Fix) = ("parts", Type("Part"));
const TASK: (&str, Fix) = ("task", Type("Task"));
const REPLY: (&str, Fix) = ("message", Reply);
const MESSAGE: (&str, Fix) = ("message", Type("Message"));

#[rustfmt::skip]
pub(super) const REPAIRS: Table<Repairs> = Table(&[
    ("Part", Repairs {
        fixes: &[("raw", Base64)],
        needs: &["text", "raw", "url", "data"],
        expendable: &["metadata", "filename", "mediaType"],
    }),
    ("Message", Repairs {
        fixes: &[
            ("messageId", Numbered("message")), ("role", Assume("ROLE_AGENT")),
            PARTS, ("parts", Blank),
        ],
        needs: &[],
        expendable: &["metadata", "extensions", "referenceTaskIds", "taskId", "contextId"],
    }),
    ("Artifact", Repairs {
        fixes: &[("artifactId", Numbered("artifact")), PARTS],
        needs: &["parts"],
        expendable: &["metadata", "extensions", "name", "description"],
    }),
    ("TaskStatus", Repairs {
        fixes: &[("message", Prose), REPLY, MESSAGE],
        needs: &[],
        expendable: &["timestamp"],
    }),
    ("Task", Repairs {
        fixes: &[
            ("id", Known("taskId")), STATUS,
            ("artifacts", Type("Artifact")), ("history", Sift("Message")),
        ],
        needs: &[],
        expendable: &["metadata", "contextId"],
    }),
    ("TaskStatusUpdateEvent", Repairs {
        fixes: &[TASK_ID, CONTEXT_ID, STATUS],
        needs: &[],
        expendable: &["metadata"],
    }),
    ("TaskArtifactUpdateEvent", Repairs {
        fixes: &[
            TASK_ID, CONTEXT_ID, ("append", Flag), ("lastChunk", Flag),
            ("artifact", Type("Artifact")),
        ],
        needs: &["artifact"],
        expendable: &["metadata", "lastChunk"],
    }),
    ("StreamResponse", Repairs {
        fixes: &[
            ("task", Status), TASK, REPLY, MESSAGE,
            ("statusUpdate", Status), ("statusUpdate", Type("TaskStatusUpdateEvent")),
            ("artifactUpdate", Type("TaskArtifactUpdateEvent")),
        ],
        needs: &["task", "message", "statusUpdate", "artifactUpdate"],
        expendable: &[],
    }),
    ("SendMessageResponse", Repairs { fixes: &[TASK, REPLY, MESSAGE], needs: &[], expendable: &[] }),
    ("ListTasksResponse", Repairs {
        fixes: &[("tasks", Sift("Task"))],
        needs: &[],
        expendable: &["pageSize", "totalSize"],
    }),
]);
