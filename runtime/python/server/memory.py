"""What a call may keep in memory, whichever binding carries it."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_snake

from ..core.budget import Budget, Hold
from ..core.call import CallContext
from ..core.wire import FieldViolation
from ..errors import PayloadTooLargeError, UnavailableError, invalid_params
from ..limits import Limits
from ..tables import server as table

_WIDE = re.compile(r"[^\x00-\xff]")
# For each parent, the path of a bounded list under both of its names.
_LISTS: dict[str, dict[str, str]] = {}
for _path in table.BOUNDED_LISTS:
    _parent, _name = _path.split(".")
    _LISTS.setdefault(_parent, {}).update({_name: _path, to_snake(_name): _path})


def reserve_call(call: CallContext) -> Hold:
    """A share for what an open call or its turn keeps beside the body, or the call's refusal."""
    hold = Hold(call.budget)
    # A call may stay long, so it leaves half a reserve for the events of open streams.
    if not hold.resize(call.weight, spare=call.budget.limit // table.RESERVE_DIVISOR // 2):
        raise no_room()
    return hold


def reserve_request(hold: Hold, size: int, values: int, limits: Limits) -> None:
    """Puts what has arrived of a request on the budget, or refuses the request."""
    if values > limits.max_values:
        raise PayloadTooLargeError(table.too_many_values(limits.max_values))
    if size > limits.max_body_bytes:
        raise PayloadTooLargeError(table.body_too_large(limits.max_body_bytes))
    if not hold.resize(size + values * table.VALUE_BYTES):
        raise no_room()


def reserve_wide_text(hold: Hold, json: Any, limits: Limits) -> None:
    """Adds what a request's strings take beyond a byte a character. An emoji makes that four."""
    wide = [text for text in _strings([json]) if not text.isascii() and _WIDE.search(text)]
    length = sum(map(len, wide))
    most = max(limits.max_body_bytes, limits.max_buffered_bytes) * table.WIDE_TEXT_PERCENT // 100
    if length > most:
        raise PayloadTooLargeError(table.too_much_wide_text(most))
    if not hold.resize(hold.size + sum(map(sys.getsizeof, wide)) - length):
        raise no_room()


def reserve_answer(hold: Hold, size: int, *, repeatable: bool) -> None:
    """Puts an answer on the budget, in the place of its request."""
    share = size // table.ANSWER_DIVISOR
    # One write's worth is never refused. It counts, and so keeps new calls out.
    if not (hold.resize(share) or hold.resize(share, force=size <= table.PIECE_BYTES)):
        # Retry-After promises that the call has had no effect.
        retry_after = table.RETRY_AFTER_SECONDS if repeatable else None
        raise UnavailableError(table.NO_ROOM_FOR_ANSWER, retry_after=retry_after)


def reserve_load(budget: Budget, size: int) -> Hold:
    """A share for reading `size` stored bytes, taken before they are in memory."""
    hold = Hold(budget)
    reserve_answer(hold, size * table.ANSWER_DIVISOR, repeatable=True)
    return hold


def no_room() -> UnavailableError:
    """The refusal of a request that does not fit the budget now."""
    return UnavailableError(table.NO_ROOM_FOR_REQUEST, retry_after=table.RETRY_AFTER_SECONDS)


def overlong_list(params: dict[str, Any], limits: Limits) -> Exception | None:
    """The refusal of parameters with too many parts, found without reading any of them."""
    for parent, paths in _LISTS.items():
        if isinstance(fields := params.get(parent), dict):
            for name in filter(fields.get, paths):
                if isinstance(fields[name], list) and len(fields[name]) > limits.max_parts:
                    cause = table.too_many_entries(limits.max_parts)
                    return invalid_params([FieldViolation(paths[name], cause)])
    return None


def _strings(pending: list[Any]) -> Iterator[str]:
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (list, dict)):
            pending += value.values() if isinstance(value, dict) else value
