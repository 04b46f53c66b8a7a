//! Points in time, with the range and the text form of protobuf's `Timestamp`.

use std::fmt;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// An instant in the years 0001 to 9999, exact to the nanosecond. The default is the Unix epoch.
///
/// ```
/// let time: a2a_types::Timestamp = "2026-07-02T18:30:00.25+08:00".parse()?;
/// assert_eq!(time.to_string(), "2026-07-02T10:30:00.250Z");
/// # Ok::<(), a2a_types::InvalidTimestamp>(())
/// ```
// Held as a date and time in UTC, because `jiff::Timestamp` ends a day before protobuf's does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(DateTime);

/// Text that is not an RFC 3339 timestamp, or an instant outside the years 0001 to 9999.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidTimestamp;

impl Timestamp {
    /// The current time, to the millisecond: the precision that the specification recommends.
    ///
    /// # Panics
    ///
    /// If the system clock is outside the years 0001 to 9999.
    pub fn now() -> Self {
        Self::from_unix_millis(jiff::Timestamp::now().as_millisecond())
            .expect("the system clock is in range")
    }

    /// The instant that many milliseconds after the Unix epoch.
    pub fn from_unix_millis(millis: i64) -> Result<Self, InvalidTimestamp> {
        Self::after(EPOCH, SignedDuration::from_millis(millis))
    }

    /// The instant that many microseconds after the Unix epoch.
    pub fn from_unix_micros(micros: i64) -> Result<Self, InvalidTimestamp> {
        Self::after(EPOCH, SignedDuration::from_micros(micros))
    }

    /// Milliseconds since the Unix epoch, rounded down.
    pub fn unix_millis(self) -> i64 {
        self.unix_micros().div_euclid(1000)
    }

    /// Microseconds since the Unix epoch, rounded down.
    pub fn unix_micros(self) -> i64 {
        // Ten thousand years are under 2^59 microseconds.
        self.unix_nanos().div_euclid(1000) as i64
    }

    /// Nanoseconds since the Unix epoch.
    pub fn unix_nanos(self) -> i128 {
        self.0.duration_since(EPOCH).as_nanos()
    }

    fn after(start: DateTime, elapsed: SignedDuration) -> Result<Self, InvalidTimestamp> {
        let time = start.checked_add(elapsed).ok();
        time.filter(|time| time.year() >= 1)
            .map(Self)
            .ok_or(InvalidTimestamp)
    }
}

impl Default for Timestamp {
    fn default() -> Self {
        Self(EPOCH)
    }
}

impl FromStr for Timestamp {
    type Err = InvalidTimestamp;

    fn from_str(text: &str) -> Result<Self, InvalidTimestamp> {
        let (local, offset) = split_rfc3339(text.as_bytes()).ok_or(InvalidTimestamp)?;
        Self::after(local, -offset)
    }
}

/// jiff's own parser also takes ISO 8601 and RFC 9557 forms, and changes a leap second.
fn split_rfc3339(text: &[u8]) -> Option<(DateTime, SignedDuration)> {
    let (text, offset_minutes) = match text {
        [text @ .., b'Z'] => (text, 0),
        [text @ .., sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
            let hours = digits::<i64>(&[*h1, *h2]).filter(|hours| *hours < 24)?;
            let minutes = digits::<i64>(&[*m1, *m2]).filter(|minutes| *minutes < 60)?;
            (
                text,
                (hours * 60 + minutes) * if *sign == b'-' { -1 } else { 1 },
            )
        }
        _ => return None,
    };
    let (fixed, fraction) = text.split_first_chunk::<19>()?;
    if [fixed[4], fixed[7], fixed[10], fixed[13], fixed[16]] != *b"--T::" {
        return None;
    }
    let nanos = match fraction {
        [] => 0,
        [b'.', fraction @ ..] if (1..=9).contains(&fraction.len()) => {
            digits::<i32>(fraction)? * 10_i32.pow(9 - fraction.len() as u32)
        }
        _ => return None,
    };
    let year = digits(&fixed[..4]).filter(|year| *year >= 1)?;
    let pair = |start: usize| digits(&fixed[start..start + 2]);
    let local = DateTime::new(
        year,
        pair(5)?,
        pair(8)?,
        pair(11)?,
        pair(14)?,
        pair(17)?,
        nanos,
    );
    Some((local.ok()?, SignedDuration::from_mins(offset_minutes)))
}

/// The value of at most nine decimal digits.
fn digits<T: TryFrom<u32>>(text: &[u8]) -> Option<T> {
    let push = |value: u32, byte: &u8| Some(value * 10 + char::from(*byte).to_digit(10)?);
    text.iter().try_fold(0, push)?.try_into().ok()
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = match self.0.subsec_nanosecond() {
            0 => 0,
            nanos if nanos % 1_000_000 == 0 => 3,
            nanos if nanos % 1000 == 0 => 6,
            _ => 9,
        };
        write!(f, "{:.precision$}Z", self.0)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TryFrom<SystemTime> for Timestamp {
    type Error = InvalidTimestamp;

    fn try_from(time: SystemTime) -> Result<Self, InvalidTimestamp> {
        let elapsed =
            SignedDuration::system_until(UNIX_EPOCH, time).map_err(|_| InvalidTimestamp)?;
        Self::after(EPOCH, elapsed)
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> Self {
        let elapsed = time.0.duration_since(EPOCH);
        if elapsed.is_negative() {
            UNIX_EPOCH - elapsed.unsigned_abs()
        } else {
            UNIX_EPOCH + elapsed.unsigned_abs()
        }
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::wire::read::deserialize(deserializer)
    }
}

named_schema!(Timestamp, <Timestamp as crate::wire::Wire>::schema);

impl fmt::Display for InvalidTimestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected an RFC 3339 timestamp in the years 0001 to 9999")
    }
}

impl std::error::Error for InvalidTimestamp {}
