"""Ids, owners and resend keys. Replicas in every language must derive the same ones."""

import re
import struct
import time
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from json.encoder import encode_basestring
from os import urandom
from typing import Any

from ..errors import A2AError, invalid_params
from ..wire import FieldViolation

_MAX_ID_LENGTH = 256
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_NIL_UUID = "00000000-0000-0000-0000-000000000000"
_VARIANT = {digit: "89ab"[index % 4] for index, digit in enumerate("0123456789abcdef")}


def now() -> int:
    """Microseconds since 1970."""
    return time.time_ns() // 1000


def new_id() -> str:
    """A version 7 UUID. Its time keeps indexes compact, and its 74 random bits keep it secret."""
    bits = urandom(10).hex()
    prefix = _id_prefix(time.time_ns() // 1_000_000)
    return f"{prefix}{bits[:3]}-{_VARIANT[bits[3]]}{bits[4:7]}-{bits[8:]}"


def invalid(field: str, description: str) -> A2AError:
    """The error for one bad field of a request."""
    return invalid_params([FieldViolation(field=field, description=description)])


def is_storable(identifier: str) -> bool:
    """Whether every store can hold and index an id that a caller chose."""
    return len(identifier) <= _MAX_ID_LENGTH and "\0" not in identifier


def require_storable(field: str, identifier: str | None) -> None:
    """Refuses an id that some store could not hold."""
    if identifier and not is_storable(identifier):
        raise invalid(field, f"must be at most {_MAX_ID_LENGTH} characters, none of them NUL")


@lru_cache(maxsize=1024)
def owner_key(agent: str, tenant: str | None, caller: str | None) -> str:
    """Stands for one caller, or for all anonymous ones, of one tenant of one agent."""
    require_storable("tenant", tenant)
    return _digest([agent, tenant or "", caller])


def resend_key(owner: str, message: Mapping[str, Any], *, anonymous: bool) -> str | None:
    """What a message's JSON has in common with its resends, or None if they cannot be known.

    Anonymous callers share an owner, so only an id that no stranger would choose counts.
    """
    identifier = message["messageId"]
    if anonymous and (not _UUID.fullmatch(identifier) or identifier == _NIL_UUID):
        return None
    return _digest([owner, message])


@lru_cache(maxsize=1)
def _id_prefix(milliseconds: int) -> str:
    return f"{milliseconds >> 16:08x}-{milliseconds & 0xFFFF:04x}-7"


def _digest(value: object) -> str:
    return sha256(_canonical(value).encode(errors="surrogatepass")).hexdigest()[:32]


def _canonical(value: object) -> str:
    """JSON with sorted keys, whole numbers in full, and other numbers as their 64 bits in hex.

    RFC 8785 would do, but it cannot tell integers above 2^53 apart.
    """
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, dict):
        members = []
        for key in sorted(value):
            item = value[key]
            text = encode_basestring(item) if type(item) is str else _canonical(item)
            members.append(f"{encode_basestring(key)}:{text}")
        return f"{{{','.join(members)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_canonical, value))}]"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"x{struct.pack('>d', value).hex()}"
    return "null" if value is None else str(value).lower()
