"""Finds the rows of highest rank in each of many classes, without sorting the rest."""

import numpy as np

from transforms.counting.kernel.arrays import Flags, Integers, unsigned
from transforms.counting.kernel.compiler import compiled, inlined

_LOWEST = np.iinfo(np.int64).min


def flag_rivals(ranks: Integers, classes: Integers, size: int) -> Flags:
    """The rows that lead their class, with all that tie for its last place."""
    return ranks >= _bars(ranks, classes, size)[classes]


def flag_leaders(ranks: Integers, classes: Integers, size: int) -> Flags:
    """`size` rows of each class, or all that it has. Ties go to the earlier row."""
    bars = _bars(ranks, classes, size)
    flags = ranks > bars[classes]
    _fill_places(
        ranks, classes, bars, size - np.bincount(classes[flags], minlength=len(bars)), flags
    )
    return flags


def _bars(ranks: Integers, classes: Integers, size: int) -> Integers:
    """The least rank among each class's leaders."""
    edges = np.append(0, np.clip(np.bincount(classes), 1, size).cumsum())
    heaps = np.full(edges[-1], _LOWEST)
    _keep_highest(ranks, classes, edges, heaps)
    return heaps[edges[:-1]]


@compiled
def _keep_highest(ranks: Integers, classes: Integers, edges: Integers, heaps: Integers) -> None:
    for row in range(len(ranks)):
        first = edges[unsigned(classes[row])]
        if ranks[row] > heaps[unsigned(first)]:
            _replace_least(heaps[first : edges[classes[row] + 1]], ranks[row])


@inlined
def _replace_least(heap: Integers, rank: int) -> None:
    at, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= rank:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = rank


@compiled
def _fill_places(
    ranks: Integers, classes: Integers, bars: Integers, free: Integers, flags: Flags
) -> None:
    for row, kind in enumerate(classes):
        if ranks[row] == bars[kind] and free[kind]:
            flags[row] = True
            free[kind] -= 1
