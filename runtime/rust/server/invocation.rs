//! A call's parameters and its reply, in forms that fit every operation.

use std::any::Any;
use std::mem::{replace, take};

use a2a_types::tables::server::{PARAMS_NOT_OBJECT, SMALL_BYTES};
use a2a_types::{Error, ErrorKind, Model, StreamResponse, parse_json};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use serde::Serialize;
use serde_json::Value;

use super::repairs::{drop_second_names, repair_message};
use super::service::invoke;
use super::{CallContext, Service, ServiceRequest};

/// The events of a streaming operation. An error ends the stream.
pub type EventStream = BoxStream<'static, Result<StreamResponse, Error>>;

/// An operation's parameters, not yet read as its request.
pub enum Params {
    /// Valid JSON text, with no space before it.
    Json(Bytes),
    /// Parsed JSON.
    Value(Value),
}

impl Params {
    /// Of a repeated key the last counts, and of a field's two names the JSON one.
    pub(super) fn decode<T: Model>(self, version: &str) -> Result<T, Error> {
        let mut json = match self {
            Self::Json(text) => match T::from_json(&text) {
                Ok(request) => return Ok(request),
                Err(_) => parse_json(text)?,
            },
            Self::Value(json) => json,
        };
        if !json.is_object() {
            return Err(Error::new(ErrorKind::InvalidParams, PARAMS_NOT_OBJECT));
        }
        drop_second_names(&mut json);
        if let Some(message) = json.get_mut("message") {
            repair_message(message, version);
        }
        Ok(T::from_value(json)?)
    }
}

/// A result of any type.
pub trait Answer: Any + Send {
    /// Appends its JSON text.
    fn write_json(&self, out: &mut Vec<u8>) -> serde_json::Result<()>;
    /// Its JSON.
    fn to_tree(&self) -> serde_json::Result<Value>;
}

impl dyn Answer {
    /// The result as its own type, such as `Task`.
    pub fn downcast_mut<T: Any>(&mut self) -> Option<&mut T> {
        (self as &mut dyn Any).downcast_mut()
    }

    /// Like `write_json`, but a text becomes `out`'s buffer if it is large or `out` has none yet.
    pub(super) fn move_json(mut self: Box<Self>, out: &mut Vec<u8>) -> serde_json::Result<()> {
        match self.downcast_mut() {
            Some(Encoded(text)) if out.capacity() == 0 || text.len() as u64 > SMALL_BYTES => {
                let before = replace(out, take(text).into_bytes());
                out.splice(..0, before);
                Ok(())
            }
            _ => self.write_json(out),
        }
    }
}

impl<T: Serialize + Any + Send> Answer for T {
    fn write_json(&self, out: &mut Vec<u8>) -> serde_json::Result<()> {
        serde_json::to_writer(out, self)
    }

    fn to_tree(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

/// A result that is already JSON text, on one line.
pub(crate) struct Encoded(pub String);

impl Answer for Encoded {
    fn write_json(&self, out: &mut Vec<u8>) -> serde_json::Result<()> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(())
    }

    fn to_tree(&self) -> serde_json::Result<Value> {
        parse_json(self.0.as_bytes()).map_err(serde::de::Error::custom)
    }
}

/// The events of a stream, of any type.
pub type Answers = BoxStream<'static, Result<Box<dyn Answer>, Error>>;

/// What a service answered.
pub enum Reply {
    /// One result.
    Unary(Box<dyn Answer>),
    /// Events.
    Stream(Answers),
}

impl Reply {
    /// The reply of a unary operation.
    pub fn unary(result: impl Answer) -> Result<Self, Error> {
        Ok(Self::Unary(Box::new(result)))
    }

    /// The reply of a streaming operation.
    pub fn stream(events: EventStream) -> Result<Self, Error> {
        Self::events(events)
    }

    pub(crate) fn events<T: Answer>(
        events: impl Stream<Item = Result<T, Error>> + Send + 'static,
    ) -> Result<Self, Error> {
        let boxed = events.map(|event| Ok(Box::new(event?) as Box<dyn Answer>));
        Ok(Self::Stream(boxed.boxed()))
    }
}

pub type Replying<'a> = BoxFuture<'a, Result<Reply, Error>>;

/// A [`Service`] behind a pointer, so that the server is compiled once and has no type parameter.
pub(crate) trait DynService: Send + Sync {
    fn invoke<'a>(
        &'a self,
        request: ServiceRequest,
        call: &'a CallContext,
        typed: bool,
    ) -> Replying<'a>;
    fn start(&self) -> BoxFuture<'_, Result<(), Error>>;
    fn drain(&self) -> BoxFuture<'_, ()>;
    fn healthy(&self) -> BoxFuture<'_, bool>;
    fn busy(&self) -> bool;
}

impl<S: Service> DynService for S {
    fn invoke<'a>(
        &'a self,
        request: ServiceRequest,
        call: &'a CallContext,
        typed: bool,
    ) -> Replying<'a> {
        match typed {
            true => Box::pin(invoke(self, request, call)),
            false => self.answer_untyped(request, call),
        }
    }

    fn start(&self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(Service::start(self))
    }

    fn drain(&self) -> BoxFuture<'_, ()> {
        Box::pin(Service::drain(self))
    }

    fn healthy(&self) -> BoxFuture<'_, bool> {
        Box::pin(Service::healthy(self))
    }

    fn busy(&self) -> bool {
        Service::busy(self)
    }
}
