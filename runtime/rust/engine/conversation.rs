//! What was said earlier in a caller's conversation.

use a2a_types::tables::engine as table;
use a2a_types::{Error, Message, Role, Task, TaskState};

use super::IntoMessage;
use super::identity::is_unique;
use super::log::Snapshot;
use super::store::{Head, Query, Store};
use crate::server::CallContext;

/// The messages and results of the conversation's other tasks, the newest first.
pub async fn recall(
    store: &dyn Store,
    current: &Head,
    call: &CallContext,
    limit: usize,
) -> Result<Vec<Message>, Error> {
    let (mut messages, mut room) = (Vec::new(), table::CONVERSATION_BYTES);
    if call.caller().is_none() && !is_unique(&current.context_id) {
        return Ok(messages);
    }
    let query = Query {
        owner: current.owner,
        context_id: Some(&current.context_id),
        state: None,
        since: 0,
        before: (u64::MAX, ""),
        limit: limit.min(i32::MAX as usize) + 1,
        with_replies: true,
    };
    for head in store.page(&query).await?.0 {
        if head.id != current.id && messages.len() < limit && head.version <= room {
            room -= head.version;
            let log = store.read(&head.id, 0..head.version, None).await?;
            let task = Snapshot { head, log }.task()?;
            messages.extend(messages_of(task).into_iter().rev());
        }
    }
    messages.truncate(limit);
    Ok(messages)
}

fn messages_of(task: Task) -> Vec<Message> {
    let (mut messages, is_completed) = (task.history, task.status.state == TaskState::Completed);
    let result = task.artifacts.last().map_or(&[][..], |it| &it.parts);
    // A typed skill repeats its result's text in its status, for callers who read only that.
    let closing = (task.status.message).filter(|it| is_completed && !result.ends_with(&it.parts));
    for artifact in task.artifacts {
        let mut result = artifact.parts.into_message();
        (result.message_id, result.role) = (artifact.artifact_id, Role::Agent);
        (result.task_id, result.context_id) = (Some(task.id.clone()), task.context_id.clone());
        messages.push(result);
    }
    messages.extend(closing);
    messages
}
