//! Ids, owners and resend keys. Replicas in every language must derive the same ones.

use std::fmt;
use std::time::{Duration, SystemTime};

use a2a_types::tables::engine as table;
use a2a_types::{Error, Message};
use aws_lc_rs::digest::{SHA256, digest};
use serde::{Serialize, Serializer};
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use super::canonical::canonical;
use super::failure::invalid;

/// The first half of a value's SHA-256. Stores hold it in hex.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(pub u128);

impl Digest {
    fn of(value: &impl Serialize) -> Self {
        let mut half = [0; 16];
        half.copy_from_slice(&digest(&SHA256, &canonical(value)).as_ref()[..16]);
        Self(u128::from_be_bytes(half))
    }

    fn hex<T>(self, with: impl FnOnce(&str) -> T) -> T {
        let digits = Uuid::from_u128(self.0).simple();
        with(digits.encode_lower(&mut Uuid::encode_buffer()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hex(|text| f.write_str(text))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hex(|text| serializer.serialize_str(text))
    }
}

/// Microseconds since 1970.
pub fn now() -> u64 {
    microseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub fn microseconds(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

/// When a time limit ends. Zero is no limit.
pub fn deadline_after(start: u64, limit: Duration) -> Option<u64> {
    (!limit.is_zero()).then(|| start.saturating_add(microseconds(limit)).min((1 << 53) - 1))
}

/// An id that nobody can guess.
pub fn new_id<T: for<'a> From<&'a str>>() -> T {
    let id = Uuid::new_v4();
    T::from(id.hyphenated().encode_lower(&mut Uuid::encode_buffer()))
}

/// A UUID in its usual form.
pub fn parse_uuid(text: &str) -> Option<Uuid> {
    (Uuid::try_parse(text).ok()).filter(|_| text.len() == Hyphenated::LENGTH)
}

/// Whether every store can hold and index an id that a caller chose.
pub fn is_storable(id: &str) -> bool {
    id.chars().nth(table::MAX_ID_LENGTH as usize).is_none() && !id.contains('\0')
}

/// Refuses an id that some store could not hold.
pub fn require_storable(field: &str, id: Option<&str>) -> Result<(), Error> {
    if id.is_none_or(is_storable) {
        return Ok(());
    }
    Err(invalid(field, table::unstorable_id(table::MAX_ID_LENGTH)))
}

/// Whether no stranger would choose an id. Anonymous callers share an owner, so it matters.
pub fn is_unique(id: &str) -> bool {
    parse_uuid(id).is_some_and(|id| !id.is_nil())
}

/// Stands for one caller, or for all anonymous ones, of one tenant of one agent.
pub fn owner_key(agent: &str, tenant: Option<&str>, caller: Option<&str>) -> Digest {
    Digest::of(&(agent, tenant.unwrap_or_default(), caller))
}

/// A context id that no other owner has. Anonymous callers with no tenant keep their own.
pub fn scoped_context_id(owner: Digest, context_id: &str, is_shared: bool) -> String {
    // Unless it looks scoped, or they could pose as another owner.
    if is_shared && !context_id.to_lowercase().starts_with(table::SCOPED_PREFIX) {
        return context_id.to_owned();
    }
    let digest = Digest::of(&(owner, context_id));
    format!("{}{digest}", table::SCOPED_PREFIX)
}

/// What a message has in common with its resends, or `None` if they cannot be known.
pub fn resend_key(owner: Digest, message: &Message, is_anonymous: bool) -> Option<Digest> {
    (!is_anonymous || is_unique(&message.message_id)).then(|| Digest::of(&(owner, message)))
}
