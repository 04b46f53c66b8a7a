//! What a handler can pass as content. A string stands for a text part, and JSON for a data part.

use a2a_types::{Artifact, Message, Part, Role};
use serde_json::Value;

use super::identity::new_id;
use super::store::Head;

/// Text, JSON, a [`Part`], or a list of them.
#[diagnostic::on_unimplemented(
    note = "content is text, a `serde_json::Value`, a `Part`, or a `Vec` or an array of them"
)]
pub trait IntoParts {
    /// The content as parts.
    fn into_parts(self) -> Vec<Part>;
}

macro_rules! single_parts {
    ($($content:ty),+) => {$(
        impl IntoParts for $content {
            fn into_parts(self) -> Vec<Part> {
                vec![self.into()]
            }
        }
    )+};
}

single_parts!(&str, String, Value, Part);

impl<P: Into<Part>> IntoParts for Vec<P> {
    fn into_parts(self) -> Vec<Part> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<P: Into<Part>, const N: usize> IntoParts for [P; N] {
    fn into_parts(self) -> Vec<Part> {
        self.into_iter().map(Into::into).collect()
    }
}

/// [Content](IntoParts), or a [`Message`] that keeps its metadata and extensions.
pub trait IntoMessage {
    /// The content as a message. The engine sets its ids and its role.
    fn into_message(self) -> Message;
}

impl<T: IntoParts> IntoMessage for T {
    fn into_message(self) -> Message {
        let mut message = Message::default();
        message.parts = self.into_parts();
        message
    }
}

impl IntoMessage for Message {
    fn into_message(self) -> Message {
        self
    }
}

/// [Content](IntoParts), or a whole [`Artifact`].
pub trait IntoArtifact {
    /// The content as an artifact. If its id is empty, the engine finds or makes one by its name.
    fn into_artifact(self) -> Artifact;
}

impl<T: IntoParts> IntoArtifact for T {
    fn into_artifact(self) -> Artifact {
        let mut artifact = Artifact::default();
        artifact.parts = self.into_parts();
        artifact
    }
}

impl IntoArtifact for Artifact {
    fn into_artifact(self) -> Artifact {
        self
    }
}

impl Head {
    /// Content as a message from the agent, in this task.
    pub(super) fn message(&self, content: impl IntoMessage) -> Message {
        let mut message = content.into_message();
        message.message_id = new_id();
        message.task_id = Some(self.id.to_string());
        message.context_id = Some(self.context_id.to_string());
        message.role = Role::Agent;
        if message.parts.is_empty() {
            message.parts.push(Part::text(""));
        }
        message
    }
}
