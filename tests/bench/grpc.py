"""Completed tasks a second over gRPC."""

import contextlib
import socket
import uuid

from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict

from support import ROOT, Server, free_port, http2
from support.process import HOST

from . import inputs
from .programs import (
    ENVIRONMENT,
    ON_MEASURED_CORE,
    RELEASE,
    TITLES,
    agent,
    cpu_seconds,
    in_turns,
    on_other_core,
)
from .report import Row

CALLS_AT_ONCE, ROUNDS = 32, 21
WARM_UP_SECONDS, ROUND_SECONDS = 3, 0.5
PEERS = {"python": "a2a-sdk", "typescript": "@a2a-js/sdk", "rust": "a2a-grpc"}
TARGETS = {"python": 5, "typescript": 2, "rust": 2}
_PEER_COMMANDS = {
    "typescript": ["node", ROOT / "tests/support/official/agent.mjs"],
    "rust": [RELEASE / "official-sdk", "agent"],
}

_REQUEST_HEADERS = http2.grpc_headers("/lf.a2a.v1.A2AService/SendMessage") | {"a2a-version": "1.0"}
_FIRST_DYNAMIC_INDEX = 62
_PLACE_OF_ID = "#" * 36


def measure(options):
    for language in options.languages:
        with on_other_core(), contextlib.ExitStack() as stack:
            agents = [agent(language, "ours"), _peer(language)]
            for server in agents:
                server.env["GRPC_PORT"] = free_port()
                _round(stack.enter_context(server), WARM_UP_SECONDS)
            ours, theirs = in_turns(lambda it: _round(it, ROUND_SECONDS), agents, ROUNDS)
        label = f"{TITLES[language]}, gRPC"
        yield Row(label, "/s", ours, PEERS[language], theirs, TARGETS[language])


def _peer(language):
    if language == "python":
        return agent(language, PEERS[language])
    return Server([*ON_MEASURED_CORE, *_PEER_COMMANDS[language]], ENVIRONMENT)


def _round(server, seconds):
    started = cpu_seconds(server)
    with socket.create_connection((HOST, server.env["GRPC_PORT"]), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        answers = _load(connection, lambda: cpu_seconds(server) - started < seconds)
    used = cpu_seconds(server) - started
    for answer in answers:
        task = a2a_pb2.SendMessageResponse.FromString(answer[5:]).task
        if task.status.state != a2a_pb2.TASK_STATE_COMPLETED or not task.artifacts:
            raise RuntimeError(f"an answer was no completed task: {task}\n{server.log[-2000:]}")
    return len(answers) / used


def _load(connection, goes_on):
    """Keeps calls in flight on one connection, as a channel does, and returns their answers.

    It writes HTTP/2 itself, since a gRPC client costs more than the fastest servers. The requests
    in flight fit any flow-control window.
    """
    requests, running, answers, unread = _requests(), {}, [], b""
    out = [http2.PREFACE, http2.frame(http2.WINDOW_UPDATE, 0, 0, (1 << 30).to_bytes(4))]
    while (wanted := CALLS_AT_ONCE * goes_on()) or running:
        while len(running) < wanted:
            stream, frames = next(requests)
            running[stream] = b""
            out.append(frames)
        connection.sendall(b"".join(out))
        out.clear()
        if not (received := connection.recv(1 << 20)):
            raise ConnectionError("the server closed the connection")
        frames, unread = http2.split(unread + received)
        for kind, flags, stream, payload in frames:
            if kind == http2.DATA:
                running[stream] += payload
            elif kind == http2.HEADERS and flags & http2.END_STREAM:
                answers.append(running.pop(stream))
            elif kind in (http2.SETTINGS, http2.PING) and not flags & http2.ACK:
                out.append(http2.frame(kind, http2.ACK, 0, payload if kind == http2.PING else b""))
            elif kind == http2.GO_AWAY or (kind == http2.RESET and stream in running):
                raise ConnectionError(f"the server gave up: {payload}")
    return answers


def _requests():
    """Each call's stream and frames, with a new message id."""
    json = inputs.send(inputs.SMALL_PARTS, _PLACE_OF_ID)
    message = ParseDict(json, a2a_pb2.SendMessageRequest()).SerializeToString()
    head, tail = http2.grpc_message(message).split(_PLACE_OF_ID.encode())
    # In HPACK, the first call adds the headers to the table, and the others give their indexes.
    headers = http2.header_block(_REQUEST_HEADERS)
    indexes = bytes(0x80 | _FIRST_DYNAMIC_INDEX + it for it in range(len(_REQUEST_HEADERS)))[::-1]
    prefix = str(uuid.uuid4())[:-12].encode()
    for stream in range(1, 1 << 31, 2):
        body = b"%s%s%012x%s" % (head, prefix, stream, tail)
        frames = http2.frame(http2.HEADERS, http2.END_HEADERS, stream, headers)
        yield stream, frames + http2.frame(http2.DATA, http2.END_STREAM, stream, body)
        headers = indexes
