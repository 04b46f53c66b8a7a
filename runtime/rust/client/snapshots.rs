//! Joins a snapshot of a task to the events before and after it.

use std::collections::{HashMap, VecDeque};

use a2a_types::tables::client::SNAPSHOT_OVERLAP;
use a2a_types::{Artifact, StreamResponse, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent};
use futures_util::StreamExt;

use super::Events;

/// A subscription's events, for as long as they surely follow on from its snapshot.
///
/// Some agents open with no snapshot, or send a chunk that it already holds. A chunk that only
/// looks the same ends the subscription too, and the next snapshot tells which it was.
pub(super) fn aligned(mut subscription: Events) -> Events {
    Box::pin(async_stream::stream! {
        let Some(Ok(StreamResponse::Task(task))) = subscription.next().await else {
            return;
        };
        let tail = |each: &Artifact| {
            let parts = each.parts.iter().rev().take(SNAPSHOT_OVERLAP as usize).cloned();
            (each.artifact_id.clone(), Vec::from_iter(parts))
        };
        let mut latest: HashMap<_, _> = task.artifacts.iter().map(tail).collect();
        yield Ok(task.into());
        for await event in subscription {
            if let Ok(StreamResponse::ArtifactUpdate(update)) = &event {
                let Artifact { artifact_id, parts, .. } = &update.artifact;
                let seen = latest.get(artifact_id).zip(parts.last());
                if seen.is_some_and(|(latest, part)| latest.contains(part)) {
                    return;
                }
                latest.clear();
            }
            yield event;
        }
    })
}

/// The updates that lead from `known` to `current`, one part to an event.
pub(super) fn difference(known: &Task, current: &Task) -> VecDeque<StreamResponse> {
    let Task { id, status, .. } = current;
    // An event must name a context, and a task that has none is its own.
    let context_id = current.context_id.as_ref().unwrap_or(id);
    let earlier = known.artifacts.iter();
    let seen = HashMap::<_, _>::from_iter(earlier.map(|it| (&it.artifact_id, &it.parts)));
    let mut events = VecDeque::new();
    for artifact in &current.artifacts {
        let before = seen.get(&artifact.artifact_id);
        let start = before.filter(|before| artifact.parts.starts_with(before));
        let start = start.map_or(0, |before| before.len());
        if start == artifact.parts.len() {
            continue;
        }
        let mut heading = artifact.clone();
        let parts = std::mem::take(&mut heading.parts);
        for (index, part) in parts.into_iter().enumerate().skip(start) {
            let is_last = index + 1 == artifact.parts.len() && status.state.is_terminal();
            let chunk = heading.clone().with_parts([part]);
            let update = TaskArtifactUpdateEvent::new(id, context_id, chunk);
            let update = update.with_append(index > 0).with_last_chunk(is_last);
            events.push_back(update.into());
        }
    }
    if *status != known.status {
        events.push_back(TaskStatusUpdateEvent::new(id, context_id, status.clone()).into());
    }
    events
}
