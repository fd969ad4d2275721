"""Terms with their numbers, and what can be done to many at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Integers, Matrix, as_bytes, unsigned
from transforms.counting.kernel.compiler import compiled
from transforms.counting.kernel.machine import prefetch
from transforms.counting.kernel.merge import merge_order
from transforms.counting.kernel.records import Records, lay_out
from transforms.counting.kernel.slices import append_bytes, common_prefix
from transforms.counting.kernel.sort import sort
from transforms.counting.kernel.strings import Slices, Strings, batches
from transforms.counting.kernel.table import Table
from transforms.model.errors import WordCountError

ROW_BYTES = 16
"""What a row takes in memory besides its text."""
_OVERFLOW = "a count has passed the limit of 2^63 - 1"
_MAX_COUNT = 2**63 - 1


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `i` is `terms[i]` and `numbers[i]`: the measures of a `Schema`, the count first."""

    terms: Strings
    numbers: Matrix

    @classmethod
    def empty(cls) -> Self:
        return cls(Strings.of([]), np.empty((0, 1), np.int64))

    @classmethod
    def concatenate(cls, pieces: Sequence["Rows"]) -> Self:
        pieces = [piece for piece in pieces if len(piece)]
        if not pieces:
            return cls.empty()
        terms = Strings.concatenate([piece.terms for piece in pieces])
        return cls(terms, np.concatenate([piece.numbers for piece in pieces]))

    @classmethod
    def merge(cls, runs: Sequence["Rows"]) -> "Rows":
        """Sorted runs as one, with the numbers of equal neighbours added."""
        if len(runs) == 1:
            return runs[0]._collect(np.arange(len(runs[0])))
        rows = cls.concatenate(runs)
        edges = np.cumsum([0, *filter(None, map(len, runs))])
        return rows._collect(merge_order(rows.terms, edges))

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, selection: slice | np.ndarray) -> "Rows":
        if isinstance(selection, np.ndarray) and selection.dtype == np.bool_:
            selection = np.flatnonzero(selection)  # Once, and not for each array.
        return Rows(self.terms[selection], self.numbers[selection])

    @property
    def counts(self) -> Integers:
        return self.numbers[:, 0]

    @property
    def width(self) -> int:
        """How many numbers a row has."""
        return self.numbers.shape[1]

    def records(self) -> Records:
        return Records.of(self.terms, self.numbers)

    def partitioned(
        self, partitions: int, by: Strings | None = None
    ) -> Iterator[tuple[int, Records]]:
        """By the hash of each term, or of the string that `by` has for it."""
        return lay_out(self.terms, self.numbers, partitions, self.terms if by is None else by)

    def position(self, key: bytes) -> int:
        """How many rows of a sorted run sort before `key`."""
        return _position(self.terms.arrays, as_bytes(key))

    def sorted(self) -> "Rows":
        """In byte order, with one row a term."""
        return self._collect(sort(self.records()).indices())

    def summed(self) -> "Rows":
        """With one row a term, in order of appearance."""
        table = Table()
        targets = table.add(self.terms)
        sums = np.zeros((len(table), self.width), np.int64)
        add_rows(sums, targets, np.ascontiguousarray(self.numbers))
        return Rows(table.keys(), sums)

    def widened(self, *columns: np.ndarray) -> "Rows":
        return Rows(self.terms, np.column_stack([self.numbers, *columns]))

    def in_batches(self) -> Iterator["Rows"]:
        """Few enough at a time to make Python objects of."""
        return map(self.__getitem__, batches(self.terms.lengths + ROW_BYTES, 1 << 20))

    def _collect(self, order: Integers) -> "Rows":
        text = np.empty(self.terms.total_length, np.uint8)
        offsets = np.empty(len(order) + 1, np.int64)
        numbers = np.empty((len(order), self.width), np.int64)
        size = _collect(self.terms.arrays, self.numbers, order, text, offsets, numbers)
        if size < 0:
            raise WordCountError(_OVERFLOW)
        return Rows(
            Strings.from_offsets(text[: offsets[size]], offsets[: size + 1]), numbers[:size]
        )


def exact_sum(counts: Integers) -> int:
    """In halves, as the sum of counts that each fit in 64 bits may not."""
    return (int((counts >> 32).sum()) << 32) + int((counts & 0xFFFFFFFF).sum())


def add_rows(sums: Matrix, targets: Integers, numbers: Matrix) -> None:
    """Adds each row of `numbers` to the row of `sums` that `targets` names."""
    if not _add_rows(sums, targets, numbers):
        raise WordCountError(_OVERFLOW)


@compiled
def _add_rows(sums: Matrix, targets: Integers, numbers: Matrix) -> bool:
    for row, target in enumerate(targets):
        for column in range(numbers.shape[1]):
            if sums[target, column] > _MAX_COUNT - numbers[row, column]:
                return False
            sums[target, column] += numbers[row, column]
    return True


@compiled
def _position(terms: Slices, term: Bytes) -> int:
    low, high = 0, len(terms.starts)
    while low < high:
        row = (low + high) >> 1
        start, end = terms.starts[row], terms.ends[row]
        shared = common_prefix(terms.data, start, end, term, 0, len(term))
        has_ended = start + shared == end
        is_before = shared < len(term) and (has_ended or terms.data[start + shared] < term[shared])
        low, high = (row + 1, high) if is_before else (low, row)
    return low


@compiled
def _collect(
    terms: Slices,
    numbers: Matrix,
    order: Integers,
    text: Bytes,
    offsets: Integers,
    sums: Matrix,
) -> int:
    """Copies rows out in `order`, adding equal neighbours. Returns how many, or -1 on overflow."""
    data, starts, ends = terms
    size = offsets[0] = 0
    previous_start, previous_end = 0, -1
    for step in range(len(order)):
        prefetch(data, starts[unsigned(order[unsigned(min(step + 16, len(order) - 1))])])
        row = unsigned(order[step])
        start, end = starts[row], ends[row]
        shared = common_prefix(data, start, end, data, previous_start, previous_end)
        if (shared == end - start) & (shared == previous_end - previous_start):
            for column in range(numbers.shape[1]):
                if sums[size - 1, column] > _MAX_COUNT - numbers[row, column]:
                    return -1
                sums[size - 1, column] += numbers[row, column]
        else:
            offsets[unsigned(size + 1)] = append_bytes(
                text, offsets[unsigned(size)], data, start, end
            )
            for column in range(numbers.shape[1]):
                sums[unsigned(size), column] = numbers[row, column]
            size += 1
        previous_start, previous_end = start, end
    return size
