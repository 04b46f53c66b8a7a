"""Between the protocol's objects and a task's log.

A value is validated and serialized once, on its way in. Tasks and events are then put together
from that JSON, which costs a fraction of building models only to serialize them again.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from ..core.fold import TaskFold
from ..core.wire import write_timestamp
from ..server.encoded import Piece, Pieces, StandIns
from ..tables.server import LONG_STRING_BYTES
from ..types import Message, StreamResponse, TaskState
from .identity import now
from .outcome import agent_message
from .store.base import Change, Entry, Head, Kind

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_BARE_CHUNK = re.compile(rb'(\{"artifactId":"[^"\\]*","parts":\[)(.+)\]\}')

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


def event_pieces(ids: bytes, entry: Entry) -> Pieces:
    """The `StreamResponse` that tells of an entry. Messages and private entries have none."""
    if entry.kind == "status":
        return [b'{"statusUpdate":{', ids, b',"status":', entry.body, b"}}"]
    if entry.kind not in _FLAGS:
        return []
    return [b'{"artifactUpdate":{', ids, b',"artifact":', entry.body, _FLAGS[entry.kind], b"}}"]


def event_json(ids: bytes, entry: Entry) -> bytes:
    """The same as one text, which is empty where there is no event."""
    return b"".join(event_pieces(ids, entry))


def task_json(head: Head, entries: Iterable[Entry], history_length: int | None = None) -> bytes:
    """The `Task` that a log adds up to."""
    return b"".join(task_pieces(head, entries, history_length))


def answer_pieces(head: Head, entries: Iterable[Entry], history_length: int | None) -> Pieces:
    """What a sender is told first: the task, or the message that its handler gave instead."""
    if head.listed:
        return [b'{"task":', *task_pieces(head, entries, history_length), b"}"]
    return [to_json({"message": from_json(head.status)["message"]})]


def replay(fold: TaskFold, head: Head, entries: Iterable[Entry]) -> TaskFold:
    """Applies entries to a fold, as the events and messages that they stand for."""
    ids = event_ids(head)
    for entry in entries:
        json = b'{"message":%b}' % entry.body if entry.kind == "message" else event_json(ids, entry)
        if json:
            fold.apply(StreamResponse.from_json(json))
    return fold


def task_pieces(head: Head, entries: Iterable[Entry], history_length: int | None) -> Pieces:
    """The same as `task_json`, with no large body copied."""
    messages: list[bytes] = []
    outputs: list[Entry] = []
    for entry in entries:
        if entry.kind == "message":
            messages.append(entry.body)
        elif entry.kind in _FLAGS:
            outputs.append(entry)
    members = (head.id.encode(), to_json(head.context_id), head.status)
    pieces: Pieces = [b'{"id":"%b","contextId":%b,"status":%b' % members]
    if outputs:
        pieces.append(b',"artifacts":[')
        for artifact in fold_artifacts(head, outputs) if len(outputs) > 1 else [[outputs[0].body]]:
            pieces += (*artifact, b",")
        pieces[-1] = b"]"
    if messages and history_length != 0:
        pieces.append(b',"history":[')
        for message in messages[-(history_length or 0) :]:
            pieces += (message, b",")
        pieces[-1] = b"]"
    pieces.append(b"}")
    return pieces


def fold_artifacts(head: Head, log: Iterable[Entry]) -> Iterator[Pieces]:
    """The pieces of each artifact's JSON.

    Long parts, and runs of bare chunks, are folded as one stand-in each. As models they would take
    many times their size, and most of the time.
    """
    stand_ins = StandIns()
    runs: dict[bytes, bytearray] = {}

    def stand_in(kind: Kind, artifact: dict[str, object], parts: Piece) -> Entry:
        return entry_of(kind, to_json(artifact | {"parts": [{"text": stand_ins.add(parts)}]}))

    def shortened(entry: Entry) -> Entry | None:
        body, is_short = entry.body, entry.size < LONG_STRING_BYTES
        # A member after the parts would begin with `],"`, which no string can hold.
        if is_short and entry.kind == "chunk" and b'],"' not in body:
            if (bare := _BARE_CHUNK.fullmatch(body)) and bare[1] in runs:
                runs[bare[1]] += b"," + bare[2]
                return None
            if bare:
                runs[bare[1]] = bytearray(bare[2])
                return stand_in(entry.kind, from_json(body), runs[bare[1]])
        runs.clear()
        if is_short:
            return entry
        artifact = from_json(body)
        parts = to_json(artifact["parts"])[1:-1]
        # They are shared with the entry, unless its writer spelled them differently.
        at = body.find(parts)
        shared = parts if at < 0 else memoryview(body)[at : at + len(parts)]
        return stand_in(entry.kind, artifact, shared)

    outputs = (entry for entry in log if entry.kind in _FLAGS)
    task = replay(TaskFold(), head, filter(None, map(shortened, outputs))).task
    for artifact in task.artifacts if task else ():
        yield stand_ins.restore(artifact.to_json(), around='{"text":"%s"}')
