//! Reading tasks on behalf of a caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a2a_types::tables::engine as table;
use a2a_types::{Error, ErrorKind, Limits, ListTasksRequest, TaskState, Timestamp};
use async_stream::try_stream;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::Stream;
use futures_util::future::try_join_all;

use super::failure::invalid;
use super::feed::Feed;
use super::identity::{Digest, is_storable, owner_key, parse_uuid, require_storable};
use super::log::{Events, Snapshot, ends_turn};
use super::store::{Head, Kind, Query, Store};
use crate::core::budget::Budget;
use crate::server::CallContext;
use crate::server::memory::reserve_load;

/// The JSON of a result, on one line.
pub type Json = Result<String, Error>;

/// A task belongs to its agent, tenant and caller. To anyone else it does not exist.
pub struct Tasks {
    agent: String,
    /// The owner of anonymous calls that name no tenant.
    nobody: Digest,
    store: Arc<dyn Store>,
    feed: Arc<Feed>,
    limits: Limits,
}

impl Tasks {
    pub fn new(agent: &str, store: Arc<dyn Store>, feed: Arc<Feed>, limits: Limits) -> Self {
        Self {
            agent: agent.to_owned(),
            nobody: owner_key(agent, None, None),
            store,
            feed,
            limits,
        }
    }

    /// The owner of whatever a call creates or may see.
    pub fn owner(&self, call: &CallContext) -> Result<Digest, Error> {
        require_storable("tenant", call.tenant())?;
        Ok(match (call.tenant(), call.caller()) {
            (None, None) => self.nobody,
            (tenant, caller) => owner_key(&self.agent, tenant, caller.map(|caller| &*caller.id)),
        })
    }

    /// The head of one of the caller's tasks.
    pub async fn find(&self, task_id: &str, call: &CallContext) -> Result<Head, Error> {
        let owner = self.owner(call)?;
        if is_storable(task_id)
            && let Some(head) = self.store.head(task_id).await?
            && head.owner == owner
        {
            return Ok(head);
        }
        Err(self.store.not_found())
    }

    /// The task as of a head.
    pub async fn load(&self, head: Head) -> Result<Snapshot, Error> {
        let log = self.store.read(&head.id, 0..head.version, None).await?;
        if log.is_empty() {
            return Err(ErrorKind::TaskNotFound.into());
        }
        Ok(Snapshot { head, log })
    }

    /// Waits until a task has finished, or waits for its caller.
    pub async fn settled(&self, mut head: Head) -> Result<Head, Error> {
        let mut follower = self.feed.follow(&head.id, head.version);
        while head.status.state == TaskState::Working {
            if follower.next().await?.iter().any(ends_turn) {
                let current = self.store.head(&head.id).await?;
                head = current.ok_or(ErrorKind::TaskNotFound)?;
            }
        }
        Ok(head)
    }

    /// The JSON of every event after a head, up to the end of a turn.
    pub fn events(self: Arc<Self>, head: Head, budget: Budget) -> impl Stream<Item = Json> {
        let patience = Duration::from_secs(self.limits.stall_seconds);
        try_stream! {
            let (events, mut position) = (Events::of(&head), head.version);
            let mut follower = self.feed.follow_within(&head.id, position, &budget);
            loop {
                for entry in follower.next().await? {
                    position += entry.size;
                    let Some(event) = events.json(&entry) else { continue };
                    follower.hand_over(&entry);
                    let offered = Instant::now();
                    yield event;
                    if ends_turn(&entry) {
                        return;
                    }
                    if offered.elapsed() > patience {
                        cut_off_if_behind(&self, &head.id, position).await?;
                    }
                }
            }
        }
    }

