"""Merges sorted runs in a tournament, with offset-value coding.

Each contender has a code that says where it first differs from the row that last beat it, and
what it holds there. Smaller codes sort first, so most matches are one comparison of integers.
"""

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Integers, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import byte_swap, shift_right
from transforms.counting.kernel.slices import common_prefix, load_bytes
from transforms.counting.kernel.strings import Strings

_EQUAL, _UNMATCHED, _EXHAUSTED = 0, 2**63 - 2, 2**63 - 1
_LAST_UNIT = 2**28 - 2  # Offsets count units of four bytes. Differences past this one all tie.


def merge_order(strings: Strings, run_edges: Integers) -> Integers:
    """The indices that merge non-empty runs, where run `i` is `run_edges[i]:run_edges[i + 1]`."""
    order, runs = np.empty(len(strings), np.int64), len(run_edges) - 1
    heads, codes, losers = run_edges[:-1].copy(), np.full(runs, _UNMATCHED), np.full(runs, -1)
    _merge(*strings.arrays, run_edges[1:], heads, codes, losers, np.empty_like(order), order)
    return order


@compiled
def _merge(
    data: Bytes,
    starts: Integers,
    ends: Integers,
    run_ends: Integers,
    heads: Integers,
    codes: Integers,
    losers: Integers,
    next_codes: Integers,
    order: Integers,
) -> None:
    """`losers` is a binary tree of the runs that lost each match. The first steps fill it."""
    runs, run = len(heads), 0
    # Apart from the matches, as these do not wait for each other.
    for row in range(len(order) - 1):
        next_codes[row] = _match(data, starts, ends, row, row + 1)[1]
    for end in run_ends:
        next_codes[end - 1] = _EXHAUSTED
    for step in range(-runs, len(order)):
        if step < 0:
            run = step + runs
        else:
            row = order[unsigned(step)] = heads[unsigned(run)]
            heads[unsigned(run)] = row + 1
            codes[unsigned(run)] = next_codes[unsigned(row)]
        node, code = (run + runs) >> 1, codes[unsigned(run)]
        while node:
            other = losers[unsigned(node)]
            if other < 0:
                losers[unsigned(node)] = run
                break
            other_code = codes[unsigned(other)]
            loses = other_code < code
            if other_code == code and _EQUAL < code < _EXHAUSTED:
                loses, anew = _match(
                    data, starts, ends, heads[unsigned(run)], heads[unsigned(other)]
                )
                codes[unsigned(run if loses else other)] = anew
            swap = (run ^ other) * loses
            losers[unsigned(node)], run, code = other ^ swap, run ^ swap, min(code, other_code)
            node >>= 1


@inlined
def _match(
    data: Bytes, starts: Integers, ends: Integers, left: int, right: int
) -> tuple[bool, int]:
    """Whether the left row sorts after the right, and the later row's code."""
    a, b = unsigned(left), unsigned(right)
    unit = common_prefix(data, starts[a], ends[a], data, starts[b], ends[b]) >> 2
    ours = _unit(data, starts[a] + 4 * unit, ends[a])
    theirs = _unit(data, starts[b] + 4 * unit, ends[b])
    code = (_LAST_UNIT - unit) << 35 | max(ours, theirs) if unit < _LAST_UNIT else 1
    return ours > theirs, _EQUAL if ours == theirs else code


@inlined
def _unit(data: Bytes, start: int, end: int) -> int:
    """Four bytes and how many of them exist, as an integer that sorts as they do."""
    return shift_right(byte_swap(load_bytes(data, start, end)), 32) << 3 | min(end - start, 4)
