"""Finds the spans of a text: the stretches between its separators."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Flags, Integers, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import count_ones, pack_64_flags, trailing_zeros
from transforms.counting.kernel.strings import Strings

Marker = Callable[[Bytes, Flags], None]
"""Sets `flags[i]` to whether `text[i]` is a separator."""

NO_CUTS = np.empty(0, np.int64)
_UNROLLED = 12  # Prose rarely has more spans than this in 64 bytes.


@dataclass(frozen=True)
class AnyOf:
    """The marker for a set of up to six bytes."""

    separators: bytes

    def __call__(self, text: Bytes, flags: Flags) -> None:
        _mark_any(text, flags, *self.separators.ljust(6, self.separators[:1]))


def flag_separators(text: Bytes, mark: Marker) -> Flags:
    """A flag for each byte, and set flags after them up to a multiple of 64."""
    flags = np.empty((len(text) // 64 + 1) * 64, np.bool_)
    flags[len(text) :] = True
    mark(text, flags)
    return flags


def find_spans(text: Bytes, mark: Marker, cuts: Integers = NO_CUTS) -> Strings:
    """The non-empty spans of `text`, in order.

    `cuts` may have a bit for each byte, set where a span begins just as another ends.
    """
    flags = flag_separators(text, mark)
    starts, ends = np.empty((2, _count_spans(flags, cuts) + _UNROLLED), np.int64)
    count = _find_edges(flags, cuts, starts, ends)
    return Strings(text, starts[:count], ends[:count])


@inlined
def is_among(byte: int, first: int, count: int) -> bool:
    """Arithmetic that stays within bytes vectorizes 64 wide."""
    return bool(np.uint8(byte - np.uint8(first)) < np.uint8(count))


@compiled
def _mark_any(text: Bytes, flags: Flags, a: int, b: int, c: int, d: int, e: int, f: int) -> None:
    # Comparisons vectorize, where a lookup table would not.
    for index in range(len(text)):
        found = False
        for separator in (a, b, c, d, e, f):
            found |= text[index] == np.uint8(separator)
        flags[index] = found


@compiled
def _count_spans(flags: Flags, cuts: Integers) -> int:
    count, carry = 0, 1
    for base in range(0, len(flags), 64):
        separators = pack_64_flags(flags, base)
        count += count_ones(~separators & (separators << 1 | carry))
        carry = int(separators < 0)
    for bits in cuts:
        count += count_ones(bits)
    return count


@compiled
def _find_edges(flags: Flags, cuts: Integers, starts: Integers, ends: Integers) -> int:
    opened, closed, carry = 0, 0, 1
    for base in range(0, len(flags), 64):
        separators = pack_64_flags(flags, base)
        after_separator, cut = separators << 1 | carry, cuts[base >> 6] if len(cuts) else 0
        opened = _append_positions(starts, opened, base, ~separators & after_separator | cut)
        closed = _append_positions(ends, closed, base, separators & ~after_separator | cut)
        carry = int(separators < 0)
    return closed


@inlined
def _append_positions(positions: Integers, count: int, base: int, bits: int) -> int:
    """Writes a fixed number at a time, spares included, so that no branch depends on each bit."""
    total = count + count_ones(bits)
    while count < total:
        for step in range(_UNROLLED):
            positions[unsigned(count + step)] = base + trailing_zeros(bits)
            bits &= bits - 1
        count += _UNROLLED
    return total
