//! A test kit for a [`Store`] of your own.

use std::collections::HashMap;
use std::sync::Arc;

use a2a_types::tables::store_cases::{CASES, DEFAULTS, ENTRY_BYTES, RACERS};
use a2a_types::{Error, Limits, TaskState};
use futures_util::future::try_join_all;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::{Base, Change, Digest, Entry, Head, Kind, Membership, Query, Status, Store, Webhook};

/// Describes the first step in which a store breaks the interface.
///
/// Each case opens a new store for an agent of its own, so all may use one scratch database.
pub async fn check_store(new_store: impl Fn() -> Arc<dyn Store>) -> Result<(), String> {
    for (title, lines) in CASES.iter().filter_map(|case| case.split_once('\n')) {
        let (store, scope) = (new_store(), Digest(Uuid::new_v4().as_u128() << 32));
        let membership = Membership {
            agent: scope.to_string().into(),
            replica: format!("{scope}me").into(),
            limits: Limits::default(),
            changes: mpsc::unbounded_channel().0,
            watched: Arc::new(Vec::new),
        };
        store.open(membership).await.map_err(|it| it.to_string())?;
        let checked = check_steps(&*store, scope, lines).await;
        store.close().await;
        checked.map_err(|failure| format!("{title} {failure}"))?;
    }
    Ok(())
}

async fn check_steps(store: &dyn Store, scope: Digest, lines: &'static str) -> Result<(), String> {
    for (call, expected) in lines.lines().filter_map(|line| line.split_once(" => ")) {
        let words = DEFAULTS.split(' ').chain(call.split(' '));
        let given = words.filter_map(|word| word.split_once('=')).collect();
        let method = call.split(' ').next().unwrap_or_default();
        let found = Step { scope, given }.run(store, method).await;
        let found = (found.unwrap_or_else(|it| it.to_string())).replace(&scope.to_string(), "");
        if found != expected {
            return Err(format!("`{call}` gave {found}, not {expected}."));
        }
    }
    Ok(())
}

/// Names start with the case's scope, which keeps them apart from all others.
struct Step {
    scope: Digest,
    given: HashMap<&'static str, &'static str>,
}

impl Step {
    async fn run(&self, store: &dyn Store, method: &str) -> Result<String, Error> {
        let (id, number) = (&self.name("id").unwrap_or_default(), |it| self.number(it));
        let hook = Webhook {
            task_id: Arc::clone(id),
            id: self.text("hook").unwrap_or_default().into(),
            config: number("config").to_string().into(),
            protocol_version: "1.0".into(),
            position: number("position"),
        };
        let done = |()| "done".to_owned();
        Ok(match method {
            "write" => self.write(store).await?.to_string(),
            "race" => {
                let written = try_join_all((0..RACERS).map(|_| self.write(store))).await?;
                written.into_iter().filter(|it| *it).count().to_string()
            }
            "head" => list(store.head(id).await?.iter().map(describe)),
            "find_resend" => ids(store.find_resend(self.digest("key")).await?),
            "read" => {
                let kind = self.text("kind").and_then(Kind::named);
                let positions = number("start")..number("stop");
                list(store.read(id, positions, kind).await?.iter().map(kind_of))
            }
            "page" => {
                let query = Query {
                    owner: self.digest("owner"),
                    context_id: self.text("context"),
                    state: self.state(),
                    since: number("since"),
                    before: (self.text("before").map_or(1000, |_| number("before")), id),
                    limit: number("limit") as usize,
                    with_replies: self.text("replies").is_some(),
                };
                let (heads, total) = store.page(&query).await?;
                format!("{} of {total}", ids(heads))
            }
            "unattended" => {
                let mut heads = store.unattended().await?;
                heads.sort_by(|one, other| one.id.cmp(&other.id));
                ids(heads)
            }
            "overdue" => ids(store.overdue(number("now"), number("before")).await?),
            "put_webhook" => store.put_webhook(hook, number("limit")).await?.to_string(),
            "webhooks" => hooks(store.webhooks(id).await?),
            "due_webhooks" if self.text("all").is_some() => hooks(store.due_webhooks(None).await?),
            "due_webhooks" => hooks(store.due_webhooks(Some(id)).await?),
            "advance_webhook" => hooks(store.advance_webhook(&hook).await?),
            "delete_webhook" => store.delete_webhook(id, &hook.id).await.map(done)?,
            "release_webhook" => store.release_webhook(&hook).await.map(done)?,
            "purge" => store.purge(number("before")).await.map(done)?,
            _ => store.check().await.map(done)?,
        })
    }

