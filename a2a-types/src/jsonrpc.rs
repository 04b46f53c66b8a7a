//! The JSON-RPC 2.0 envelope.
//!
//! Both halves are generic over what they carry, so a message is parsed and written in one pass,
//! or left as a `&RawValue` until the method is known.
//!
//! ```
//! use a2a_types::jsonrpc::{Request, Response};
//! use a2a_types::{ErrorKind, GetTaskRequest, Task};
//!
//! let request = serde_json::to_string(&Request::new(1, "GetTask", GetTaskRequest::new("t")))?;
//! assert_eq!(request, r#"{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"t"}}"#);
//!
//! let answer = r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Gone"}}"#;
//! let response: Response<Task> = serde_json::from_str(answer)?;
//! assert_eq!(response.result.unwrap_err().kind, ErrorKind::TaskNotFound);
//! # Ok::<(), serde_json::Error>(())
//! ```

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Number, Value};

use crate::Error;
use crate::wire::read;

/// What ties a response to its request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Id {
    /// In a response, says that the request's id could not be read.
    #[default]
    Null,
    /// A number.
    Number(Number),
    /// A string.
    String(String),
}

/// A call of a method.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request<P = Value> {
    /// The id to answer with. A notification has none.
    pub id: Option<Id>,
    /// The operation's name.
    pub method: String,
    /// The operation's request.
    pub params: Option<P>,
}

/// The answer to a [`Request`], or one event of its stream.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Response<R = Value> {
    /// The request's id.
    pub id: Id,
    /// The `result` or the `error` member.
    pub result: Result<R, Error>,
}

impl<P> Request<P> {
    /// A call that expects an answer.
    pub fn new(id: impl Into<Id>, method: impl Into<String>, params: P) -> Self {
        Self {
            id: Some(id.into()),
            method: method.into(),
            params: Some(params),
        }
    }
}

impl From<i64> for Id {
    fn from(id: i64) -> Self {
        Self::Number(id.into())
    }
}

impl From<&str> for Id {
    fn from(id: &str) -> Self {
        Self::String(id.into())
    }
}

impl From<String> for Id {
    fn from(id: String) -> Self {
        Self::String(id)
    }
}

// A derived reader would make and drop an error for each variant that it tries.
impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match read::deserialize(deserializer)? {
            Value::Null => Ok(Self::Null),
            Value::Number(number) => Ok(Self::Number(number)),
            Value::String(text) => Ok(Self::String(text)),
            _ => Err(de::Error::custom(
                "an id must be a string, a number or null",
            )),
        }
    }
}

/// The value of the `jsonrpc` member.
pub const VERSION: &str = "2.0";

impl<P: Serialize> Serialize for Request<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let members = 2 + usize::from(self.id.is_some()) + usize::from(self.params.is_some());
        let mut object = serializer.serialize_struct("Request", members)?;
        object.serialize_field("jsonrpc", VERSION)?;
        if let Some(id) = &self.id {
            object.serialize_field("id", id)?;
        }
        object.serialize_field("method", &self.method)?;
        if let Some(params) = &self.params {
            object.serialize_field("params", params)?;
        }
        object.end()
    }
}

impl<R: Serialize> Serialize for Response<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Response", 3)?;
        object.serialize_field("jsonrpc", VERSION)?;
        object.serialize_field("id", &self.id)?;
        match &self.result {
            Ok(result) => object.serialize_field("result", result)?,
            Err(error) => object.serialize_field("error", &error.to_jsonrpc())?,
        }
        object.end()
    }
}

impl<'de, P: Deserialize<'de>> Deserialize<'de> for Request<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Members<P> {
            #[serde(rename = "jsonrpc", deserialize_with = "version")]
            _version: (),
            #[serde(default, deserialize_with = "present")]
            id: Option<Id>,
            method: String,
            params: Option<P>,
        }

        let Members {
            id, method, params, ..
        } = deserializer.deserialize_map(ObjectOnly(PhantomData))?;
        Ok(Self { id, method, params })
    }
}

impl<'de, R: Deserialize<'de>> Deserialize<'de> for Response<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(bound = "R: Deserialize<'de>")]
        struct Members<R> {
            #[serde(rename = "jsonrpc", deserialize_with = "version")]
            _version: (),
            #[serde(default)]
            id: Id,
            #[serde(default, deserialize_with = "present")]
            result: Option<Option<R>>,
            #[serde(default, deserialize_with = "read::deserialize")]
            error: Value,
        }

        let Members {
            id, result, error, ..
        } = deserializer.deserialize_map(ObjectOnly(PhantomData))?;
        let result = match (result, error.is_null()) {
            (Some(Some(result)), true) => Ok(result),
            // Some peers answer `null` when there is nothing to return.
            (Some(None), true) => {
                let empty = Value::Object(serde_json::Map::new());
                Ok(R::deserialize(empty)
                    .map_err(|_| de::Error::custom("result must not be null"))?)
            }
            (None | Some(None), false) => Err(Error::from_jsonrpc(&error)),
            _ => {
                return Err(de::Error::custom(
                    "a response needs exactly one of result and error",
                ));
            }
        };
        Ok(Self { id, result })
    }
}

fn version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    #[derive(Deserialize)]
    #[serde(variant_identifier, expecting = "jsonrpc \"2.0\"")]
    enum Version {
        #[serde(rename = "2.0")]
        Two,
    }

    Version::deserialize(deserializer).map(|Version::Two| ())
}

/// Tells a member that is `null` from one that is absent.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Keeps a derived struct from being read from an array.
struct ObjectOnly<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectOnly<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON-RPC object")
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(object))
    }
}
