"""Rows with each term beside its numbers, so that a visit at random costs one miss of the cache.

A record is its numbers, a label of its term's length above its row's index, and its term. Its place
is where the term begins.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Ids, Integers, Matrix, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import load_8, move, move_64, prefetch, store_8
from transforms.counting.kernel.partition import find_homes
from transforms.counting.kernel.strings import Slices, Strings

_SLACK = 64  # After each partition, so that wide loads and stores need no check.


class Records(NamedTuple):
    data: Bytes
    places: Integers
    width: int

    @classmethod
    def of(cls, terms: Strings, numbers: Matrix) -> "Records":
        whole = (records for _, records in lay_out(terms, numbers, 1, terms))
        return next(whole, cls(np.empty(0, np.uint8), np.empty(0, np.int64), numbers.shape[1]))

    def indices(self) -> Integers:
        """Which row each record was."""
        indices = np.empty_like(self.places)
        _read_indices(self, indices)
        return indices

    def term(self, index: int) -> bytes:
        place = self.places[index]
        length = int.from_bytes(self.data[place - 4 : place].tobytes(), "little")
        return self.data[place : place + length].tobytes()


def lay_out(
    terms: Strings, numbers: Matrix, partitions: int, by: Strings
) -> Iterator[tuple[int, Records]]:
    """The non-empty partitions that Hadoop's HashPartitioner makes of `by`, in the rows' order."""
    homes, rows, lengths = find_homes(by, terms.lengths, partitions)
    sizes = lengths + rows * 8 * (numbers.shape[1] + 1) + _SLACK
    data, places = np.empty(sizes.sum(), np.uint8), np.empty(len(terms), np.int64)
    ends = rows.cumsum() - rows
    _lay_out(terms.arrays, numbers, homes, sizes.cumsum() - sizes, ends, data, places)
    for home in np.flatnonzero(rows).tolist():
        yield home, Records(data, places[ends[home] - rows[home] : ends[home]], numbers.shape[1])


@inlined
def length_at(data: Bytes, place: int) -> int:
    return int(load_8(data, place - 8) >> 32)


@inlined
def number_at(records: Records, place: int, column: int) -> int:
    return int(load_8(records.data, place - 8 * (records.width + 1 - column)))


@compiled
def _lay_out(
    terms: Slices,
    numbers: Matrix,
    homes: Ids,
    free_bytes: Integers,
    free_places: Integers,
    data: Bytes,
    places: Integers,
) -> None:
    for row in range(len(places)):
        home, start = homes[row], terms.starts[row]
        at, length = free_bytes[home], terms.ends[row] - start
        for column in range(numbers.shape[1]):
            store_8(data, at, numbers[row, column])
            at += 8
        store_8(data, at, (length << 32) | row)
        if length <= _SLACK and start + _SLACK <= len(terms.data):
            move_64(data, at + 8, terms.data, start)
        else:
            move(data, at + 8, terms.data, start, length)
        prefetch(data, at + 4 * _SLACK)
        places[unsigned(free_places[home])] = at + 8
        free_bytes[home] = at + 8 + length
        free_places[home] += 1


@compiled
def _read_indices(records: Records, indices: Integers) -> None:
    for index, place in enumerate(records.places):
        indices[index] = load_8(records.data, place - 8) & 0xFFFFFFFF
