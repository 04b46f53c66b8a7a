"""Between ProtoJSON values and protobuf's bytes.

The descriptors have a pool of their own, so the official SDK's can be loaded beside them.
"""

import math
import re
import struct
from binascii import a2b_base64
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from pydantic_core import from_json

from ..tables import grpc as table
from .descriptors import DESCRIPTORS
from .wire import MAX_SAFE_INTEGER

_INT64_BITS = 2**64 - 1
_BYTES = [bytes([number]) for number in range(256)]
_FRACTION = re.compile(r"\.(\d{1,9})")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_STRUCT, _VALUE, _TIMESTAMP = (f"google.protobuf.{it}" for it in ("Struct", "Value", "Timestamp"))

FILES = FileDescriptorSet.FromString(a2b_base64(DESCRIPTORS)).file
_POOL = DescriptorPool()
for _file in FILES:
    _POOL.AddSerializedFile(_file.SerializeToString())


def message_name(model: type) -> str:
    """The full name of a model's message."""
    package = "google.protobuf" if model.__name__ == "Empty" else table.PACKAGE
    return f"{package}.{model.__name__}"


def decode(name: str, data: bytes) -> Any:
    """The message as JSON values, but with bytes as they are. Raises `ValueError`."""
    try:
        return _read(_class(name).FromString(data))
    except (DecodeError, OverflowError):
        raise ValueError(table.unreadable(name)) from None


def encode(name: str, json: Any) -> bytes:
    """The bytes of a message. Raises `ValueError` for a value that would not cross exactly.

    A string may be given as a `memoryview` of its JSON, without the quotes.
    """
    try:
        return _message_writer(_class(name).DESCRIPTOR)(json)
    except RecursionError:
        raise ValueError(table.unreadable(name)) from None


def measure(name: str, data: bytes, limit: int) -> tuple[int, int]:
    """A message's size with its control characters escaped, and about how many JSON values it has.

    It builds no value, and counts to one more than `limit`.
    """
    escaped, position = len(data), 0
    if len(data) <= min(table.UNCOUNTED_BYTES, limit):
        return escaped, 0

    def varint() -> int:
        nonlocal position
        value = shift = 0
        for byte in data[position : position + 10]:
            value, shift, position = value | (byte & 127) << shift, shift + 7, position + 1
            if byte < 128:
                break
        return value

    open_messages: list[tuple[Descriptor, int]] = [(_class(name).DESCRIPTOR, len(data))]
    for count in range((limit + 1) * table.FIELDS_PER_VALUE):
        while open_messages and position >= open_messages[-1][1]:
            open_messages.pop()
        if not open_messages or position >= len(data):
            return escaped, count // table.FIELDS_PER_VALUE
        number, kind = divmod(varint(), 8)
        size = varint() if kind in (0, 2) else {1: 8, 5: 4}.get(kind, 0)
        field = open_messages[-1][0].fields_by_number.get(number)
        if kind == 2 and field and field.message_type:
            open_messages.append((field.message_type, position + size))
        elif kind != 0:
            if kind == 2 and field and field.type == FieldDescriptor.TYPE_STRING:
                text = data[position : position + size]
                escaped += table.ESCAPE_BYTES * (len(text) - len(text.translate(None, _CONTROLS)))
            position += size
    return escaped, limit + 1


@cache
def _class(name: str) -> Any:
    return GetMessageClass(_POOL.FindMessageTypeByName(name))


def _read(message: Any) -> Any:
    kind = message.DESCRIPTOR.full_name
    if kind == _VALUE:
        return _read_value(message)
    if kind == _STRUCT:
        return {key: _read_value(value) for key, value in message.fields.items()}
    if kind == _TIMESTAMP:
        return message.ToJsonString()
    json = {}
    for field, value in message.ListFields():
        key, read = _reader(field)
        json[key] = read(value) if read else value
    return json


@cache
def _reader(field: FieldDescriptor) -> tuple[str, Callable[[Any], Any] | None]:
    if (entry := field.message_type) and _is_map(field):
        holds_messages = entry.fields_by_name["value"].message_type
        return field.json_name, _read_map if holds_messages else dict
    if field.is_repeated:
        return field.json_name, (lambda it: list(map(_read, it))) if field.message_type else list
    if enum := field.enum_type:
        names = {value.number: value.name for value in enum.values}
        return field.json_name, lambda number: names.get(number, number)
    return field.json_name, _read if field.message_type else None


