"""HTTP/2's frames, for callers that a gRPC library would be too slow or too polite for."""

import struct

from .process import HOST

DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
END_STREAM = ACK = 1
END_HEADERS = 4
_FRAME_HEAD = struct.Struct(">IBI")


def frame(kind, flags, stream, payload=b""):
    return _FRAME_HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0)


def split(data):
    """The whole frames at the start of `data`, and the rest."""
    frames, start = [], 0
    while (body := start + _FRAME_HEAD.size) <= len(data):
        size_and_kind, flags, stream = _FRAME_HEAD.unpack_from(data, start)
        if (end := body + (size_and_kind >> 8)) > len(data):
            break
        frames.append((size_and_kind & 0xFF, flags, stream, data[body:end]))
        start = end
    return frames, data[start:]


def grpc_headers(path):
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": HOST}
    return headers | {"content-type": "application/grpc", "te": "trailers"}


def header_block(headers):
    """Short headers in HPACK, each of which is added to the connection's table."""
    return b"".join(
        b"\x40%c%s%c%s" % (len(name), name.encode(), len(value), value.encode())
        for name, value in headers.items()
    )


def grpc_message(data):
    return struct.pack(">BI", 0, len(data)) + data
