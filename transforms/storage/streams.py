"""Streams of bytes that are read straight into the reader's own buffer."""

import io
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

_SKIP_BYTES = 1 << 20
_MOST_CURSORS = 8


class Stream(io.RawIOBase):
    def readable(self) -> bool:
        return True


class Chunks(Stream):
    """Any buffers, one after another."""

    def __init__(self, chunks: Iterable[Any]) -> None:
        self._chunks = iter(chunks)
        self._rest = np.empty(0, np.uint8)

    def readinto(self, buffer: Any) -> int:
        while not len(self._rest) and (chunk := next(self._chunks, None)) is not None:
            self._rest = np.frombuffer(chunk, np.uint8)
        size = min(len(buffer), len(self._rest))
        np.frombuffer(buffer, np.uint8)[:size] = self._rest[:size]  # NumPy copies without the GIL.
        self._rest = self._rest[size:]
        return size


class Peeked(Stream):
    """A stream whose first bytes can be looked at, and are then read like the rest."""

    def __init__(self, stream: Any, size: int) -> None:
        head = np.empty(size, np.uint8)
        self.head = head[: fill(stream, head)].tobytes()
        self._first = io.BytesIO(self.head)
        self._rest = stream if len(self.head) == size else self._first

    def readinto(self, buffer: Any) -> int:
        return self._first.readinto(buffer) or self._rest.readinto(buffer)


class Window(Stream):
    """A stretch of a file that can seek, and that others may read meanwhile."""

    def __init__(self, file: Any, start: int, size: int) -> None:
        self._file, self._position, self._end = file, start, start + size

    def readinto(self, buffer: Any) -> int:
        wanted = memoryview(buffer)[: self._end - self._position]
        self._file.seek(self._position)
        size = self._file.readinto(wanted)
        if len(wanted) and not size:
            raise EOFError
        self._position += size
        return size


@dataclass
class _Cursor:
    stream: Any
    closing: ExitStack
    position: int = 0


class Rewinding(Stream):
    """Seeks in what can only be read from its start, by opening it again.

    Readers of columns move forward at several places in turn, so it keeps a stream for each.
    """

    def __init__(self, reopen: Callable[[], AbstractContextManager[Any]]) -> None:
        self._reopen, self._position = reopen, 0
        self._cursors: list[_Cursor] = []
        self._size: int | None = None

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self._size is None:
            self._position += _SKIP_BYTES
            self._cursor()
        self._position = offset + (0, self._position, self._size or 0)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        cursor = self._cursor()
        size = fill(cursor.stream, buffer)
        cursor.position += size
        self._position += size
        return size

    def close(self) -> None:
        while self._cursors:
            self._cursors.pop().closing.close()

    def _cursor(self) -> _Cursor:
        """The nearest one behind our position, moved up to it."""
        behind = (each for each in self._cursors if each.position <= self._position)
        cursor = max(behind, key=lambda each: each.position, default=None) or self._new_cursor()
        while cursor.position < self._position:
            skipped = fill(
                cursor.stream, bytearray(min(self._position - cursor.position, _SKIP_BYTES))
            )
            cursor.position += skipped
            if not skipped:
                self._size = cursor.position
                break
        return cursor

    def _new_cursor(self) -> _Cursor:
        if len(self._cursors) == _MOST_CURSORS:
            self._cursors.pop(0).closing.close()
        closing = ExitStack()
        self._cursors.append(_Cursor(closing.enter_context(self._reopen()), closing))
        return self._cursors[-1]


def fill(stream: Any, buffer: Any) -> int:
    """Reads until `buffer` is full or the stream has ended. Returns how many bytes came."""
    view, filled = memoryview(buffer).cast("B"), 0
    while filled < len(view) and (size := stream.readinto(view[filled:])):
        filled += size
    return filled
