"""Reads a request's body as JSON, within the limits."""

import asyncio
import codecs
import io
import math
import re
from itertools import accumulate
from typing import Any

from pydantic_core import from_json

from ... import errors
from ...core.budget import Hold
from ...limits import Limits
from ...tables import server as table
from ..memory import no_room, reserve_request, reserve_wide_text
from .exchange import Exchange, watch

NO_BODY = object()

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NUMBER_SHAPE = bytes.maketrans(b"123456789E", b"000000000e")
_NUMBER = re.compile(rb"\d[\d.eE+-]*")
_TOO_MANY_DIGITS = b"0" * 309


async def read_json(exchange: Exchange, hold: Hold, limits: Limits) -> Any:
    """The JSON in a POST's body, or `NO_BODY`."""
    if exchange.method != "POST":
        return NO_BODY
    body = await _read(exchange, hold, limits)
    media_type = exchange.headers.get("content-type", "").partition(";")[0].strip().lower()
    # Any web page can post a form or plain text to any address, but not JSON.
    if media_type not in table.JSON_MEDIA_TYPES and (body or "origin" in exchange.headers):
        raise errors.ContentTypeNotSupportedError(table.WRONG_MEDIA_TYPE)
    if not body:
        return NO_BODY
    structure = _without_strings(body, limits.max_values)
    objects, lists = structure.count(b"{"), structure.count(b"[")
    if objects + lists > limits.max_depth:
        steps = memoryview(structure.translate(_DEPTH_STEPS, _NOT_BRACKETS)).cast("b")
        if limits.max_depth + 1 in accumulate(steps):
            raise errors.InvalidRequestError(table.too_deep(limits.max_depth))
    values = structure.count(b",") + lists + objects * table.VALUES_PER_OBJECT
    reserve_request(hold, len(body), values, limits)
    try:
        json = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        _check_numbers(structure)
    except ValueError as error:
        raise errors.JSONParseError(table.not_json(str(error))) from None
    if len(body) > table.TINY_BYTES and (not body.isascii() or b"\\u" in body):
        reserve_wide_text(hold, json, limits)
    return json


async def _read(exchange: Exchange, hold: Hold, limits: Limits) -> bytes:
    declared = exchange.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else 0
    if size > min(table.FREE_BYTES, limits.max_body_bytes):
        # A declared size that is refused is refused unread, but only what arrives is counted.
        reserve_request(hold, size, 0, limits)
        hold.release()
    if 0 < size <= exchange.arrived and "transfer-encoding" not in exchange.headers:
        # Nothing is left to wait for, and a timer would cost a tenth of a small call.
        return await exchange.read()
    body, watch_at = io.BytesIO(), table.FREE_BYTES
    try:
        async with asyncio.timeout(limits.request_timeout_seconds) as deadline:
            while exchange.has_more_body:
                body.write(await exchange.read())
                reserve_request(hold, body.tell(), 0, limits)
                if hold.size > watch_at:
                    watch_at = hold.size + table.PIECE_BYTES
                    watch(hold, limits, deadline)
    except TimeoutError:
        if hold.size < body.tell():
            raise no_room() from None
        reason = table.body_too_late(limits.request_timeout_seconds)
        raise errors.InvalidRequestError(reason) from None
    hold.unwatch()
    return body.getvalue()


def _without_strings(json: bytes, max_values: int) -> bytes:
    """What lies between the strings, or enough of it to show that it has too many values."""
    if len(json) <= table.PIECE_BYTES and b"\\" not in json:
        return b"".join(json.split(b'"')[::2])
    # In pieces, so that no large string is copied.
    kept, values, backslash, in_string = [], 0, b"", False
    for start in range(0, len(json), table.PIECE_BYTES):
        piece = backslash + json[start : start + table.PIECE_BYTES]
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
            backslash = b"\\" if piece.endswith(b"\\") else b""
        runs = piece.split(b'"')
        kept.append(between := b"".join(runs[in_string::2]))
        in_string ^= len(runs) % 2 == 0
        values += sum(map(between.count, b",[")) + between.count(b"{") * table.VALUES_PER_OBJECT
        if values > max_values:
            break
    return b"".join(kept)


def _check_numbers(structure: bytes) -> None:
    """Refuses a number that no double can hold, since no peer could read it back."""
    shape = structure.translate(_NUMBER_SHAPE)
    may_overflow = b"0e" in shape or _TOO_MANY_DIGITS in shape
    if may_overflow and math.inf in (float(it[0]) for it in _NUMBER.finditer(structure)):
        raise ValueError(table.NUMBER_OUT_OF_RANGE)
