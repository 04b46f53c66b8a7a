//! The four operations on push notification configs.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::compat::LEGACY_VERSION;
use a2a_types::tables::push as table;
use a2a_types::{
    Error, ErrorKind, Limits, ListTaskPushNotificationConfigsRequest,
    ListTaskPushNotificationConfigsResponse, TaskPushNotificationConfig as Config, TaskState,
};
use http::HeaderName;
use tokio::time::timeout;
use url::Url;

use super::Pusher;
use crate::engine::failure::{internal, invalid};
use crate::engine::identity::{is_storable, new_id, require_storable};
use crate::engine::log::to_json;
use crate::engine::store::{Head, Kind, Store, Webhook};
use crate::engine::tasks::unknown_token;
use crate::server::CallContext;

const MAX_FIELD_LENGTH: usize = table::MAX_FIELD_LENGTH as usize;
const MAX_SCHEME_LENGTH: usize = 64;
const RESOLVE_TIME: Duration = Duration::from_secs(table::RESOLVE_SECONDS);

/// A config as the store has it.
type Stored = Result<Config, Error>;

/// Keeps the webhooks of tasks that the caller has been shown to own.
pub struct Configs {
    pub is_enabled: bool,
    pub store: Arc<dyn Store>,
    pub pusher: Arc<Pusher>,
    pub limits: Limits,
}

impl Configs {
    /// Refuses a config that could not or must not be delivered to.
    pub async fn check(
        &self,
        config: &Config,
        call: &CallContext,
        prefix: &str,
    ) -> Result<(), Error> {
        if !self.is_enabled {
            return Err(ErrorKind::PushNotificationNotSupported.into());
        }
        let refuse = |field, rule: &str| Err(invalid(format!("{prefix}{field}"), rule));
        require_storable(&format!("{prefix}id"), config.id.as_deref())?;
        let authentication = config.authentication.as_ref();
        if authentication.is_some_and(|given| !is_scheme(&given.scheme)) {
            return refuse("authentication.scheme", table::BAD_SCHEME);
        }
        let credentials = authentication.and_then(|given| given.credentials.as_deref());
        for (field, secret) in [
            ("token", config.token.as_deref()),
            ("authentication.credentials", credentials),
        ] {
            if !secret.is_none_or(is_header_value) {
                return refuse(field, &table::bad_secret(MAX_FIELD_LENGTH));
            }
        }
        let Some(host) = host_of(&config.url) else {
            return refuse("url", table::BAD_URL);
        };
        let is_anonymous = call.caller().is_none();
        let resolving = self.pusher.guard(is_anonymous).addresses(&host);
        match timeout(RESOLVE_TIME, resolving).await {
            Ok(Ok(permitted)) if permitted.is_empty() => match is_anonymous {
                true => refuse("url", table::UNLISTED_URL),
                false => refuse("url", table::PRIVATE_URL),
            },
            // A name that does not resolve yet may later. Each delivery checks again.
            _ => Ok(()),
        }
    }

    /// Adds a checked config that came with a message. Sending it again replaces it.
    pub async fn attach(&self, head: &Head, config: &Config, call: &CallContext) -> Stored {
        let id = Arc::clone(&head.id);
        self.put(head, config.clone(), id, head.version, call).await
    }

    /// The same for a resend, whose turn may have ended without the config.
    pub async fn attach_late(&self, head: &Head, config: &Config, call: &CallContext) -> Stored {
        let (id, position) = (Arc::clone(&head.id), self.first_position(head).await?);
        self.put(head, config.clone(), id, position, call).await
    }

    /// Adds a webhook, or replaces the one with the same id.
    pub async fn create(&self, head: &Head, config: Config, call: &CallContext) -> Stored {
        self.check(&config, call, "").await?;
        let default_id = match call.version() {
            LEGACY_VERSION => Arc::clone(&head.id),
            _ => new_id(),
        };
        let position = self.first_position(head).await?;
        self.put(head, config, default_id, position, call).await
    }

