//! Between ProtoJSON text and protobuf's bytes.
//!
//! The runtime holds its tasks as JSON, so no message is built in between.

mod reader;
mod types;
mod writer;

use a2a_types::Limits;
use bytes::{Buf, BufMut, Bytes};
use serde_json::Value;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

pub use reader::{Reader, Unreadable};
pub use types::{MessageType, POOL};
pub use writer::write;

pub const STRUCT: &str = "google.protobuf.Struct";
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

// The wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

/// The message as JSON text.
pub fn decode(name: &str, data: &[u8]) -> Result<Vec<u8>, String> {
    let limits = Limits {
        max_body_bytes: u64::MAX,
        max_depth: u64::MAX,
        max_values: u64::MAX,
        ..Limits::default()
    };
    let message = MessageType::named(name);
    let read = Reader::read(message, data, &limits);
    read.map(|it| it.json).map_err(|_| message.fault())
}

/// The message as JSON.
pub fn decode_value(name: &str, data: &[u8]) -> Result<Value, String> {
    serde_json::from_slice(&decode(name, data)?).map_err(|_| MessageType::named(name).fault())
}

/// The bytes of a message. Fails for a value that would not cross exactly.
pub fn encode(name: &str, json: &impl serde::Serialize) -> Result<Bytes, String> {
    let json = serde_json::to_vec(json).map_err(|it| it.to_string())?;
    write(
        MessageType::named(name),
        &json,
        Vec::with_capacity(json.len()),
    )
    .map(Bytes::from)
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
