"""One local bzip2 file, decompressed on several cores."""

import re
from collections.abc import Callable
from typing import Any

from transforms.storage.location import Location
from transforms.storage.streams import Stream

_EMPTY_STREAMS = re.compile(rb"(?:BZh[1-9]\x17rE8P\x90\0\0\0\0)*")
_MOST_REST = (1 << 20) + 1  # Not a whole number of those.


class ParallelBzip2(Stream):
    _file: Any = None

    def __init__(self, location: Location, threads: int, observe: Callable[[Any], None]) -> None:
        """`observe` hears how many more stored bytes have been read, as a range."""
        self._location, self._threads, self._observe, self._done = location, threads, observe, 0

    def readinto(self, buffer: Any) -> int:
        import indexed_bzip2

        try:
            if self._file is None:
                self._file = indexed_bzip2.IndexedBzip2File(self._location.url, self._threads)
            size: int = self._file.readinto(buffer)
        except (RuntimeError, ValueError) as error:
            raise OSError(str(error) or "not bzip2") from error
        done = -(-self._file.tell_compressed() // 8)
        self._observe(range(self._done, done))
        self._done = done
        if not (size or _EMPTY_STREAMS.fullmatch(self._location.read(done, done + _MOST_REST))):
            # The library would only warn.
            raise OSError(f"there is no bzip2 stream at byte {done}")
        return size

    def close(self) -> None:
        if self._file:
            self._file.close()
