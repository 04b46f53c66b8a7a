//! Reads and writes gRPC's framed messages within the limits, and on the memory budget.
//!
//! Tonic's own framing gathers a message before its size can be seen, and copies each answer.

use std::time::Duration;

use a2a_types::tables::{grpc as table, server as server_table};
use a2a_types::{Error, ErrorKind, Limits};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::time::timeout;
use tonic::body::Body;

use crate::core::protobuf::{Reader, Unreadable, write};
use crate::server::Hold;
use crate::server::memory::{check_announced, no_room, read_step, reserve_answer, reserve_request};
use crate::server::pipeline::{Answer, internal};

/// Whether the message is compressed, and its length.
const PREFIX_BYTES: usize = 5;
/// Enough for most answers, so that the buffer need not grow.
const ANSWER_BYTES: usize = 1000;

/// The request's one message, as JSON text.
pub async fn read_request(
    name: &str,
    mut body: Body,
    hold: &mut Hold,
    limits: &Limits,
) -> Result<Bytes, Error> {
    let invalid = |fault| Error::new(ErrorKind::InvalidRequest, fault);
    let too_large = |fault| Error::new(ErrorKind::PayloadTooLarge, fault);
    let seconds = limits.request_timeout_seconds;
    let receiving = timeout(
        Duration::from_secs(seconds),
        receive(&mut body, hold, limits),
    );
    let frame = (receiving.await).map_err(|_| invalid(server_table::body_too_late(seconds)))??;
    let read = match frame[0] {
        0 => Reader::read(name, &frame[PREFIX_BYTES..], limits),
        _ => Err(Unreadable::Malformed),
    };
    let read = read.map_err(|cause| match cause {
        Unreadable::Malformed => invalid(table::unreadable(name)),
        Unreadable::TooDeep => invalid(server_table::too_deep(limits.max_depth)),
        Unreadable::TooLarge => too_large(server_table::body_too_large(limits.max_body_bytes)),
        Unreadable::TooManyValues => too_large(server_table::too_many_values(limits.max_values)),
    })?;
    reserve_request(hold, read.size, read.values(), limits)?;
    Ok(read.json.into())
}

/// An answer as a framed message, which keeps its share of the budget until it has been sent.
pub fn frame_answer(
    name: &str,
    answer: Box<dyn Answer>,
    mut hold: Hold,
    repeatable: bool,
) -> Result<Bytes, Error> {
    let mut json = Vec::with_capacity(ANSWER_BYTES);
    answer.write_json(&mut json).map_err(internal)?;
    drop(answer);
    let frame = write(name, &json, vec![0; PREFIX_BYTES]);
    let mut frame = frame.map_err(|fault| Error::new(ErrorKind::Internal, fault))?;
    let size = u32::try_from(frame.len() - PREFIX_BYTES).map_err(internal)?;
    frame[1..PREFIX_BYTES].copy_from_slice(&size.to_be_bytes());
    reserve_answer(&mut hold, frame.len(), repeatable)?;
    Ok(Bytes::from_owner(Held { frame, _hold: hold }))
}

struct Held {
    frame: Vec<u8>,
    _hold: Hold,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.frame
    }
}

/// The first message of a body, with its prefix.
async fn receive(body: &mut Body, hold: &mut Hold, limits: &Limits) -> Result<Vec<u8>, Error> {
    let mut frame = Vec::new();
    read_up_to(body, &mut frame, PREFIX_BYTES).await?;
    let size = u32::from_be_bytes([frame[1], frame[2], frame[3], frame[4]]);
    check_announced(hold, size.into(), limits)?;
    let end = PREFIX_BYTES + size as usize;
    while frame.len() < end {
        reserve_request(hold, (frame.len() - PREFIX_BYTES) as u64, 0, limits)?;
        let goal = end.min(frame.len() + read_step(hold) as usize);
        let reading = hold.watch(limits.stall_seconds, read_up_to(body, &mut frame, goal));
        reading.await.ok_or_else(no_room)??;
    }
    frame.truncate(end);
    Ok(frame)
}

async fn read_up_to(body: &mut Body, bytes: &mut Vec<u8>, goal: usize) -> Result<(), Error> {
    while bytes.len() < goal {
        let Some(Ok(piece)) = body.frame().await else {
            return Err(Error::new(
                ErrorKind::InvalidRequest,
                server_table::BODY_CUT_SHORT,
            ));
        };
        bytes.extend_from_slice(piece.data_ref().map_or(&[], |it| it));
    }
    Ok(())
}
