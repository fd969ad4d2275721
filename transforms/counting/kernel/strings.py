"""Many strings as slices of one buffer, so that selecting and ordering them copies no text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from transforms.counting.kernel.arrays import Bytes, Ids, Integers, as_bytes, unsigned
from transforms.counting.kernel.compiler import compiled
from transforms.counting.kernel.machine import prefetch
from transforms.counting.kernel.slices import append_bytes


class Slices(NamedTuple):
    """`Strings` as compiled functions take them."""

    data: Bytes
    starts: Integers
    ends: Integers


@dataclass(frozen=True, eq=False)
class Strings:
    """String `i` is `data[starts[i]:ends[i]]`. The slices may overlap and come in any order."""

    data: Bytes
    starts: Integers
    ends: Integers

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        try:
            return cls.from_arrow(pa.array(strings, pa.large_string()))
        except pa.ArrowTypeError as error:
            raise TypeError(f"the elements must be strings: {error}") from None

    @classmethod
    def from_offsets(cls, data: Bytes, offsets: Integers) -> Self:
        return cls(data, offsets[:-1], offsets[1:])

    @classmethod
    def from_lengths(cls, data: Bytes, lengths: np.ndarray) -> Self:
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls.from_offsets(data, offsets)

    @classmethod
    def from_arrow(cls, array: pa.Array) -> Self:
        """Views an Arrow array of text or bytes. A null becomes the empty string."""
        array = array if array.type == pa.large_string() else array.cast(pa.large_binary())
        if array.null_count:
            array = array.fill_null("")
        _, offsets, data = array.buffers()
        edges = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return cls.from_offsets(as_bytes(data or bytearray()), edges.copy())

    @classmethod
    def concatenate(cls, pieces: Sequence["Strings"]) -> Self:
        offsets = np.zeros(sum(map(len, pieces)) + 1, np.int64)
        data, done = np.empty(sum(piece.total_length for piece in pieces), np.uint8), 0
        for piece in pieces:
            _gather(piece.arrays, -1, data, offsets[done:])
            done += len(piece)
        return cls.from_offsets(data, offsets)

    @classmethod
    def constant(cls, content: bytes, count: int) -> Self:
        return cls(as_bytes(content), np.zeros(count, np.int64), np.full(count, len(content)))

    @classmethod
    def zipped(cls, columns: Sequence["Strings"]) -> Self:
        """For each index, the strings of all the columns one after another."""
        offsets = np.zeros(len(columns[0]) + 1, np.int64)
        np.cumsum(sum(column.lengths for column in columns), out=offsets[1:])
        data, places = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
        for column in columns:
            _scatter(column.arrays, data, places, offsets[1:])
        return cls.from_offsets(data, offsets)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, selection: slice | np.ndarray) -> "Strings":
        return Strings(self.data, self.starts[selection], self.ends[selection])

    def __reduce__(self) -> tuple[Any, ...]:
        return Strings.from_lengths, (self.compact().data, self.lengths.astype(np.uint32))

    @property
    def arrays(self) -> Slices:
        return Slices(self.data, self.starts, self.ends)

    @property
    def lengths(self) -> Integers:
        return self.ends - self.starts

    @property
    def total_length(self) -> int:
        return _total_length(self.starts, self.ends)

    def item(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.ends[index]].tobytes()

    def compact(self) -> "Strings":
        """The same strings, one after another in a buffer that holds nothing else."""
        if len(self) and np.array_equal(self.starts[1:], self.ends[:-1]):
            first = self.starts[0]
            return Strings(self.data[first : self.ends[-1]], self.starts - first, self.ends - first)
        return Strings.from_offsets(*self._gather(b""))

    def terminated(self, terminator: bytes) -> "Strings":
        """The same strings in a new buffer, where one byte follows each."""
        data, offsets = self._gather(terminator)
        return Strings(data, offsets[:-1], offsets[1:] - 1)

    def joined(self, groups: np.ndarray) -> "Strings":
        """The strings that each row of `groups` indexes, with spaces between them."""
        return Strings.concatenate(list(self.joined_in_batches(groups, 1 << 20)))

    def joined_in_batches(self, groups: np.ndarray, size: int) -> Iterator["Strings"]:
        """As `joined`, about `size` bytes at a time."""
        groups, room = np.ascontiguousarray(groups, np.uint32), size
        while len(groups):
            data = np.empty(room, np.uint8)
            offsets = np.empty(min(len(groups), size // 16 + 1) + 1, np.int64)
            count = _join(self.arrays, groups.ravel(), groups.shape[1], data, offsets)
            if count:
                yield Strings.from_offsets(data, offsets[: count + 1])
            groups, room = groups[count:], size if count else 2 * room

    def to_arrow(self) -> pa.Array:
        compact = self.compact()
        offsets = pa.py_buffer(np.concatenate([[0], compact.ends]))
        return pa.LargeStringArray.from_buffers(len(self), offsets, pa.py_buffer(compact.data))

    def to_list(self) -> list[str]:
        return self.to_arrow().to_pylist()

    def _gather(self, terminator: bytes) -> tuple[Bytes, Integers]:
        data = np.empty(self.total_length + len(terminator) * len(self), np.uint8)
        offsets = np.zeros(len(self) + 1, np.int64)
        _gather(self.arrays, terminator[0] if terminator else -1, data, offsets)
        return data, offsets


def batches(sizes: Integers, budget: int) -> Iterator[slice]:
    """Cuts a sequence into slices that each weigh about `budget`, or hold one heavier item."""
    totals = np.cumsum(sizes)
    start = 0
    while start < len(sizes):
        end = int(np.searchsorted(totals, totals[start] + budget))
        yield slice(start, end)
        start = end


@compiled
def _total_length(starts: Integers, ends: Integers) -> int:
    total = 0
    for index in range(len(starts)):
        total += ends[index] - starts[index]
    return total


@compiled
def _gather(strings: Slices, terminator: int, out: Bytes, offsets: Integers) -> None:
    """Writes from `offsets[0]` on. A negative terminator is none."""
    (data, starts, ends), at = strings, offsets[0]
    for index in range(len(starts)):
        prefetch(data, starts[unsigned(min(index + 16, len(starts) - 1))])
        at = append_bytes(out, at, data, starts[index], ends[index])
        if terminator >= 0:
            out[unsigned(at)] = terminator
            at += 1
        offsets[unsigned(index + 1)] = at


@compiled
def _scatter(strings: Slices, out: Bytes, places: Integers, limits: Integers) -> None:
    """Writes each string at its place, moves that on, and touches nothing past its limit."""
    data, starts, ends = strings
    for index in range(len(starts)):
        room = out[: limits[index]]
        places[index] = append_bytes(room, places[index], data, starts[index], ends[index])


@compiled
def _join(words: Slices, members: Ids, size: int, out: Bytes, offsets: Integers) -> int:
    """Returns how many rows there was room for."""
    (data, starts, ends), last = words, len(members) - 1
    at = offsets[0] = 0
    for row in range(len(offsets) - 1):
        for index in range(row * size, (row + 1) * size):
            later, soon = (
                members[unsigned(min(index + 32, last))],
                members[unsigned(min(index + 16, last))],
            )
            prefetch(starts, later)
            prefetch(ends, later)
            prefetch(data, starts[soon])
            start, end = starts[members[unsigned(index)]], ends[members[unsigned(index)]]
            if at + end - start >= len(out):
                return row
            at = append_bytes(out, at, data, start, end) + 1
            out[unsigned(at - 1)] = ord(" ")
        at -= 1
        offsets[unsigned(row + 1)] = at
    return len(offsets) - 1
