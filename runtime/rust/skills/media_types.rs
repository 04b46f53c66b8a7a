//! The draft Media Type Schemas: a data part's media type names the schema that it fits.

use a2a_types::tables::skills::DATA_REQUIRED;
use a2a_types::{Error, ErrorKind, Metadata, Part, Violation};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::schema::Payload;

/// A media type, and the type of the data that parts with it hold.
#[derive(Debug)]
pub struct PartType<T> {
    /// What labels the parts.
    pub media_type: &'static str,
    payload: Payload<T>,
}

impl<T> Clone for PartType<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PartType<T> {}

impl<T: Serialize + DeserializeOwned> PartType<T> {
    /// Pairs a media type with its payload.
    pub const fn new(media_type: &'static str, payload: Payload<T>) -> Self {
        Self {
            media_type,
            payload,
        }
    }

    /// A part that holds the value, unless it breaks the contract.
    pub fn part(&self, value: &T) -> Result<Part, Violation> {
        Ok(Part::data(self.payload.dump(value)?).with_media_type(self.media_type))
    }

    /// The value as metadata, unless it breaks the contract.
    pub(super) fn metadata(&self, value: &T) -> Result<Option<Metadata>, Violation> {
        let mut json = self.payload.dump(value)?;
        Ok(json.as_object_mut().map(std::mem::take))
    }

    /// The value in a caller's part.
    pub fn read(&self, part: &Part) -> Result<T, Violation> {
        self.payload.read(data(part)?)
    }

    /// Like [`read`](Self::read), but gives every fault.
    pub(super) fn read_fully(&self, part: &Part) -> Result<T, Vec<Violation>> {
        self.read(part).map_err(|first| {
            let all = part.as_data().map(|data| self.payload.violations(data));
            all.filter(|all| !all.is_empty()).unwrap_or(vec![first])
        })
    }

    /// The value in an agent's part, less any fields added since this code was generated.
    pub fn read_result(&self, part: &Part) -> Result<T, Error> {
        let value = data(part).and_then(|data| self.payload.read_result(data));
        value.map_err(|violation| {
            let (media_type, cause) = (self.media_type, describe(&violation));
            let message = format!("The agent's {media_type} breaks the contract: {cause}");
            Error::new(ErrorKind::InvalidAgentResponse, message)
        })
    }
}

/// Whether the part has this media type, with all of its parameters.
pub fn labels(media_type: &str, part: &Part) -> bool {
    let given = part.media_type.as_deref().unwrap_or_default();
    let is_given = |(name, value): (&str, &str)| {
        parameters(given).any(|other| other.0.eq_ignore_ascii_case(name) && other.1 == value)
    };
    essence(given).eq_ignore_ascii_case(essence(media_type)) && parameters(media_type).all(is_given)
}

/// The type and subtype.
pub(super) fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub(super) fn parameters(media_type: &str) -> impl Iterator<Item = (&str, &str)> {
    media_type.split(';').skip(1).map(|parameter| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        (name.trim(), value.trim().trim_matches('"'))
    })
}

/// The refusal of a message, naming its faulty part and each fault's JSON Pointer.
pub(super) fn invalid_input(field: &str, faults: &[Violation]) -> Error {
    let mut error =
        Error::invalid_params(faults.iter().map(|it| Violation::new(field, describe(it))));
    for fault in faults.iter().skip(1) {
        error.message += &format!("; {}", describe(fault));
    }
    error
}

/// The refusal that the agent would give a part that we were about to send.
pub(super) fn unsendable(violation: Violation) -> Error {
    invalid_input("message.parts[0].data", &[violation])
}

/// A violation's JSON Pointer and cause.
pub(super) fn describe(violation: &Violation) -> String {
    match violation.pointer.as_str() {
        "" => violation.description.clone(),
        pointer => format!("{pointer}: {}", violation.description),
    }
}

fn data(part: &Part) -> Result<&Value, Violation> {
    part.as_data()
        .ok_or_else(|| Violation::new("", DATA_REQUIRED))
}
