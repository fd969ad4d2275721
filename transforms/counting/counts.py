"""`Counts`, the packed element that holds one partition of the vocabulary."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from transforms.counting import room
from transforms.counting.elements import Bag
from transforms.counting.kernel.rows import Rows, add_rows
from transforms.counting.kernel.sort import sort
from transforms.counting.kernel.table import Table
from transforms.counting.pages import Page, depth, most_open_pages, paginate, rounds
from transforms.model.totals import Totals

Outcome = TypeVar("Outcome")
_MEMORY_SHARE = 8  # For the rows that go into one table, which takes some times as much.
_BATCH_BYTES = 1 << 22
_SHALLOW = 4
_MOST_LOCAL_DEPTH = 128


@dataclass(eq=False)
class Counts:
    """Rows that stay packed, and are added up only as they are read."""

    pages: list[Page] = field(default_factory=list)
    """Of sorted runs."""
    totals: Totals = field(default_factory=Totals)
    piles: list[Page] = field(default_factory=list)
    """Pages in no order, whose equal terms are brought together by hashing."""
    is_distinct: bool = False
    """Whether the piles are known to hold each term once."""
    merged_rows: int = 0
    """How many rows there were when they were last added up or found shallow."""

    @property
    def stored_rows(self) -> int:
        return sum(page.rows for page in self.pages + self.piles)

    @property
    def is_shallow(self) -> bool:
        """Whether the runs overlap so little that a merge before the last would not pay."""
        local = min(most_open_pages(), _MOST_LOCAL_DEPTH)
        return not self.piles and depth(self.pages) <= (local if room.is_local() else _SHALLOW)

    def compacted(self) -> "Counts":
        """With one row a term."""
        if self._fits_in_a_table:
            return Counts(totals=self.totals, piles=paginate(_hashed(self.piles).records()))
        runs = self.map(lambda rows: paginate(rows.records()))
        return Counts([page for run in runs for page in run], self.totals)

    def bags(self) -> Iterator[Bag]:
        yield Bag.of(Rows.empty(), self.totals)
        yield from map(Bag.of, self.rows())

    def rows(self) -> Iterator[Rows]:
        """Each term once, in byte order, a few megabytes at a time."""
        return self.map(lambda rows: rows)

    def piled(self) -> Iterator[Rows]:
        """The rows of the piles just as they are."""
        return map(_opened, _within(self.piles, _BATCH_BYTES))

    def map(self, function: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        """As `map(function, self.rows())`, but on all free cores."""
        pages = list(self.pages)
        for piles in _within(self.piles, _table_bytes()):
            rows = _opened(piles) if self.is_distinct else _hashed(piles)
            pages += paginate(sort(rows.records()))
        return room.map_ahead(lambda runs: function(Rows.merge(runs)), rounds(pages))

    def map_unordered(self, function: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        """As `map`, for a function that takes rows in any order."""
        if self.is_distinct:
            return room.map_ahead(function, self.piled())
        if self._fits_in_a_table:
            return iter([function(_hashed(self.piles))])
        return self.map(function)

    @property
    def _fits_in_a_table(self) -> bool:
        size = sum(page.size for page in self.piles)
        return not self.pages and 0 < size <= _table_bytes()


def _table_bytes() -> int:
    return room.memory() // _MEMORY_SHARE


def _within(pages: list[Page], budget: int) -> Iterator[list[Page]]:
    group: list[Page] = []
    size = 0
    for page in pages:
        if group and size + page.size > budget:
            yield group
            group, size = [], 0
        group.append(page)
        size += page.size
    if group:
        yield group


def _opened(piles: list[Page]) -> Rows:
    return Rows.concatenate([page.open() for page in piles])


def _hashed(piles: list[Page]) -> Rows:
    rows = sum(page.rows for page in piles)
    table = Table(rows, sum(page.text_length for page in piles))
    sums = np.zeros((rows, piles[0].width), np.int64)
    for page in piles:
        opened = page.open()
        add_rows(sums, table.add(opened.terms), opened.numbers)
    return Rows(table.keys(), sums[: len(table)])
