"""Between the protocol's objects and a task's log.

A value is validated and serialized once, on its way in. Tasks and events are then put together
from that JSON, which costs a fraction of building models only to serialize them again.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from ..core.fold import TaskFold
from ..core.wire import write_timestamp
from ..tables.server import LONG_STRING_BYTES, SMALL_BYTES
from ..types import Message, StreamResponse, TaskState
from .identity import new_id, now
from .outcome import agent_message
from .store.base import Change, Entry, Head, Kind

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_Piece = bytes | memoryview

_FLAGS: dict[Kind, bytes] = {
    "artifact": b',"lastChunk":true',
    "first_chunk": b"",
    "chunk": b',"append":true',
    "last_chunk": b',"append":true,"lastChunk":true',
}


def entry_of(kind: Kind, body: bytes) -> Entry:
    """An entry, measured."""
    return Entry(kind, body, len(body))


def new_status(state: TaskState, message: Message | None = None) -> tuple[Entry, int]:
    """A status as of now, and its time in microseconds. Its timestamp shows milliseconds."""
    at = now()
    said = b'"message":%b,' % message.to_json() if message else b""
    body = b'{"state":"%b",%b"timestamp":"%b"}' % (state.encode(), said, _timestamp(at // 1000))
    return Entry("status", body, len(body)), at


def ending(head: Head, state: TaskState, reason: str | None, base: int | None) -> Change:
    """Ends a task from outside its handler. With no `base`, a busy handler cannot outrun it."""
    message = agent_message(reason, head.id, head.context_id) if reason else None
    entry, at = new_status(state, message)
    version = head.version + entry.size
    ended = Head(head.id, head.owner, head.context_id, state, entry.body, at, version, None, True)
    return Change(ended, [entry], base)


@lru_cache(maxsize=1)
def _timestamp(milliseconds: int) -> bytes:
    return write_timestamp(EPOCH + timedelta(milliseconds=milliseconds)).encode()


def ends_turn(entry: Entry) -> bool:
    """Whether an entry is a terminal or an interrupted status."""
    return entry.kind == "status" and from_json(entry.body)["state"] != TaskState.WORKING


def last_value(log: Sequence[Entry], kind: Kind) -> Any:
    """The JSON in the newest entry of a kind, or None."""
    return next((from_json(entry.body) for entry in reversed(log) if entry.kind == kind), None)


def event_ids(head: Head) -> bytes:
    """The members that every event of a task starts with."""
    return b'"taskId":"%b","contextId":%b' % (head.id.encode(), to_json(head.context_id))


def event_json(ids: bytes, entry: Entry) -> bytes | None:
    """The `StreamResponse` that tells of an entry. Messages and private entries have none."""
    if entry.kind == "status":
        return b'{"statusUpdate":{%b,"status":%b}}' % (ids, entry.body)
    if entry.kind not in _FLAGS:
        return None
    return b'{"artifactUpdate":{%b,"artifact":%b%b}}' % (ids, entry.body, _FLAGS[entry.kind])


def task_json(head: Head, entries: Iterable[Entry], history_length: int | None = None) -> bytes:
    """The `Task` that a log adds up to."""
    return b"".join(_task_pieces(head, entries, history_length))


def answer_json(head: Head, entries: Iterable[Entry], history_length: int | None) -> bytes:
    """What a sender is told first: the task, or the message that its handler gave instead."""
    if head.listed:
        return b"".join([b'{"task":', *_task_pieces(head, entries, history_length), b"}"])
    return to_json({"message": from_json(head.status)["message"]})


def replay(fold: TaskFold, head: Head, entries: Iterable[Entry]) -> TaskFold:
    """Applies entries to a fold, as the events and messages that they stand for."""
    ids = event_ids(head)
    for entry in entries:
        json = b'{"message":%b}' % entry.body if entry.kind == "message" else event_json(ids, entry)
        if json:
            fold.apply(StreamResponse.from_json(json))
    return fold


def _task_pieces(head: Head, entries: Iterable[Entry], history_length: int | None) -> list[_Piece]:
    """Pieces to join, so that a large body is copied once."""
    messages: list[bytes] = []
    outputs: list[Entry] = []
    for entry in entries:
        if entry.kind == "message":
            messages.append(entry.body)
        elif entry.kind in _FLAGS:
            outputs.append(entry)
    members = (head.id.encode(), to_json(head.context_id), head.status)
    pieces: list[_Piece] = [b'{"id":"%b","contextId":%b,"status":%b' % members]
    if outputs:
        artifacts = _folded(head, outputs) if len(outputs) > 1 else [outputs[0].body]
        pieces += (b',"artifacts":[', *artifacts, b"]")
    if messages and history_length != 0:
        pieces.append(b',"history":[')
        for message in messages[-(history_length or 0) :]:
            pieces += (message, b",")
        pieces[-1] = b"]"
    pieces.append(b"}")
    return pieces


def _folded(head: Head, outputs: Iterable[Entry]) -> list[_Piece]:
    """The pieces of the artifacts' JSON, without the brackets around them.

    A large task is folded with a stand-in for each long chunk's parts, which as models would take
    up to four times their size, and be copied twice more.
    """
    mark, set_aside = "", list[_Piece]()

    def with_stand_in(entry: Entry) -> Entry:
        if entry.size < LONG_STRING_BYTES:
            return entry
        artifact = from_json(entry.body)
        stand_in = [{"text": f"{mark}{len(set_aside)}"}]
        parts = to_json(artifact["parts"])[1:-1]
        # They are shared with the entry, unless its writer spelled them differently.
        at = entry.body.find(parts)
        set_aside.append(parts if at < 0 else memoryview(entry.body)[at : at + len(parts)])
        return entry_of(entry.kind, to_json(artifact | {"parts": stand_in}))

    if head.version > SMALL_BYTES:
        mark, outputs = new_id(), map(with_stand_in, outputs)
    task = replay(TaskFold(), head, outputs).task
    json = b",".join(artifact.to_json() for artifact in (task.artifacts if task else ()))
    if not set_aside:
        return [json]
    pieces: list[_Piece] = re.split(rb'\{"text":"%b(\d+)"\}' % mark.encode(), json)
    pieces[1::2] = [set_aside[int(index)] for index in pieces[1::2]]
    return pieces
