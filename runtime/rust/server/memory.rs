//! What a call may keep in memory, whichever binding carries it.

use std::time::Duration;

use a2a_types::tables::server::{self as table, NO_ROOM_FOR_ANSWER};
use a2a_types::{Error, ErrorKind, Limits, SendMessageRequest, Violation};

use super::{Budget, CallContext, Hold};
use crate::core::errors::refusal;

/// A share for what an open call or its turn keeps beside the body, or the call's refusal.
pub fn reserve_call(call: &CallContext) -> Result<Hold, Error> {
    let mut hold = call.budget().hold();
    let fits = hold.occupy(call.weight());
    fits.then_some(hold).ok_or_else(no_room)
}

/// Refuses a request of `size` bytes before it is read.
pub fn check_announced(hold: &Hold, size: u64, limits: &Limits) -> Result<(), Error> {
    if size > limits.max_body_bytes {
        let message = table::body_too_large(limits.max_body_bytes);
        return Err(Error::new(ErrorKind::PayloadTooLarge, message));
    }
    hold.fits(size).then_some(()).ok_or_else(no_room)
}

/// Puts what has arrived of a request on the budget, or refuses the request.
pub fn reserve_request(
    hold: &mut Hold,
    size: u64,
    values: u64,
    limits: &Limits,
) -> Result<(), Error> {
    if values > limits.max_values {
        let message = table::too_many_values(limits.max_values);
        return Err(Error::new(ErrorKind::PayloadTooLarge, message));
    }
    check_announced(hold, size, limits)?;
    let fits = hold.resize(size + values * table::VALUE_BYTES);
    fits.then_some(()).ok_or_else(no_room)
}

/// Puts an answer on the budget, in the place of its request.
pub fn reserve_answer(hold: &mut Hold, size: usize, repeatable: bool) -> Result<(), Error> {
    let share = size as u64 / table::ANSWER_DIVISOR;
    match hold.resize(share) {
        true => Ok(()),
        // One write's worth is never refused. It counts, and so keeps new calls out.
        false if size as u64 <= table::PIECE_BYTES => {
            hold.force(share);
            Ok(())
        }
        // Retry-After promises that the call has had no effect.
        false if repeatable => Err(refusal(NO_ROOM_FOR_ANSWER)),
        false => Err(Error::new(ErrorKind::Unavailable, NO_ROOM_FOR_ANSWER)),
    }
}

/// How long a caller may read nothing before it loses its answer or its stream.
pub fn unread_timeout(limits: &Limits, is_stream: bool) -> Duration {
    Duration::from_secs(match is_stream {
        true => (limits.keep_alive_seconds.max(1)).saturating_mul(table::STALL_PERIODS),
        false => limits.request_timeout_seconds,
    })
}

/// A share for reading `size` stored bytes, taken before they are in memory.
pub fn reserve_load(budget: &Budget, size: u64) -> Result<Hold, Error> {
    let mut hold = budget.hold();
    reserve_answer(&mut hold, (size * table::ANSWER_DIVISOR) as usize, true)?;
    Ok(hold)
}

/// The refusal of a request that does not fit the budget now.
pub fn no_room() -> Error {
    refusal(table::NO_ROOM_FOR_REQUEST)
}

/// Refuses a request with too many parts.
pub fn check_lists(request: &SendMessageRequest, limits: &Limits) -> Result<(), Error> {
    let (message, configuration) = (&request.message, request.configuration.as_ref());
    let lengths = [
        message.parts.len(),
        message.extensions.len(),
        message.reference_task_ids.len(),
        configuration.map_or(0, |it| it.accepted_output_modes.len()),
    ];
    let mut lists = table::BOUNDED_LISTS.iter().zip(lengths);
    match lists.find(|(_, length)| *length as u64 > limits.max_parts) {
        Some((path, _)) => {
            Err(Violation::new(*path, table::too_many_entries(limits.max_parts)).into())
        }
        None => Ok(()),
    }
}