    fn text(&self, name: &str) -> Option<&'static str> {
        self.given.get(name).copied()
    }

    fn name(&self, name: &str) -> Option<Arc<str>> {
        Some(format!("{}{}", self.scope, self.text(name)?).into())
    }

    fn number(&self, name: &str) -> u64 {
        self.text(name).and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    fn digest(&self, name: &str) -> Digest {
        Digest(self.scope.0 + u128::from(self.number(name)))
    }

    fn state(&self) -> Option<TaskState> {
        format!("TASK_STATE_{}", self.text("state")?).parse().ok()
    }

    async fn write(&self, store: &dyn Store) -> Result<bool, Error> {
        let kinds = self.text("kinds").unwrap_or_default().split(',');
        let entries = &Vec::from_iter(kinds.filter_map(Kind::named).map(entry_of));
        let head = &Head {
            id: self.name("id").unwrap_or_default(),
            owner: self.digest("owner"),
            context_id: self.text("context").unwrap_or("context").into(),
            status: Status {
                state: self.state().unwrap_or(TaskState::Working),
                json: format!("{:?}", self.text("state").unwrap_or("WORKING")).into(),
                updated_at: self.number("at"),
            },
            version: self.number("base") + entries.len() as u64 * ENTRY_BYTES,
            replica: self.name("replica"),
            listed: self.text("listed") == Some("true"),
            deadline: self.text("deadline").map(|_| self.number("deadline")),
        };
        let base = match self.text("base") {
            Some("any") => Base::Any,
            Some("0") => Base::New,
            _ => Base::Version(self.number("base")),
        };
        let mut change = Change::new(head, entries, base);
        change.resend_key = self.text("key").map(|_| self.digest("key"));
        store.write(change).await
    }
}

fn entry_of(kind: Kind) -> Entry {
    let json = format!("{:?}", kind.name());
    Entry::new(kind, format!("{json:0$}", ENTRY_BYTES as usize).into())
}

/// An entry's kind, if it came back as it was written.
fn kind_of(Entry { kind, body, size }: &Entry) -> String {
    match *body == entry_of(*kind).body && *size == ENTRY_BYTES {
        true => kind.name().to_owned(),
        false => format!("{body} of size {size}"),
    }
}

fn describe(head: &Head) -> String {
    let (id, at, version, listed) = (&head.id, head.status.updated_at, head.version, head.listed);
    let state = head.status.json.trim_matches('"');
    let deadline = head.deadline.unwrap_or(0);
    let replica = head.replica.as_deref().unwrap_or_default();
    format!(
        "{id} {state} at={at} version={version} replica={replica} deadline={deadline} listed={listed}"
    )
}

fn list(items: impl Iterator<Item = String>) -> String {
    (items.reduce(|all, item| format!("{all},{item}"))).unwrap_or_else(|| "none".to_owned())
}

fn ids(heads: impl IntoIterator<Item = Head>) -> String {
    list(heads.into_iter().map(|head| head.id.to_string()))
}

fn hooks(webhooks: impl IntoIterator<Item = Webhook>) -> String {
    let describe = |hook: Webhook| format!("{}:{}@{}", hook.id, hook.config, hook.position);
    list(webhooks.into_iter().map(describe))
}
