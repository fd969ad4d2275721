"""Rows as few bytes. Each row leaves out the start that it shares with the one before.

A row is its shared length, the length of the rest and its numbers, seven bits to a byte, and
then the rest of its term.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Integers, Matrix, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import prefetch
from transforms.counting.kernel.records import Records, length_at, number_at
from transforms.counting.kernel.rows import ROW_BYTES, Rows
from transforms.counting.kernel.slices import append_bytes, common_prefix
from transforms.counting.kernel.strings import Strings

_MAX_INTEGER_BYTES = 9


class Packed(NamedTuple):
    content: Bytes
    """Valid only until the next is packed."""
    start: int
    stop: int
    text_length: int


def pack_rows(records: Records, size: int) -> Iterator[Packed]:
    """In slices that each take about `size` bytes when they are unpacked."""
    out, done = np.empty(2 * size + 256, np.uint8), 0
    while done < len(records.places):
        stop, length, text_length = _pack(records, done, size, out)
        if stop > done:
            yield Packed(out[:length], done, stop, text_length)
        else:
            out = np.empty(2 * len(out), np.uint8)
        done = stop


def unpack_rows(content: Bytes, rows: int, width: int, text_length: int) -> Rows:
    text, offsets = np.empty(text_length, np.uint8), np.empty(rows + 1, np.int64)
    numbers = np.empty((rows, width), np.int64)
    _unpack(content, text, offsets, numbers)
    return Rows(Strings.from_offsets(text, offsets), numbers)


@compiled
def _pack(records: Records, first: int, size: int, out: Bytes) -> tuple[int, int, int]:
    data, places, width = records
    at = text_length = previous_start = previous_end = 0
    room = len(out) - _MAX_INTEGER_BYTES * (2 + width)
    for row in range(first, len(places)):
        later = places[unsigned(min(row + 24, len(places) - 1))]
        prefetch(data, later - 16)
        prefetch(data, later + 31)
        start = places[unsigned(row)]
        end = start + length_at(data, start)
        if text_length + ROW_BYTES * (row - first) >= size or at + end - start > room:
            return row, at, text_length
        shared = common_prefix(data, start, end, data, previous_start, previous_end)
        at = _put(out, _put(out, at, shared), end - start - shared)
        for column in range(width):
            at = _put(out, at, number_at(records, start, column))
        at = append_bytes(out, at, data, start + shared, end)
        text_length += end - start
        previous_start, previous_end = start, end
    return len(places), at, text_length


@compiled
def _unpack(packed: Bytes, text: Bytes, offsets: Integers, numbers: Matrix) -> None:
    at = previous = end = offsets[0] = 0
    for row in range(len(numbers)):
        shared, at = _get(packed, at)
        rest, at = _get(packed, at)
        for column in range(numbers.shape[1]):
            numbers[row, column], at = _get(packed, at)
        previous, end = end, append_bytes(text, end, text, previous, previous + shared)
        offsets[row + 1] = end = append_bytes(text, end, packed, at, at + rest)
        at += rest


@inlined
def _put(out: Bytes, at: int, value: int) -> int:
    while value >= 128:
        out[unsigned(at)] = value | 128
        at, value = at + 1, value >> 7
    out[unsigned(at)] = value
    return at + 1


@inlined
def _get(packed: Bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte = int(np.int64(packed[unsigned(at)]))
        value, shift, at = value | (byte & 127) << shift, shift + 7, at + 1
        if byte < 128:
            return value, at
