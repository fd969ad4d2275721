"""The CRC-32 of a part file. Those of its pieces combine, so workers can share the reading."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from isal.isal_zlib import crc32, crc32_combine


class ChecksumWriter(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file, self._size, self.checksum = file, 0, 0

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self._file.write(content)
        self.checksum = crc32(content, self.checksum)
        self._size += len(content)
        return len(content)

    def tell(self) -> int:
        return self._size


@dataclass
class Receipt:
    """What was read from one piece of a part."""

    part: str
    start: int
    size: int = 0
    checksum: int = 0
    rows: int = 0
    words: int = 0

    def observe(self, stored: Any) -> None:
        self.checksum = crc32(stored, self.checksum)
        self.size += len(stored)


def combined(pieces: Iterable[tuple[int, int]]) -> int:
    """From the size and the checksum of each piece in turn."""
    whole = 0
    for size, checksum in pieces:
        whole = crc32_combine(whole, checksum, size)
    return whole


def spelled(checksum: int) -> str:
    return f"crc32:{checksum:08x}"
