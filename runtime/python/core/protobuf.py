"""Between ProtoJSON values and protobuf's bytes.

The descriptors have a pool of their own, so the official SDK's can be loaded beside them.
"""

import math
import re
from binascii import a2b_base64
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, EncodeError
from google.protobuf.message_factory import GetMessageClass

from ..tables import grpc as table
from .descriptors import DESCRIPTORS

_MAX_SAFE_INTEGER = 2**53 - 1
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
    """The bytes of a message. Raises `ValueError` for a value that would not cross exactly."""
    message = _class(name)()
    _write(message, json)
    try:
        data: bytes = message.SerializeToString()
    except EncodeError:
        raise ValueError(table.unreadable(name)) from None
    return data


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
                int(number) if number.is_integer() and abs(number) <= _MAX_SAFE_INTEGER else number
            )
        case "bool_value":
            return value.bool_value
        case "struct_value":
            return _read(value.struct_value)
        case "list_value":
            return list(map(_read_value, value.list_value.values))
    return None


def _write(message: Any, json: Any) -> None:
    _message_writer(message.DESCRIPTOR)(message, json)


@cache
def _message_writer(descriptor: Descriptor) -> Callable[[Any, Any], None]:
    special = {_VALUE: _write_value, _STRUCT: _write_struct, _TIMESTAMP: _write_timestamp}
    writers = {field.json_name: (field.name, _writer(field)) for field in descriptor.fields}

    def write(message: Any, json: dict[str, Any]) -> None:
        message.SetInParent()
        for key, value in json.items():
            if found := writers.get(key):
                found[1](message, found[0], value)

    return special.get(descriptor.full_name, write)


def _write_struct(message: Any, json: dict[str, Any]) -> None:
    message.SetInParent()
    for key, value in json.items():
        _write_value(message.fields[key], value)


def _write_timestamp(message: Any, json: str) -> None:
    # The library's own way goes through `strptime`, which is slow.
    message.seconds = int(datetime.fromisoformat(json).replace(microsecond=0).timestamp())
    if fraction := _FRACTION.search(json):
        message.nanos = int(fraction[1].ljust(9, "0"))


def _writer(field: FieldDescriptor) -> Callable[[Any, str, Any], None]:
    if _is_map(field):
        return _write_map
    if field.is_repeated:
        return _write_messages if field.message_type else _write_list
    if field.message_type:
        return lambda message, name, json: _write(getattr(message, name), json)
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda message, name, json: setattr(message, name, _as_bytes(json))
    return setattr


def _write_map(message: Any, name: str, json: dict[str, Any]) -> None:
    entries = getattr(message, name)
    for key, value in json.items():
        if isinstance(value, dict):
            _write(entries[key], value)
        else:
            entries[key] = value


def _write_messages(message: Any, name: str, json: list[Any]) -> None:
    items = getattr(message, name)
    for item in json:
        _write(items.add(), item)


def _write_list(message: Any, name: str, json: list[Any]) -> None:
    getattr(message, name).extend(json)


def _write_value(value: Any, json: Any) -> None:
    match json:
        case str():
            value.string_value = json
        case bool():
            value.bool_value = json
        case int() if abs(json) > _MAX_SAFE_INTEGER:
            raise ValueError(table.inexact(json))
        case int() | float():
            value.number_value = json
        case dict():
            _write_struct(value.struct_value, json)
        case list():
            value.list_value.SetInParent()
            _write_messages(value.list_value, "values", json)
        case None:
            value.null_value = 0


def _as_bytes(json: str | bytes) -> bytes:
    return json if isinstance(json, bytes) else a2b_base64(json)


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)