    /// One of a task's configs.
    pub async fn get(&self, head: &Head, id: &str, call: &CallContext) -> Stored {
        let webhooks = self.store.webhooks(&head.id).await?;
        // 0.3 lets a caller leave the id out, which the mapping turns into the task's.
        let takes_any = call.version() == LEGACY_VERSION && id == &*head.id;
        let found = (webhooks.iter().find(|webhook| &*webhook.id == id))
            .or(webhooks.first().filter(|_| takes_any));
        let missing = table::NO_SUCH_WEBHOOK;
        config_of(found.ok_or_else(|| Error::new(ErrorKind::TaskNotFound, missing))?)
    }

    /// A task's configs, the oldest first. A page's token is the count of those before it.
    pub async fn page(
        &self,
        head: &Head,
        request: &ListTaskPushNotificationConfigsRequest,
    ) -> Result<ListTaskPushNotificationConfigsResponse, Error> {
        let size = match usize::try_from(request.page_size) {
            Ok(0) => usize::MAX,
            Ok(size) => size,
            Err(_) => return Err(invalid("pageSize", table::NEGATIVE)),
        };
        let start = request.page_token.as_deref().map_or(Ok(0), str::parse);
        let start: usize = start.map_err(|_| unknown_token())?;
        let webhooks = self.store.webhooks(&head.id).await?;
        let configs = webhooks.iter().skip(start).take(size).map(config_of);
        let mut page =
            ListTaskPushNotificationConfigsResponse::new(configs.collect::<Result<_, _>>()?);
        let stop = start.saturating_add(size);
        page.next_page_token = (stop < webhooks.len()).then(|| stop.to_string());
        Ok(page)
    }

    /// Removes a webhook, if the task has it.
    pub async fn delete(&self, head: &Head, id: &str) -> Result<(), Error> {
        if is_storable(id) {
            self.store.delete_webhook(&head.id, id).await?;
        }
        Ok(())
    }

    /// A webhook that comes after the end of a turn still hears how it ended.
    async fn first_position(&self, head: &Head) -> Result<u64, Error> {
        if head.status.state == TaskState::Working {
            return Ok(head.version);
        }
        let end = head.version.saturating_sub(head.status.json.len() as u64)..head.version;
        let last = self.store.read(&head.id, end, Some(Kind::Status)).await?;
        Ok(head.version - last.last().map_or(0, |entry| entry.size))
    }

    async fn put(
        &self,
        head: &Head,
        config: Config,
        default_id: Arc<str>,
        position: u64,
        call: &CallContext,
    ) -> Stored {
        let id = config.id.as_deref().map_or(default_id, Arc::from);
        let mut config = config.with_id(&*id).with_task_id(&*head.id);
        config.tenant = call.tenant().map(str::to_owned);
        let webhook = Webhook {
            task_id: Arc::clone(&head.id),
            id,
            config: to_json(&config),
            protocol_version: call.version().into(),
            position,
        };
        let limit = self.limits.max_webhooks_per_task;
        if !self.store.put_webhook(webhook, limit).await? {
            return Err(invalid("taskId", table::too_many(limit)));
        }
        self.pusher.wake(Some(&head.id));
        Ok(config)
    }
}

fn config_of(webhook: &Webhook) -> Stored {
    Config::from_json(&*webhook.config).map_err(internal)
}

/// A scheme's name is a token, as a header's is.
fn is_scheme(text: &str) -> bool {
    text.len() <= MAX_SCHEME_LENGTH && HeaderName::try_from(text).is_ok()
}

fn is_header_value(text: &str) -> bool {
    text.len() <= MAX_FIELD_LENGTH && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn host_of(text: &str) -> Option<String> {
    // URL parsers repair odd text in different ways, and another language's replica may deliver.
    let is_odd = |each: char| each.is_whitespace() || each.is_control() || each == '\\';
    let (scheme, rest) = text.split_once("://")?;
    if text.len() > MAX_FIELD_LENGTH || text.contains(is_odd) || rest.starts_with('/') {
        return None;
    }
    let url = Url::parse(text).ok()?;
    let is_http = matches!(&*scheme.to_ascii_lowercase(), "http" | "https");
    let is_bare = url.username().is_empty() && url.password().is_none();
    (url.host_str().filter(|_| is_http && is_bare)).map(str::to_owned)
}