def _read_map(entries: Any) -> dict[str, Any]:
    return {key: _read(value) for key, value in entries.items()}


def _read_value(value: Any) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "number_value":
            number = value.number_value
            if not math.isfinite(number):
                raise DecodeError
            # A `Struct` holds only doubles, and a typed integer must arrive as an integer.
            return (
                int(number) if number.is_integer() and abs(number) <= MAX_SAFE_INTEGER else number
            )
        case "bool_value":
            return value.bool_value
        case "struct_value":
            return _read(value.struct_value)
        case "list_value":
            return list(map(_read_value, value.list_value.values))
    return None


@cache
def _message_writer(descriptor: Descriptor) -> Callable[[Any], bytes]:
    """The library's own writer is about as fast, but holds four copies of a large file, not two."""
    if special := _SPECIAL_WRITERS.get(descriptor.full_name):
        return special
    fields = {field.json_name: _field_writer(field) for field in descriptor.fields}

    def write(json: dict[str, Any]) -> bytes:
        pieces: list[bytes] = []
        for key, value in dict.items(json):
            if field := fields.get(key):
                tag, has_length, items_of, write_item = field
                for item in items_of(value) if items_of else (value,):
                    data = write_item(item)
                    pieces += tag, _varint(len(data)) if has_length else b"", data
        return b"".join(pieces)

    return write


def _field_writer(field: FieldDescriptor) -> tuple[bytes, bool, Any, Callable[[Any], bytes]]:
    """A field's tag, whether a length follows it, how to list its items, and how to write one."""
    write: Callable[[Any], bytes]
    if field.message_type:
        write = _message_writer(field.message_type)
    elif enum := field.enum_type:
        write = {value.name: _varint(value.number) for value in enum.values}.__getitem__
    else:
        write = {field.TYPE_STRING: _text, field.TYPE_BYTES: _bytes}.get(field.type, _varint)
    has_length = field.cpp_type in (field.CPPTYPE_MESSAGE, field.CPPTYPE_STRING)
    items_of = _entries if _is_map(field) else iter if field.is_repeated else None
    return _varint(field.number << 3 | 2 * has_length), has_length, items_of, write


def _entries(json: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": value} for key, value in dict.items(json)]


def _varint(number: int) -> bytes:
    if 0 <= number < 128:
        return _BYTES[number]
    return _BYTES[number & 127 | 128] + _varint((number & _INT64_BITS) >> 7)


def _delimited(field_number: int, data: bytes) -> bytes:
    return b"".join((_BYTES[field_number << 3 | 2], _varint(len(data)), data))


def _text(json: str | memoryview) -> bytes:
    if isinstance(json, memoryview):
        json = from_json(b"".join((b'"', json, b'"')))
    return str.encode(json)


def _bytes(json: str | memoryview | bytes) -> bytes:
    return json if isinstance(json, bytes) else a2b_base64(json)


@lru_cache(maxsize=16)
def _timestamp(json: str) -> bytes:
    seconds = int(datetime.fromisoformat(json).replace(microsecond=0).timestamp())
    nanos = int(fraction[1].ljust(9, "0")) if (fraction := _FRACTION.search(json)) else 0
    return b"\x08%b\x10%b" % (_varint(seconds), _varint(nanos))


def _struct(json: dict[str, Any]) -> bytes:
    entries = (_delimited(1, key.encode()) + _delimited(2, _value(it)) for key, it in json.items())
    return b"".join([_delimited(1, entry) for entry in entries])


def _value(json: Any) -> bytes:
    """A `google.protobuf.Value`. Its fields 1 to 6 are null, number, string, bool, object, list."""
    match json:
        case str() | memoryview():
            return _delimited(3, _text(json))
        case bool():
            return b"\x20%c" % json
        case int() if abs(json) > MAX_SAFE_INTEGER:
            raise ValueError(table.inexact(json))
        case int() | float():
            return b"\x11" + struct.pack("<d", json)
        case dict():
            return _delimited(5, _struct(json))
        case list():
            return _delimited(6, b"".join([_delimited(1, _value(item)) for item in json]))
    return b"\x08\x00"


_SPECIAL_WRITERS: dict[str, Callable[[Any], bytes]] = {
    _VALUE: _value,
    _STRUCT: _struct,
    _TIMESTAMP: _timestamp,
}


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)
