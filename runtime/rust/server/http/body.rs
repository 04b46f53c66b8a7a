//! Reads a request's body, and checks what it must be before it is parsed.

use std::fmt::Display;
use std::pin::pin;
use std::time::Duration;

use a2a_types::tables::server as table;
use a2a_types::{Error, ErrorKind, Limits};
use axum::body::{Body, HttpBody};
use bytes::{Buf, Bytes};
use http::Method;
use http_body_util::BodyExt;
use memchr::memchr2;
use tokio::time::timeout;

use super::exchange::Head;
use crate::core::errors::invalid_request;
use crate::server::Hold;
use crate::server::memory::reserve_request;
use crate::server::upload::{Upload, in_time};

const BOM: &[u8] = "\u{feff}".as_bytes();
const SAFE_DIGITS: usize = 308;

/// Reads a POST's body, which is empty or declared as JSON, and within the limits.
pub(super) async fn read_json(
    head: &Head,
    body: &mut Body,
    hold: &mut Hold,
    limits: &Limits,
) -> Result<Bytes, Error> {
    if head.method != Method::POST {
        return Ok(Bytes::new());
    }
    let (size, bytes) = (body.size_hint().exact(), Vec::new());
    let pieces = BodyExt::into_data_stream(&mut *body);
    let reading = Upload { pieces, bytes }.finish(size, hold, limits);
    let mut json = Bytes::from(in_time(limits, pin!(reading)).await?);
    *body = Body::empty();
    let declared = head.metadata.header("content-type").unwrap_or_default();
    let essence = declared.split(';').next().unwrap_or_default().trim();
    let is_json = (table::JSON_MEDIA_TYPES.iter()).any(|it| essence.eq_ignore_ascii_case(it));
    // Any web page can post a form or plain text to any address, but not JSON.
    if !is_json && (!json.is_empty() || head.metadata.headers.contains_key("origin")) {
        let kind = ErrorKind::ContentTypeNotSupported;
        return Err(Error::new(kind, table::WRONG_MEDIA_TYPE));
    }
    let values = count_values(&json, limits)?;
    reserve_request(hold, json.len() as u64, values, limits)?;
    if json.starts_with(BOM) && json.len() > BOM.len() {
        json.advance(BOM.len());
    }
    Ok(json)
}

/// Lets a refused caller finish sending. Closing on it would lose the refusal to a TCP reset.
pub(super) fn discard(mut body: Body) {
    if !body.is_end_stream() {
        let read_all = async move { while let Some(Ok(_)) = body.frame().await {} };
        let patience = Duration::from_secs(table::DISCARD_SECONDS);
        tokio::spawn(timeout(patience, read_all));
    }
}

pub(super) fn text_of(body: &[u8]) -> Result<&str, Error> {
    simdutf8::compat::from_utf8(body).map_err(not_json)
}

pub(super) fn not_json(cause: impl Display) -> Error {
    Error::new(ErrorKind::JsonParse, table::not_json(cause))
}

/// Counts up to the limit. Refuses deep nesting, and what serde lets pass in a field that it skips.
fn count_values(mut json: &[u8], limits: &Limits) -> Result<u64, Error> {
    let (mut depth, mut values) = (0_u64, 0);
    while let [first, rest @ ..] = json
        && values <= limits.max_values
    {
        values += match first {
            b',' | b'[' => 1,
            b'{' => table::VALUES_PER_OBJECT,
            _ => 0,
        };
        json = match first {
            b'"' => after_string(rest)?,
            b'0'..=b'9' => after_number(json)?,
            b'[' | b'{' if depth == limits.max_depth => {
                return Err(invalid_request(table::too_deep(depth)));
            }
            _ => rest,
        };
        depth += u64::from(matches!(first, b'[' | b'{'));
        depth = depth.saturating_sub(matches!(first, b']' | b'}').into());
    }
    Ok(values)
}

fn after_number(json: &[u8]) -> Result<&[u8], Error> {
    let is_part = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
    let (number, rest) = json.split_at(json.iter().take_while(is_part).count());
    let may_overflow = number.len() > SAFE_DIGITS || memchr2(b'e', b'E', number).is_some();
    if may_overflow && text_of(number)?.parse() == Ok(f64::INFINITY) {
        return Err(not_json(table::NUMBER_OUT_OF_RANGE));
    }
    Ok(rest)
}

fn after_string(mut json: &[u8]) -> Result<&[u8], Error> {
    // The digit after `\ud` tells a surrogate's first half (8 to b) from its second (c to f).
    let half = |text: &[u8]| match text {
        [b'\\', b'u', b'd' | b'D', digit, _, _, ..] => Some(char::from(*digit).to_digit(16)? / 4),
        _ => None,
    };
    while let Some(at) = memchr2(b'"', b'\\', json) {
        json = match half(&json[at..]) {
            _ if json[at] == b'"' => return Ok(&json[at + 1..]),
            Some(2) if half(&json[at + 6..]) == Some(3) => &json[at + 12..],
            Some(2 | 3) => return Err(not_json(table::LONE_SURROGATE)),
            _ => json.get(at + 2..).unwrap_or_default(),
        };
    }
    Ok(&[])
}
