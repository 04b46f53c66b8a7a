"""A bare HTTP client, since a library's own time would hide the server's."""

import itertools
import json
import re
import socket
import time
import uuid

from . import inputs


class Connection:
    """One connection to an agent's JSON-RPC binding."""

    def __init__(self, server):
        self._host = server.url.removeprefix("http://")
        self.socket = socket.create_connection((server.env["HOST"], server.port), timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def request(self, method, parameters):
        """The bytes that make a call."""
        body = inputs.encode(inputs.call(method, parameters)).encode()
        head = f"POST / HTTP/1.1\r\nHost: {self._host}\r\nA2A-Version: 1.0\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + body

    def call(self, method, parameters):
        """The answer's body, and the seconds that it took."""
        request = self.request(method, parameters)
        with self.socket.makefile("rb") as reader:
            started = time.perf_counter()
            self.socket.sendall(request)
            return _body(reader), time.perf_counter() - started

    def send(self, parts, **fields):
        """The task that a message ends in."""
        answer, _ = self.call("SendMessage", inputs.send(parts, str(uuid.uuid4()), **fields))
        assert b'"result"' in answer[:100], answer[:300]
        return json.loads(answer)["result"]["task"]


def _body(reader):
    headers = b"".join(itertools.takewhile(bytes.strip, reader))
    if length := re.search(rb"(?i)content-length: (\d+)", headers):
        return reader.read(int(length[1]))
    chunks = []
    while size := int(reader.readline(), 16):
        chunks.append(reader.read(size))
        reader.readline()
    reader.readline()
    return b"".join(chunks)
