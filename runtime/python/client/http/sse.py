"""Server-sent events, read from bytes that may be split anywhere."""

from collections.abc import Iterator

from pydantic_core import from_json

from ...tables import client as table
from ..errors import ResponseTooLargeError

EVENT_STREAM = "text/event-stream"

_BOM = b"\xef\xbb\xbf"


class EventDecoder:
    """Yields the data of each event, holding at most `limit` bytes of an unfinished one."""

    def __init__(self, limit: int, *, is_lines: bool = False) -> None:
        self._limit = limit
        self._is_lines = is_lines
        self._line = bytearray(b"data:" if is_lines else b"")
        self._data: list[bytes] = []
        self._size = 0
        self._after_cr = False
        self._name = ""

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """Take the next bytes of the body, and yield the events that they complete.

        No bytes are the end of the body. It ends an event too, unless that was cut off.
        """
        if not chunk:
            yield from filter(_is_json, self.feed(b"\r\r"))
            return
        if self._is_lines:
            # Each line of JSON is framed as an event.
            chunk = chunk.replace(b"\n", b"\n\ndata:")
        rest = chunk.removeprefix(b"\n") if self._after_cr else chunk
        self._after_cr = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            line = piece.rstrip(b"\r\n")
            if self._size + len(self._line) + len(line) > self._limit:
                raise ResponseTooLargeError(table.event_too_large(self._limit))
            if len(line) == len(piece):
                self._line += line
                return
            if self._line:
                line = bytes(self._line) + line
                self._line.clear()
            if not line:
                data = b"\n".join(self._data)
                is_keep_alive = self._name in table.KEEP_ALIVE_EVENTS
                self._data, self._size, self._name = [], 0, ""
                if data and not is_keep_alive:
                    yield data
            elif (field := line.removeprefix(_BOM)).startswith(b"data:"):
                self._data.append(field[5:].removeprefix(b" "))
                self._size += len(line)
            elif field.startswith(b"event:"):
                self._name = field[6:].removeprefix(b" ").decode(errors="replace")


def _is_json(data: bytes) -> bool:
    try:
        from_json(data)
    except ValueError:
        return False
    return True
