//! The caller's end of a webhook.

use a2a_types::compat::upgrade_event;
use a2a_types::tables::push::WRONG_TOKEN;
use a2a_types::{Error, ErrorKind, Model, NOTIFICATION_TOKEN_HEADER, StreamResponse, parse_json};
use aws_lc_rs::constant_time::verify_slices_are_equal;
use http::HeaderMap;
use http::header::AUTHORIZATION;

use crate::core::debug::debug_as;
use crate::server::SetupError;

/// Checks and reads the notifications for webhooks that were registered with one token.
///
/// It may be the config's `token`, or the `credentials` of its `authentication`.
#[derive(Clone)]
pub struct WebhookReceiver {
    token: String,
}

impl WebhookReceiver {
    /// Fails if the token is empty.
    pub fn new(token: impl Into<String>) -> Result<Self, SetupError> {
        let token = token.into();
        if token.is_empty() {
            return Err(SetupError::new("a webhook's token must not be empty"));
        }
        Ok(Self { token })
    }

    /// The event in a request from a 1.0 or a 0.3 agent.
    ///
    /// An error's `kind.http_status()` is the status to answer with.
    pub fn read(&self, headers: &HeaderMap, body: &[u8]) -> Result<StreamResponse, Error> {
        let token = (headers.get(NOTIFICATION_TOKEN_HEADER)).map(|it| it.as_bytes());
        let credentials = (headers.get(AUTHORIZATION))
            .and_then(|it| Some(it.to_str().ok()?.split_once(' ')?.1.trim().as_bytes()));
        let is_ours = |given| verify_slices_are_equal(given, self.token.as_bytes()).is_ok();
        if !token.into_iter().chain(credentials).any(is_ours) {
            return Err(Error::new(ErrorKind::Unauthenticated, WRONG_TOKEN));
        }
        let event = upgrade_event(parse_json(body)?);
        Ok(StreamResponse::from_value(event)?)
    }
}

debug_as!(WebhookReceiver);
