"""Makes a finished task of many small entries about as cheap as one that was written at once.

Its artifacts are stored whole, for readers of the task. Its outputs and statuses are stored
compressed, so that a subscriber or a webhook that lags still gets each of them.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from typing import Any, cast

from pydantic_core import to_json

from ...tables import store as table
from ...types import TaskState
from .. import log
from .base import Entry, Head, Kind


def may_compact(head: Head) -> bool:
    """A canceled task is left alone, since its hook reads the statuses before the last."""
    is_final = head.state.is_terminal and head.state is not TaskState.CANCELED
    return is_final and table.COMPACT_MIN_BYTES <= head.version <= table.COMPACT_MAX_BYTES


def is_worth_compacting(head: Head, entries: int) -> bool:
    """Whether a log's rows cost much beside what they hold."""
    return entries >= max(table.COMPACT_MIN_ENTRIES, head.version / table.COMPACT_MAX_ENTRY_BYTES)


def whole_artifacts(head: Head, entries: Sequence[Entry]) -> list[Entry]:
    """An entry for each artifact that a log adds up to."""
    return [log.entry_of("artifact", b"".join(it)) for it in log.fold_artifacts(head, entries)]


def compact(head: Head, entries: Sequence[Entry]) -> str:
    """The JSON of the rows that replace a log's outputs and statuses."""
    whole = whole_artifacts(head, entries)
    rows = [(at, "artifact", it.body.decode(), it.size) for at, it in enumerate(whole, -len(whole))]
    for start, run in _runs(entries):
        lines = b"\n".join(b"%b %d %b" % (it.kind.encode(), it.size, it.body) for it in run)
        body = b64encode(zlib.compress(lines)).decode()
        rows.append((start, table.PACKED_KIND, body, sum(entry.size for entry in run)))
    return to_json(rows).decode()


def unpack(rows: Sequence[Sequence[Any]], start: int, stop: int, kind: Kind | None) -> list[Entry]:
    """The entries that `Store.read` gives for some rows."""
    entries = []
    for position, stored_kind, body, size in rows:
        if stored_kind != table.PACKED_KIND:
            if position >= start or position < 0:
                entries.append(Entry(stored_kind, body.encode(), size))
            continue
        at = position
        for line in zlib.decompress(b64decode(body)).split(b"\n"):
            name, length, json = line.split(b" ", 2)
            entry = Entry(cast(Kind, name.decode()), json, int(length))
            if start <= at < stop and kind in (None, entry.kind):
                entries.append(entry)
            at += entry.size
    return entries


def _runs(entries: Sequence[Entry]) -> Iterator[tuple[int, list[Entry]]]:
    """Neighbouring entries that share a row, with the position of the first."""
    run: list[Entry] = []
    start = end = 0
    for entry in entries:
        is_kept = entry.kind in table.KEPT_KINDS
        if run and (is_kept or end - start >= table.PACKED_BYTES):
            yield start, run
            run = []
        if not is_kept:
            start = start if run else end
            run.append(entry)
        end += entry.size
    if run:
        yield start, run
