//! Between ProtoJSON text and protobuf's bytes.
//!
//! The runtime holds its tasks as JSON, so no message is built in between.

mod reader;
mod writer;

use std::sync::LazyLock;

use a2a_types::tables::grpc as table;
use a2a_types::{Empty, Limits, Model};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Buf, BufMut, Bytes};
use prost_reflect::{DescriptorPool, MessageDescriptor};
use serde_json::Value;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

pub use reader::{Reader, Unreadable};
pub use writer::write;

pub const STRUCT: &str = "google.protobuf.Struct";
const VALUE: &str = "google.protobuf.Value";
const LIST: &str = "google.protobuf.ListValue";
const NULL: &str = "google.protobuf.NullValue";
const TIMESTAMP: &str = "google.protobuf.Timestamp";
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

// The wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

pub static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let set = BASE64_STANDARD
        .decode(super::descriptors::base64())
        .unwrap_or_default();
    DescriptorPool::decode(&*set).expect("the generator wrote them")
});

/// The full name of the message that the model calls `name`.
pub fn message_name(name: &str) -> String {
    let package = if name == Empty::NAME {
        "google.protobuf"
    } else {
        table::PACKAGE
    };
    format!("{package}.{name}")
}

/// The message as JSON text.
pub fn decode(name: &str, data: &[u8]) -> Result<Vec<u8>, String> {
    let limits = Limits {
        max_body_bytes: u64::MAX,
        max_depth: u64::MAX,
        max_values: u64::MAX,
        ..Limits::default()
    };
    let json = Reader::read(name, data, &limits).map(|it| it.json);
    json.map_err(|_| table::unreadable(name))
}

/// The message as JSON.
pub fn decode_value(name: &str, data: &[u8]) -> Result<Value, String> {
    serde_json::from_slice(&decode(name, data)?).map_err(|_| table::unreadable(name))
}

/// The bytes of a message. Fails for a value that would not cross exactly.
pub fn encode(name: &str, json: &impl serde::Serialize) -> Result<Bytes, String> {
    let json = serde_json::to_vec(json).map_err(|it| it.to_string())?;
    write(name, &json, Vec::new()).map(Bytes::from)
}

fn descriptor(name: &str) -> MessageDescriptor {
    (POOL.get_message_by_name(name)).expect("the descriptors have every message that is used")
}

/// Has tonic carry messages as their bytes.
#[derive(Clone, Copy)]
pub struct BytesCodec;

impl Codec for BytesCodec {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for BytesCodec {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for BytesCodec {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