    /// The JSON of a page of the caller's tasks.
    pub async fn page(&self, request: &ListTasksRequest, call: &CallContext) -> Json {
        let history_length = history_length("historyLength", request.history_length)?;
        let context_id = request.context_id.as_deref();
        require_storable("contextId", context_id)?;
        let size = self.page_size(request.page_size)?;
        let cursor = request.page_token.as_deref().map(read_token).transpose()?;
        let query = Query {
            owner: self.owner(call)?,
            context_id,
            state: request.status,
            since: request.status_timestamp_after.map_or(0, earliest_update),
            before: (cursor.as_ref()).map_or((u64::MAX, ""), |(at, id)| (*at, id)),
            limit: size + 1,
            with_replies: false,
        };
        let (heads, total) = self.store.page(&query).await?;
        let (mut tasks, mut rest) = (Vec::<String>::new(), &heads[..heads.len().min(size)]);
        while !rest.is_empty()
            && (tasks.iter().map(|it| it.len() as u64)).sum::<u64>() < table::PAGE_BYTES
        {
            // A task's version bounds its size, so this loads about a page at most.
            let mut room = Some(table::PAGE_BYTES);
            let fitting = rest.iter().take_while(|head| {
                room = room.and_then(|room| room.checked_sub(head.version));
                room.is_some()
            });
            let batch;
            (batch, rest) = rest.split_at(fitting.count().max(1));
            let with_artifacts = request.include_artifacts == Some(true);
            let reads_log = with_artifacts || history_length != Some(0);
            let size = batch.iter().filter(|_| reads_log).map(|head| head.version);
            let _room = reserve_load(call.budget(), size.sum())?;
            let listing =
                (batch.iter()).map(|head| self.listed(head, with_artifacts, history_length));
            tasks.extend(try_join_all(listing).await?);
        }
        let last = (heads.len() > tasks.len()).then(|| &heads[tasks.len() - 1]);
        let (token, tasks) = (last.map(write_token).unwrap_or_default(), tasks.join(","));
        Ok(format!(
            r#"{{"tasks":[{tasks}],"nextPageToken":"{token}","pageSize":{size},"totalSize":{total}}}"#
        ))
    }

    async fn listed(&self, head: &Head, with_artifacts: bool, length: Option<usize>) -> Json {
        let kind = (!with_artifacts).then_some(Kind::Message);
        let log = match (with_artifacts, length) {
            (false, Some(0)) => Vec::new(),
            _ => self.store.read(&head.id, 0..head.version, kind).await?,
        };
        let head = head.clone();
        Snapshot { head, log }.task_json(length)
    }

    fn page_size(&self, requested: Option<i32>) -> Result<usize, Error> {
        let (limits, most) = (&self.limits, self.limits.max_page_size);
        let usual = limits.default_page_size.min(most);
        let size = requested.map_or(Some(usual), |size| size.try_into().ok());
        (size.filter(|size| (1..=most).contains(size)))
            .and_then(|size| size.try_into().ok())
            .ok_or_else(|| invalid("pageSize", table::page_size_range(most)))
    }
}

/// Refuses a negative history length.
pub fn history_length(field: &str, length: Option<i32>) -> Result<Option<usize>, Error> {
    (length.map(usize::try_from).transpose()).map_err(|_| invalid(field, table::NEGATIVE))
}

async fn cut_off_if_behind(tasks: &Tasks, task_id: &str, position: u64) -> Result<(), Error> {
    let most = tasks.limits.max_subscriber_backlog_bytes;
    let head = tasks.store.head(task_id).await?;
    if head.is_some_and(|head| head.version.saturating_sub(position) > most) {
        return Err(Error::new(ErrorKind::Unavailable, table::STREAM_STALLED));
    }
    Ok(())
}

/// Rounds up, since a status's timestamp shows only the milliseconds of its time.
fn earliest_update(after: Timestamp) -> u64 {
    u64::try_from(after.unix_micros()).map_or(0, |micros| micros.next_multiple_of(1000))
}

fn write_token(head: &Head) -> String {
    URL_SAFE_NO_PAD.encode(format!("{} {}", head.status.updated_at, head.id))
}

fn read_token(token: &str) -> Result<(u64, String), Error> {
    let read = || {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
        let (updated_at, id) = text.split_once(' ')?;
        Some((updated_at.parse().ok()?, parse_uuid(id)?.to_string()))
    };
    read().ok_or_else(unknown_token)
}

pub fn unknown_token() -> Error {
    invalid("pageToken", table::UNKNOWN_TOKEN)
}
