"""A turn's artifacts: their ids, and the flags on their chunks."""

from collections.abc import Iterable

from ..types import Artifact, Part
from .identity import new_id
from .log import entry_of
from .outcome import Parts, parts_of
from .store.base import Entry, Kind
from .writer import Writer


class Artifacts:
    """Writes artifacts so that a chunk appends exactly when there is something to append to."""

    def __init__(self, writer: Writer, existing: Iterable[Artifact]) -> None:
        self._writer = writer
        self._ids: dict[str | None, str] = {}
        self._started: set[str] = set()
        self._open: dict[str, Entry] = {}
        for artifact in existing:
            self._started.add(artifact.artifact_id)
            if artifact.name:
                self._ids[artifact.name] = artifact.artifact_id

    def attach(self, content: Parts | Artifact, name: str | None) -> None:
        """Writes a whole artifact."""
        if not isinstance(content, Artifact):
            artifact_id = self._id(name) if name else new_id()
            content = Artifact(artifact_id=artifact_id, name=name, parts=parts_of(content))
        if content.parts:
            self._write("artifact", content, last=True)

    def chunk(self, content: Parts | Artifact, name: str | None, last: bool) -> None:
        """Starts an artifact, or appends to it."""
        if isinstance(content, Artifact):
            artifact_id, parts = content.artifact_id, content.parts
        else:
            artifact_id, parts = self._id(name or None), parts_of(content)
            if last and not name:
                del self._ids[None]
        if not parts:
            if last and artifact_id in self._open:
                self._close(artifact_id)
        elif artifact_id in self._started:
            metadata = content.metadata if isinstance(content, Artifact) else None
            artifact = Artifact(artifact_id=artifact_id, parts=parts, metadata=metadata)
            self._write("last_chunk" if last else "chunk", artifact, last)
        else:
            if not isinstance(content, Artifact):
                content = Artifact(artifact_id=artifact_id, name=name, parts=parts)
            self._write("artifact" if last else "first_chunk", content, last)

    def close_all(self) -> None:
        """Gives each unfinished artifact its last chunk."""
        for artifact_id in list(self._open):
            self._close(artifact_id)

    def _close(self, artifact_id: str) -> None:
        entry = self._open.pop(artifact_id)
        if self._writer.is_pending(entry):
            entry.kind = "artifact" if entry.kind == "first_chunk" else "last_chunk"
        else:
            # The flag needs a chunk to travel on, and a chunk needs a part.
            closing = Artifact(artifact_id=artifact_id, parts=[Part(text="")])
            self._writer.append(entry_of("last_chunk", closing))

    def _id(self, name: str | None) -> str:
        if name not in self._ids:
            self._ids[name] = new_id()
        return self._ids[name]

    def _write(self, kind: Kind, artifact: Artifact, last: bool) -> None:
        entry = entry_of(kind, artifact)
        self._writer.append(entry)
        self._started.add(artifact.artifact_id)
        if last:
            self._open.pop(artifact.artifact_id, None)
        else:
            self._open[artifact.artifact_id] = entry
