"""Our servers read protobuf as its own parser does, however the bytes are laid out."""

import math
import random
from contextlib import suppress

import grpc
import pytest
from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict
from google.protobuf.message import DecodeError

from support.raw import message, new_id
from support.raw_grpc import SERVICE, grpc_address, to_json

Request = a2a_pb2.SendMessageRequest
PARTS = [
    {"data": {"a": [1, -0.5, None, True, "é", {"": {}}, []]}, "metadata": {"b": "x" * 200}},
    {"raw": "AAH/", "filename": "a.bin"},
]


@pytest.fixture(scope="module")
def send(open_agent):
    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        method = channel.unary_unary(
            f"/{SERVICE.full_name}/SendMessage", None, a2a_pb2.SendMessageResponse.FromString
        )
        yield lambda data: method(data, timeout=60).task


def request(**fields):
    return ParseDict({"message": message("", **fields)}, Request()).SerializeToString()


def field(number, data):
    assert len(data) < 128
    return bytes([number << 3 | 2, len(data)]) + data


def test_pieces_are_merged_and_unknown_fields_skipped(send):
    unknown = b"\xf8\x07\x01" + b"\xf9\x07" + bytes(8) + b"\xfd\x07" + bytes(4) + b"\xfa\x07\x01a"
    arms = [a2a_pb2.Part(url="a"), a2a_pb2.Part(text="b", filename="c"), a2a_pb2.Part(raw=b"d")]
    part = b"".join(it.SerializeToString() for it in arms) + unknown
    data = request(parts=PARTS, metadata={"a": 1, "b": 1}) + unknown + field(2, field(5, part))
    data += request(parts=[{"data": None}], metadata={"b": 2})
    expected = Request.FromString(data)
    expected.DiscardUnknownFields()

    [kept] = send(data).history

    assert len(kept.parts) == 4
    assert (kept.message_id, kept.metadata) == (
        expected.message.message_id,
        expected.message.metadata,
    )
    assert list(kept.parts) == list(expected.message.parts)


def test_long_strings_and_odd_values_come_back_unchanged(send):
    long = 'a"\\\né😀' * 30_000
    odd = {"text": long, "raw": "x" * 2000, 'a"raw': long, "n": [-(2**53) + 1, 1e300, False]}
    parts = [*PARTS, {"text": long}, {"raw": "AAH/" * 100_000}, {"data": odd}, {"text": ""}]
    data = request(parts=parts)

    assert list(send(data).history[0].parts) == list(Request.FromString(data).message.parts)


@pytest.mark.parametrize(
    "data",
    [
        b"\xff\xff\xff",
        b"\x12\x05\x0a\x09ab",
        field(2, field(1, b"\xff")),
        Request(metadata={"a": math.nan}).SerializeToString(),
    ],
)
def test_bytes_that_are_no_message_are_refused(send, data):
    with pytest.raises(grpc.RpcError) as caught:
        send(data)

    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert "SendMessageRequest" in caught.value.details()


def test_damaged_bytes_are_refused_or_read_as_protobuf_reads_them(send):
    rng, agreed = random.Random(1), 0
    for _ in range(300):
        data = bytearray(request(parts=PARTS[:1] + [{"data": [[], {"c": 7}, "d"]}] * 8))
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        data += Request(message={"message_id": new_id()}).SerializeToString()
        try:
            kept = send(bytes(data)).history[0]
        except grpc.RpcError as refusal:
            assert refusal.code().name in ("INVALID_ARGUMENT", "NOT_FOUND"), data
            continue
        with suppress(DecodeError):
            expected = Request.FromString(bytes(data))
            size = expected.ByteSize()
            expected.DiscardUnknownFields()
            # Parsers differ on a map's entry that has an unknown field.
            if expected.ByteSize() == size:
                assert list(map(to_json, kept.parts)) == list(map(to_json, expected.message.parts))
                agreed += 1

    assert agreed > 50
