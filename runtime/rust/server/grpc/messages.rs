//! Reads and writes gRPC's framed messages within the limits, and on the memory budget.
//!
//! Tonic's own framing gathers a message before its size can be seen, and copies each answer.

use std::pin::pin;

use a2a_types::tables::server as table;
use a2a_types::{Error, ErrorKind, Limits, Operation};
use bytes::Bytes;
use h2::RecvStream;

use super::exchange::pieces;
use crate::core::errors::{internal, invalid_request};
use crate::core::protobuf::{MessageType, Reader, Unreadable, write};
use crate::server::Hold;
use crate::server::memory::{no_room, reserve_answer, reserve_request};
use crate::server::pipeline::Answer;
use crate::server::upload::{Upload, cut_short, in_time};

/// Whether the message is compressed, and its length.
const PREFIX_BYTES: usize = 5;

/// The request's one message, as JSON text.
pub async fn read_request(
    operation: &Operation,
    body: RecvStream,
    hold: &mut Hold,
    limits: &Limits,
) -> Result<Bytes, Error> {
    let message = MessageType::named(operation.request);
    let too_large = |fault| Error::new(ErrorKind::PayloadTooLarge, fault);
    let read = match in_time(limits, pin!(receive(body, hold, limits))).await? {
        (0, data) => Reader::read(message, &data, limits),
        _ => Err(Unreadable::Malformed),
    };
    let read = read.map_err(|cause| match cause {
        Unreadable::Malformed => invalid_request(message.fault()),
        Unreadable::TooDeep => invalid_request(table::too_deep(limits.max_depth)),
        Unreadable::TooLarge => too_large(table::body_too_large(limits.max_body_bytes)),
        Unreadable::TooManyValues => too_large(table::too_many_values(limits.max_values)),
    })?;
    reserve_request(hold, read.size, read.values(), limits)?;
    // A file is stored as base64, and so counts for as much as it does over HTTP.
    let fits = hold.resize(hold.size().max(read.json.len() as u64));
    fits.then(|| read.json.into()).ok_or_else(no_room)
}

/// An answer as a framed message, for which `hold` is made to stand.
pub fn frame_answer(
    operation: &Operation,
    answer: Box<dyn Answer>,
    hold: &mut Hold,
) -> Result<Vec<u8>, Error> {
    let mut json = Vec::new();
    answer.move_json(&mut json).map_err(internal)?;
    let mut frame = Vec::with_capacity(PREFIX_BYTES + json.len());
    frame.resize(PREFIX_BYTES, 0);
    let frame = write(MessageType::named(operation.response), &json, frame);
    let mut frame = frame.map_err(|fault| Error::new(ErrorKind::Internal, fault))?;
    let size = u32::try_from(frame.len() - PREFIX_BYTES).map_err(internal)?;
    frame[1..PREFIX_BYTES].copy_from_slice(&size.to_be_bytes());
    let is_repeatable = operation.idempotent && !operation.streaming;
    reserve_answer(hold, frame.len(), is_repeatable)?;
    Ok(frame)
}

/// A small message, framed.
pub fn framed(message: &[u8]) -> Bytes {
    let size = (message.len() as u32).to_be_bytes();
    [&[0], &size[..], message].concat().into()
}

/// Bytes that keep a share of the budget until they have been sent.
pub fn counted(bytes: Vec<u8>, mut hold: Hold) -> Bytes {
    hold.force(bytes.len() as u64 / table::ANSWER_DIVISOR);
    Bytes::from_owner(Counted { bytes, _hold: hold })
}

struct Counted {
    bytes: Vec<u8>,
    _hold: Hold,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The first message of a body, after the flag that says whether it is compressed.
async fn receive(
    body: RecvStream,
    hold: &mut Hold,
    limits: &Limits,
) -> Result<(u8, Vec<u8>), Error> {
    let (pieces, bytes) = (pieces(body), Vec::new());
    let mut upload = Upload { pieces, bytes };
    upload.read_past(PREFIX_BYTES as u64 - 1).await?;
    let [flag, size @ ..] = *(upload.bytes.first_chunk::<PREFIX_BYTES>()).ok_or_else(cut_short)?;
    let size = u32::from_be_bytes(size) as usize;
    upload.bytes.drain(..PREFIX_BYTES);
    let mut data = upload.finish(Some(size as u64), hold, limits).await?;
    if data.len() < size {
        return Err(cut_short());
    }
    data.truncate(size);
    Ok((flag, data))
}
