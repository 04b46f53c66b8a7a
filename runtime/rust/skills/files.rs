//! The files that travel beside a skill's payloads.

use a2a_types::tables::skills::unfit_file;
use a2a_types::{Error, ErrorKind, Part};

use super::media_types::essence;

/// Whether the part holds a file's bytes or its URL.
pub(super) fn is_file(part: &&Part) -> bool {
    part.as_raw().is_some() || part.as_url().is_some()
}

/// Refuses a file that has none of a skill's media types, if the skill lists any.
pub fn check_files(parts: &[Part], media_types: &[&str]) -> Result<(), Error> {
    let is_allowed = |file: &Part| {
        let given = essence(file.media_type.as_deref().unwrap_or_default());
        let family = format!("{}/*", given.split('/').next().unwrap_or_default());
        let ranges = [given, &family, "*/*"];
        let covers = |allowed| ranges.iter().any(|it| it.eq_ignore_ascii_case(allowed));
        media_types.iter().map(|it| essence(it)).any(covers)
    };
    if media_types.is_empty() || parts.iter().filter(is_file).all(is_allowed) {
        return Ok(());
    }
    let message = unfit_file(media_types.join(", "));
    Err(Error::new(ErrorKind::ContentTypeNotSupported, message))
}
