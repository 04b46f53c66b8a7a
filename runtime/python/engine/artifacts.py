"""A turn's artifacts: their ids, and the flags on their chunks."""

from collections.abc import Callable, Iterable

from pydantic_core import to_json

from ..types import Artifact, TaskArtifactUpdateEvent
from .adoption import adopted
from .identity import new_id
from .outcome import Parts, items_of
from .queue import Queue
from .store.base import Entry, Kind


class Artifacts:
    """Writes artifacts so that a chunk appends exactly when there is something to append to."""

    def __init__(self, queue: Queue, existing: Iterable[Artifact]) -> None:
        self._queue = queue
        self._ids: dict[str, str] = {}
        # Each artifact that has begun, with its newest entry while it lacks a last chunk.
        self._started: dict[str, Entry | None] = {}
        for artifact in existing:
            self._started[artifact.artifact_id] = None
            if artifact.name:
                self._ids[artifact.name] = artifact.artifact_id

    def attach(self, content: Parts | Artifact, name: str | None) -> None:
        """Writes a whole artifact."""
        content = adopted(content)
        if isinstance(content, Artifact):
            self._write(content.artifact_id, content.to_json(), append=False, last=True)
        else:
            artifact_id = self._id(name) if name else new_id()
            if body := _artifact_json(artifact_id, name, content):
                self._write(artifact_id, body, append=False, last=True)

    def chunk(self, content: Parts | Artifact, name: str | None, last: bool) -> None:
        """Starts an artifact, or appends to it."""
        content = adopted(content)
        if isinstance(content, Artifact):
            artifact_id = content.artifact_id
            body: bytes | None = content.to_json()
        else:
            artifact_id = self._id(name or "")
            body = _artifact_json(
                artifact_id, None if artifact_id in self._started else name, content
            )
            if last and not name:
                del self._ids[""]
        if body:
            self._write(artifact_id, body, append=True, last=last)
        elif last:
            self._close(artifact_id)

    def forward(self, update: TaskArtifactUpdateEvent) -> None:
        """Writes an update with the flags that it has. Ending its artifact is up to its author."""
        artifact_id, body = update.artifact.artifact_id, update.artifact.to_json()
        self._write(artifact_id, body, append=update.append, last=update.last_chunk)
        self._started[artifact_id] = None

    def close_all(self) -> None:
        """Gives each unfinished artifact its last chunk."""
        for artifact_id in self._started:
            self._close(artifact_id)

    def checkpoint(self) -> Callable[[], None]:
        """Gives a way to forget later writes that were not stored. Names keep their ids."""
        ids, started = dict(self._ids), dict(self._started)

        def roll_back() -> None:
            self._ids |= ids
            self._started = started

        return roll_back

    def _close(self, artifact_id: str) -> None:
        entry = self._started.get(artifact_id)
        if entry is None:
            return
        if self._queue.holds(entry):
            entry.kind = "artifact" if entry.kind == "first_chunk" else "last_chunk"
            self._started[artifact_id] = None
        elif body := _artifact_json(artifact_id, None, ""):
            # The flag needs a chunk to travel on, and a chunk needs a part.
            self._write(artifact_id, body, append=True, last=True)

    def _id(self, name: str) -> str:
        if name not in self._ids:
            self._ids[name] = new_id()
        return self._ids[name]

    def _write(self, artifact_id: str, body: bytes, *, append: bool, last: bool) -> None:
        kind: Kind = "artifact" if last else "first_chunk"
        if append and artifact_id in self._started:
            kind = "last_chunk" if last else "chunk"
        entry = Entry(kind, body, len(body))
        self._queue.append(entry)
        self._started[artifact_id] = None if last else entry


def _artifact_json(artifact_id: str, name: str | None, content: Parts) -> bytes | None:
    """An artifact of bare content, or None if there is no content."""
    # Joined, since `%` asks for more memory than it keeps and leaves a gap beside each large entry.
    parts = [
        b"".join((b'{"text":', to_json(item), b"}")) if isinstance(item, str) else item.to_json()
        for item in items_of(content)
    ]
    if not parts:
        return None
    named = b',"name":%b' % to_json(str(name)) if name else b""
    opening = b'{"artifactId":%b%b,"parts":[' % (to_json(artifact_id), named)
    return b"".join((opening, b",".join(parts), b"]}"))
