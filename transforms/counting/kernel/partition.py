"""Spreads strings over partitions as Hadoop's HashPartitioner does."""

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Ids, Integers, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.strings import Slices, Strings

_STEP = 32
# The powers of 31 from the 32nd down. A window on them weighs up to 32 bytes and ignores the rest.
_WEIGHTS = np.array([pow(31, n, 2**32) for n in range(_STEP, -1, -1)] + [0] * _STEP, np.uint32)


def find_homes(
    strings: Strings, weights: Integers, partitions: int
) -> tuple[Ids, Integers, Integers]:
    """The partition of each string, and for each partition its strings and their total weight."""
    homes, (sizes, lengths) = np.empty(len(strings), np.uint32), np.zeros((2, partitions), np.int64)
    _find_homes(strings.arrays, weights, homes, sizes, lengths)
    return homes, sizes, lengths


@compiled
def _find_homes(
    strings: Slices, weights: Integers, homes: Ids, sizes: Integers, lengths: Integers
) -> None:
    data, starts, ends = strings
    for row in range(len(starts)):
        code = _hash_code(data, starts[row], ends[row]) if len(sizes) > 1 else 0
        homes[row] = home = np.uint32(code & 0x7FFFFFFF) % np.uint32(len(sizes))
        sizes[home] += 1
        lengths[home] += weights[row]


@inlined
def _hash_code(data: Bytes, start: int, end: int) -> int:
    """`Text.hashCode()`, which takes `31 * code + byte` for each signed byte, in its low bits."""
    code = np.uint32(1)
    while start < end:
        first = _STEP - min(end - start, _STEP)
        code = np.uint32(code * _WEIGHTS[unsigned(first)])
        for step in range(min(len(data) - start, _STEP)):  # Nearly always 32, so it vectorizes.
            byte = np.uint32(np.int8(data[unsigned(start + step)]))
            code = np.uint32(code + np.uint32(byte * _WEIGHTS[unsigned(first + 1 + step)]))
        start += _STEP
    return int(code)
