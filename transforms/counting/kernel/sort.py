"""Puts records in the byte order of their terms."""

import secrets

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Integers, Matrix, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import (
    byte_swap,
    count_below_16,
    fold_multiply,
    load_8,
    prefetch,
    shift_right,
)
from transforms.counting.kernel.records import Records, length_at
from transforms.counting.kernel.slices import common_prefix

_SMALL = 16  # So many keys are ranked by comparing each with all.
_KEY_BYTES = 7
_GOES_ON = 8  # A key's length field when the term has more bytes than the key holds.


def sort(records: Records) -> Records:
    """In place."""
    data, places, _ = records
    if not _is_sorted(data, places):
        stack = np.empty((len(places) // 2 + 2, 4), np.int64)  # Only its first rows are touched.
        scratch = np.empty(2 * _SMALL, np.int64)
        _sort(data, places, np.empty_like(places), stack, scratch, secrets.randbits(63))
    return records


@compiled
def _is_sorted(data: Bytes, places: Integers) -> bool:
    index = 1
    while index < len(places) and not _is_after(data, places[index - 1], places[index]):
        index += 1
    return index >= len(places)


@compiled
def _sort(
    data: Bytes, places: Integers, keys: Integers, stack: Matrix, scratch: Integers, random: int
) -> None:
    """Multikey quicksort on integer keys that each hold seven bytes of a term.

    Terms with equal keys get new keys, from past all that they share, so a prefix is read once.
    A row of `stack` is a range still to sort, its depth, and whether its keys are stale.
    """
    top = _push(stack, 0, 0, len(places), 0, 1)
    while top:
        top -= 1
        low, high, depth = stack[top, 0], stack[top, 1], stack[top, 2]
        if stack[top, 3]:
            depth = _load_keys(data, places, keys, low, high, depth)

        if high - low <= _SMALL:
            _rank_sort(keys, places, low, high, scratch)
            first = low
            for at in range(low + 1, high + 1):
                if at < high and keys[unsigned(at)] == keys[unsigned(first)]:
                    continue
                if at - first > 1 and keys[unsigned(first)] & _GOES_ON:
                    top = _push(stack, top, first, at, depth + _KEY_BYTES, 1)
                first = at
            continue

        random = fold_multiply(random + 1, 0x5851F42D4C957F2D)
        pivot = _median_of_three(keys, low, high, random)
        middle = _partition(keys, places, low, high, pivot)
        if middle == low:  # The pivot is the least key: now is the time to split off its equals.
            middle = _partition(keys, places, low, high, pivot + 1)
            if pivot & _GOES_ON:
                top = _push(stack, top, low, middle, depth + _KEY_BYTES, 1)
        else:
            top = _push(stack, top, low, middle, depth, 0)
        top = _push(stack, top, middle, high, depth, 0)


@inlined
def _load_keys(
    data: Bytes, places: Integers, keys: Integers, low: int, high: int, depth: int
) -> int:
    """Returns their depth, which is past `depth` if all the terms go on alike."""
    first = places[unsigned(low)]
    first_end = first + length_at(data, first)
    for at in range(low + 1, high):
        prefetch(data, places[unsigned(min(at + 16, len(places) - 1))] + depth)
        place = places[unsigned(at)]
        end = place + length_at(data, place)
        first_end = (
            first + depth + common_prefix(data, first + depth, first_end, data, place + depth, end)
        )
        if first_end - first < depth + 2:
            first_end = first + depth
            break
    for at in range(low, high):
        prefetch(data, places[unsigned(min(at + 24, len(places) - 1))] + depth)
        keys[unsigned(at)] = _key(data, places[unsigned(at)], first_end - first)
    return int(first_end - first)


@inlined
def _key(data: Bytes, place: int, depth: int) -> int:
    """Seven bytes, then the length, which tells a short term from one that ends in NULs."""
    length = min(length_at(data, place) - depth, _GOES_ON)
    unwanted = 8 * (_KEY_BYTES - min(length, _KEY_BYTES))
    bytes_ = shift_right(byte_swap(load_8(data, place + depth)), 8)
    return int((bytes_ >> unwanted << unwanted << 4) | length)


@inlined
def _is_after(data: Bytes, left: int, right: int) -> bool:
    left_end, right_end = left + length_at(data, left), right + length_at(data, right)
    depth = common_prefix(data, left, left_end, data, right, right_end)
    return _key(data, left, depth) > _key(data, right, depth)


@inlined
def _push(stack: Matrix, top: int, low: int, high: int, depth: int, stale: int) -> int:
    row = unsigned(top)
    stack[row, 0], stack[row, 1], stack[row, 2], stack[row, 3] = low, high, depth, stale
    return top + (high - low > 1)


@inlined
def _median_of_three(keys: Integers, low: int, high: int, random: int) -> int:
    a = keys[unsigned(low + (((random & 0xFFFFF) * (high - low)) >> 20))]
    b = keys[unsigned(low + ((((random >> 20) & 0xFFFFF) * (high - low)) >> 20))]
    c = keys[unsigned(low + ((((random >> 40) & 0xFFFFF) * (high - low)) >> 20))]
    return int(max(min(a, b), min(max(a, b), c)))


@inlined
def _partition(keys: Integers, places: Integers, low: int, high: int, pivot: int) -> int:
    """Moves the keys below `pivot` to the front. It swaps always, to branch never."""
    front = unsigned(low)
    for at in range(unsigned(low), unsigned(high)):
        key = keys[at]
        keys[at], keys[front] = keys[front], key
        places[at], places[front] = places[front], places[at]
        front += unsigned(key < pivot)
    return int(np.int64(front))


@inlined
def _rank_sort(keys: Integers, places: Integers, low: int, high: int, scratch: Integers) -> None:
    """A key goes after as many as are below it. Its lane in the last bits makes each distinct."""
    for lane in range(_SMALL):
        at = unsigned(min(low + lane, high - 1))
        scratch[lane] = (keys[at] << 4) | lane | -(low + lane >= high)
        scratch[_SMALL + lane] = places[at]
    for lane in range(high - low):
        at = unsigned(low + count_below_16(scratch, scratch[lane]))
        keys[at], places[at] = shift_right(scratch[lane], 4), scratch[_SMALL + lane]
