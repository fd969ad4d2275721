"""The packed elements that travel between the transforms: `Text`, then `Bag`, then `Counts`.

Beam spends microseconds on each element, so each of these carries megabytes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from transforms.counting import room
from transforms.counting.kernel.arrays import Bytes, Integers, Matrix
from transforms.counting.kernel.rows import Rows
from transforms.counting.kernel.strings import Strings
from transforms.model.totals import Totals

_SPELLED_BYTES = 1 << 25  # The most n-gram text that is written out at once.


class Text(ABC):
    """Documents that are read only when asked for, by a step that knows its tokenizer."""

    @property
    def threads(self) -> int:
        """Above 1 if this is one stream that holds several workers' share of the job."""
        return 1

    @abstractmethod
    def blocks(self, cut: bytes | None, ordered: bool, totals: Totals) -> Iterator[Bytes]:
        """Blocks of valid UTF-8 that end at a line end or where `cut` (see `Tokenizer`) allows.

        If `ordered`, documents are whole, each ends in a line feed, and the line ends within one
        are carriage returns. What was read is added to `totals`.
        """


@dataclass(frozen=True, eq=False)
class Bag:
    """Counted terms in no order. A term may have more than one row."""

    words: Strings
    numbers: Matrix
    totals: Totals = field(default_factory=Totals)
    grams: np.ndarray | None = None
    """For n-grams, the indices of each row's words. Otherwise row `i` is word `i`."""
    spellings: Integers | None = None
    """If words hold spaces, rows can spell one n-gram alike. They share an id here, and one of
    them holds the document count of all."""

    sizes: Rows | None = None
    """If only listed terms were counted, how many terms of any kind each class had."""

    @classmethod
    def of(cls, rows: Rows, totals: Totals | None = None) -> "Bag":
        return cls(rows.terms, rows.numbers, totals or Totals())

    def rows(self) -> Iterator[Rows]:
        if self.grams is None:
            yield Rows(self.words, self.numbers)
            return
        done = 0
        for terms in self.words.joined_in_batches(
            self.grams, min(_SPELLED_BYTES, room.memory() // 24)
        ):
            yield Rows(terms, self.numbers[done : done + len(terms)])
            done += len(terms)
