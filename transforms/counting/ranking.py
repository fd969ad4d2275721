"""Rows by falling count, or by any other column. Ties go to the term that sorts first."""

from dataclasses import dataclass

import numpy as np

from transforms.counting import marks, scores
from transforms.counting.classes import class_ids
from transforms.counting.kernel.arrays import Integers
from transforms.counting.kernel.leaders import flag_leaders, flag_rivals
from transforms.counting.kernel.records import Records
from transforms.counting.kernel.rows import Rows
from transforms.counting.kernel.search import split_at_first
from transforms.counting.kernel.strings import Strings
from transforms.model.schema import Schema

_RANK_BYTES = 8
_HIGHEST = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Ranking:
    schema: Schema
    column: str

    def __post_init__(self) -> None:
        self.schema.require_column(self.column)

    def ranks(self, rows: Rows) -> Integers:
        """Integers in the order of the column."""
        values = scores.column(rows, self.schema, self.column)
        if values.dtype == np.int64:
            return values
        bits = values.view(np.int64)
        return bits ^ ((bits >> 63) & _HIGHEST)

    def top(self, rows: Rows, size: int, by_class: bool = True) -> Rows:
        """The `size` highest rows, of each class or of all, in byte order."""
        if len(rows) <= size:
            return rows.sorted()
        rivals = rows[flag_rivals(self.ranks(rows), self._classes(rows, by_class), size)].sorted()
        return rivals[
            flag_leaders(self.ranks(rivals), self._classes(rivals, by_class), size)
        ].sorted()

    def order(self, rows: Rows) -> Integers:
        """The indices that rank rows which come in byte order, whatever their groups."""
        return _falling(self.ranks(rows))

    def ranked(self, rows: Rows) -> Records:
        """From byte order to ours. Keys get their ranks in front, so that they merge as any do."""
        ranks = self.ranks(rows)
        order, spelled = _falling(ranks), (_HIGHEST - ranks).astype(">i8").view(np.uint8)
        fronts = Strings.from_offsets(spelled, np.arange(0, len(spelled) + 1, _RANK_BYTES))
        keys = [fronts, rows.terms]
        if self.schema.is_grouped:
            labels, groups, terms = marks.split_keys(rows.terms)
            order = order[_falling(len(labels) - groups[order])]
            keys = [labels[groups], Strings.constant(b" ", len(rows)), fronts, terms]
        records = Records.of(Strings.zipped(keys), rows.numbers)
        return records._replace(places=records.places[order])

    def unranked(self, rows: Rows) -> Rows:
        labels, rest = None, rows.terms
        if self.schema.is_grouped:
            labels, rest = split_at_first(rows.terms, b" ")
        terms = Strings(rest.data, rest.starts + _RANK_BYTES, rest.ends)
        return Rows(terms if labels is None else marks.joined(labels, terms), rows.numbers)

    def _classes(self, rows: Rows, by_class: bool) -> Integers:
        if by_class:
            return class_ids(rows.terms, self.schema.has_lengths)
        return np.zeros(len(rows), np.int64)


def _falling(ranks: Integers) -> Integers:
    """The indices that sort by falling rank. Ties keep their order."""
    if ranks.min(initial=0) < 0:
        return np.argsort(~ranks, kind="stable")
    # NumPy sorts 16-bit keys in linear time, and few counts need more.
    order = np.argsort(~np.minimum(ranks, 0xFFFF).astype(np.uint16), kind="stable")
    high = order[: np.count_nonzero(ranks >= 0xFFFF)]
    high[:] = high[np.argsort(~ranks[high], kind="stable")]
    return order
