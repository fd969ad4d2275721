"""Turns text into bags of counted terms, within a fixed amount of memory."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from transforms.counting import room
from transforms.counting.classes import SizeCounter
from transforms.counting.elements import Bag, Text
from transforms.counting.gram_counter import GramCounter
from transforms.counting.kernel.arrays import Integers
from transforms.counting.kernel.rows import Rows
from transforms.counting.kernel.sequences import Sequence, grown
from transforms.counting.kernel.table import Table
from transforms.counting.phrases import PhraseIndex, Phrases
from transforms.counting.sequencer import Sequencer
from transforms.counting.tokenizers import make_tokenizer
from transforms.model.errors import WordCountError
from transforms.model.options import Terms
from transforms.model.totals import Totals

# A tally is emptied when its tables hold this share of a worker's memory. They may have allocated
# twice that, and the bag is still there when they fill again.
_MEMORY_SHARE = 6
_FIRST_BYTES = 112 << 20
_SAMPLE_STEP, _MOST_SAMPLED, _RETURNING_SHARE = 256, 1 << 17, 0.7
# Counting a document once a term needs all its terms at hand, so one may overfill a tally.
MAX_DOCUMENT_BYTES = 4 << 30


@dataclass(frozen=True)
class Tallying:
    """All that a tally needs to know."""

    terms: Terms
    is_grouped: bool = False
    only: Phrases | None = None

    @property
    def needs_order(self) -> bool:
        return self.terms.need_order or self.is_grouped or self.only is not None

    def new_tally(self) -> "Tally":
        if self.only:
            return _PhraseTally(self, self.only.index)
        return (
            _SequenceTally(self, self.terms.lengths) if self.needs_order else _WordTally(self.terms)
        )


class _Budget:
    """How much a tally may hold. Small tables are faster, unless the same terms keep returning."""

    def __init__(self) -> None:
        self._most = room.memory() // _MEMORY_SHARE
        self._bytes = min(_FIRST_BYTES, self._most)
        self._emptied = Table()  # A sample of the keys of earlier bags.

    def new_table(self) -> Table:
        return Table(likely_bytes=self.likely_bytes)

    @property
    def likely_bytes(self) -> int:
        """Memory that is never touched costs nothing, unless it is scarce."""
        return self._bytes if 3 * self._bytes < self._most else 0

    def is_spent(self, used: int, table: Table) -> bool:
        if used < self._bytes or self._bytes == self._most:
            return used >= self._bytes
        sample = table.keys()[np.arange(0, len(table), _SAMPLE_STEP)]
        returned = np.count_nonzero(table.find(self._emptied.keys()) >= 0)
        if returned > len(sample) * _RETURNING_SHARE:
            self._bytes = min(2 * self._bytes, self._most)
            return False
        if len(self._emptied) < _MOST_SAMPLED:
            self._emptied.add(sample)
        return True


class Tally(ABC):
    def __init__(self, terms: Terms) -> None:
        self._terms, self._tokenizer = terms, make_tokenizer(terms)
        self._totals = Totals()
        self._budget = _Budget()

    @abstractmethod
    def add(self, text: Text) -> Iterator[Bag]:
        """Counts `text`, and yields a bag whenever the tables are full."""

    @abstractmethod
    def take(self) -> list[Bag]:
        """Everything counted since the last bags."""


class _WordTally(Tally):
    """Counts spans, and tokenizes each distinct one only when the bag is taken."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(replace(terms, within_phrases=False))
        self._spans = self._budget.new_table()

    def add(self, text: Text) -> Iterator[Bag]:
        for block in text.blocks(self._tokenizer.cut, False, self._totals):
            self._spans.add(self._tokenizer.spans(block))
            if self._budget.is_spent(self._spans.used_bytes, self._spans):
                yield from self.take()

    def take(self) -> list[Bag]:
        words, counts = self._spans.take()
        if not self._tokenizer.keeps_spans:
            for share in self._tokenizer.batches(words):
                found, parents = self._tokenizer.split(words[share])
                self._spans.add(found, counts[share][parents])  # Empty now, and already large.
            words, counts = self._spans.take()
        return [Bag(words, counts.reshape(-1, 1), self._totals.take())]


class _SequenceTally(Tally):
    """Reads words in order, for a counter of each length."""

    def __init__(self, tallying: Tallying, lengths: Collection[int]) -> None:
        super().__init__(tallying.terms)
        self._is_grouped = tallying.is_grouped
        self._sequencer = Sequencer(self._terms, max(lengths), self._budget.likely_bytes)
        self._counters = {
            length: GramCounter(self._terms, length, self._is_grouped, self._budget.new_table())
            for length in lengths
        }

    def add(self, text: Text) -> Iterator[Bag]:
        for block in text.blocks(self._tokenizer.cut, True, self._totals):
            sequence, documents = self._sequencer.read(block)
            words, first_document = self._sequencer.words, self._totals.documents + 1
            for length, lasts in self._wanted(sequence):
                self._counters[length].add(sequence, lasts, words, first_document)
            self._totals.documents += documents
            must_go_on = self._terms.document_frequency and block[-1] != ord("\n")
            used = sum(each.used_bytes for each in self._counters.values())
            used += self._sequencer.used_bytes
            if not must_go_on and self._budget.is_spent(used, self._sequencer.spans):
                yield from self.take()
            elif used > MAX_DOCUMENT_BYTES:
                raise WordCountError(
                    f"the distinct terms of one document take more than {MAX_DOCUMENT_BYTES >> 30} "
                    "GiB, too much to track its document frequency"
                )

    def take(self) -> list[Bag]:
        words = self._sequencer.take_words()
        first, *rest = (counter.take(words) for counter in self._counters.values())
        return [replace(first, totals=self._totals.take()), *rest]

    def _wanted(self, sequence: Sequence) -> Iterator[tuple[int, Integers]]:
        """Each length, and its n-grams to count."""
        return ((length, sequence.lasts(length)) for length in self._counters)


class _PhraseTally(_SequenceTally):
    """Counts the listed n-grams, and notes only how many the others are."""

    def __init__(self, tallying: Tallying, phrases: PhraseIndex) -> None:
        super().__init__(tallying, phrases.lengths)
        self._phrases = phrases
        self._start()

    def take(self) -> list[Bag]:
        bags, sizes = super().take(), self._sizes.rows()
        self._start()
        # Spelled out, the few rows can travel without all the words of the text.
        found = Rows.concatenate([rows for bag in bags for rows in bag.rows()])
        return [Bag(found.terms, found.numbers, bags[0].totals, sizes=sizes)]

    def _start(self) -> None:
        self._dictionary, self._translated = np.zeros(0, np.int64), 0
        self._sizes = SizeCounter()

    def _wanted(self, sequence: Sequence) -> Iterator[tuple[int, Integers]]:
        words = self._sequencer.words
        self._sizes.add(sequence, self._counters.keys(), words if self._is_grouped else None)
        self._dictionary = grown(self._dictionary, len(words))
        fresh = slice(self._translated, len(words))
        self._dictionary[fresh] = self._phrases.vocabulary.find(words[fresh])
        self._translated = len(words)
        return self._phrases.find(sequence.translated(self._dictionary))
