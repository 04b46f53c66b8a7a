"""Ids, owners and resend keys. Replicas in every language must derive the same ones."""

import os
import re
import struct
import time
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from json.encoder import encode_basestring

from pydantic_core import to_json

from ..core.wire import FieldViolation
from ..errors import A2AError, invalid_params
from ..tables import engine as table
from ..types import Message

_UUID = re.compile("-".join(f"[0-9a-fA-F]{{{digits}}}" for digits in (8, 4, 4, 4, 12)))
_NIL_UUID = "00000000-0000-0000-0000-000000000000"

_unused_ids: list[str] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unused_ids.clear)


def now() -> int:
    """Microseconds since 1970."""
    return time.time_ns() // 1000


def deadline_after(seconds: float) -> int | None:
    """When a time limit that starts now ends. 0 is no limit."""
    return min(now() + round(seconds * 1_000_000), 2**53 - 1) if seconds else None


def new_id() -> str:
    """A random UUID, from a batch. `uuid4` would take a tenth of a small task's time."""
    try:
        return _unused_ids.pop()
    except IndexError:
        blocks = os.urandom(16 * 64).hex(" ", 16).split()
        _unused_ids.extend(f"{x[:8]}-{x[8:12]}-4{x[13:16]}-a{x[17:20]}-{x[20:]}" for x in blocks)
        return new_id()


def invalid(field: str, description: str) -> A2AError:
    """The error for one bad field of a request."""
    return invalid_params([FieldViolation(field=field, description=description)])


def is_storable(identifier: str) -> bool:
    """Whether every store can hold and index an id that a caller chose."""
    return len(identifier) <= table.MAX_ID_LENGTH and "\0" not in identifier


def require_storable(field: str, identifier: str | None) -> None:
    """Refuses an id that some store could not hold."""
    if identifier and not is_storable(identifier):
        raise invalid(field, table.unstorable_id(table.MAX_ID_LENGTH))


def is_unique(identifier: str) -> bool:
    """Whether no stranger would choose an id. Anonymous callers share an owner, so it matters."""
    return _UUID.fullmatch(identifier) is not None and identifier != _NIL_UUID


@lru_cache(maxsize=1024)
def owner_key(agent: str, tenant: str | None, caller: str | None) -> str:
    """Stands for one caller, or for all anonymous ones, of one tenant of one agent."""
    require_storable("tenant", tenant)
    return _digest([agent, tenant or "", caller])


def scoped_context_id(owner: str, context_id: str, *, is_shared: bool) -> str:
    """A context id that no other owner has. Anonymous callers with no tenant keep their own."""
    # Unless it looks scoped, or they could pose as another owner.
    if is_shared and not context_id.lower().startswith(table.SCOPED_PREFIX):
        return context_id
    return table.SCOPED_PREFIX + _digest([owner, context_id])


def resend_key(owner: str, message: Message, *, anonymous: bool) -> str | None:
    """What a message has in common with its resends, or None if they cannot be known."""
    if anonymous and not is_unique(message.message_id):
        return None
    wire = message.to_wire()
    if "metadata" not in wire and all(map(_is_short_text, wire["parts"])):
        # With no number and nothing else to sort, plain JSON is canonical, and much faster.
        return sha256(to_json([owner, dict(sorted(wire.items()))])).hexdigest()[:32]
    return _digest([owner, wire])


def _is_short_text(part: dict[str, str]) -> bool:
    return len(part) == 1 and "text" in part and len(part["text"]) < table.BATCH_BYTES


def _digest(value: object) -> str:
    digest = sha256()
    _write_canonical(value, lambda text: digest.update(text.encode(errors="surrogatepass")))
    return digest.hexdigest()[:32]


def _write_canonical(value: object, write: Callable[[str], None]) -> None:
    """JSON with sorted keys, whole numbers in full, and other numbers as their 64 bits in hex.

    RFC 8785 would do, but it cannot tell integers above 2^53 apart.
    """
    if isinstance(value, str) and len(value) > table.BATCH_BYTES:
        # In slices, so that a file is not copied twice more.
        write('"')
        for start in range(0, len(value), table.BATCH_BYTES):
            write(encode_basestring(value[start : start + table.BATCH_BYTES])[1:-1])
        write('"')
    elif isinstance(value, str):
        write(encode_basestring(value))
    elif isinstance(value, dict):
        write("{")
        for index, key in enumerate(sorted(value)):
            write(f"{',' if index else ''}{encode_basestring(key)}:")
            _write_canonical(value[key], write)
        write("}")
    elif isinstance(value, list):
        write("[")
        for index, item in enumerate(value):
            write("," if index else "")
            _write_canonical(item, write)
        write("]")
    elif isinstance(value, float):
        write(str(int(value)) if value.is_integer() else f"x{struct.pack('>d', value).hex()}")
    else:
        write("null" if value is None else str(value).lower())
