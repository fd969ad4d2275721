"""Integer work on text in order, for n-grams and document frequency."""

from typing import NamedTuple

import numpy as np

from transforms.counting.kernel.arrays import Flags, Ids, Integers, Matrix, unsigned
from transforms.counting.kernel.compiler import compiled
from transforms.counting.kernel.machine import count_ones, pack_64_flags, prefetch
from transforms.counting.kernel.spans import AnyOf, flag_separators
from transforms.counting.kernel.strings import Strings

# In a lexicon, these stand for the marks: a label's id has this bit set.
LABEL_BIT, BREAK_ID = 1 << 31, (1 << 32) - 1


class Sequence(NamedTuple):
    """Words in order, as ids. An n-gram is known by the index of its last word."""

    words: Ids
    runs: Ids
    """How many words up to this one may be in an n-gram with it, or 0 if it is counted already."""
    documents: Ids
    labels: Ids

    def lasts(self, length: int) -> Integers:
        """All the n-grams of this length."""
        lasts = np.empty(len(self.runs), np.int64)
        return lasts[: _find_lasts(self.runs, length, lasts)]

    def keys(self, lasts: Integers, length: int | Integers) -> Strings:
        """N-grams as keys of four bytes a word."""
        ends = 4 * lasts + 4
        return Strings(self.words.view(np.uint8), ends - 4 * length, ends)

    def labelled_keys(self, lasts: Integers, length: int) -> Strings:
        keys = np.empty(len(lasts) * (length + 1), np.uint32)
        _copy_labelled(self, lasts, length, keys)
        return Strings.from_offsets(
            keys.view(np.uint8), np.arange(0, keys.nbytes + 1, 4 * length + 4)
        )

    def translated(self, dictionary: Integers) -> "Sequence":
        """In other ids. A word for which `dictionary` has -1 is in no n-gram."""
        words, runs = np.empty((2, len(self.words)), np.uint32)
        _translate(self, dictionary, words, runs)
        return self._replace(words=words, runs=runs)


class Lexicon:
    """The word ids of each span, by the span's id."""

    def __init__(self) -> None:
        self._size = self._used = 0
        # `count << 32`, and below it a span's only word, or else where its words are.
        self._entries = np.zeros(0, np.int64)
        self._words = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return self._size

    def extend(self, spans: int, words: Integers, parents: Integers) -> None:
        """Adds the next `spans`, where `words[i]` is in span `parents[i]` of them."""
        counts = np.bincount(parents, minlength=spans)
        firsts = counts.cumsum() - counts
        places = np.where(counts == 1, np.append(words, 0)[firsts], self._used + firsts)
        self._entries = grown(self._entries, self._size + spans)
        self._words = grown(self._words, self._used + len(words))
        self._entries[self._size : self._size + spans] = counts << 32 | places
        self._words[self._used : self._used + len(words)] = words
        self._size, self._used = self._size + spans, self._used + len(words)

    def sequence(
        self, spans: Integers, documents: Integers, lead: Integers, label: int
    ) -> tuple[Sequence, int, int]:
        """The words of `spans`, after the `lead` of document 0 and under the `label` before them.

        Also returns the length of the run that is still open at the end, and the last label.
        """
        entries = np.empty_like(spans)
        sequence = Sequence(
            *np.empty((4, len(lead) + _look_up(self._entries, spans, entries)), np.uint32)
        )
        sequence.words[: len(lead)], sequence.runs[: len(lead)] = lead, 0
        length, run, label = _expand(entries, self._words, documents, len(lead), label, sequence)
        return Sequence(*(column[:length] for column in sequence)), run, label


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """`array` if it has `length` rows, or else a roomier copy that is padded with zeros."""
    if len(array) >= length:
        return array
    roomier = np.zeros((2 * length, *array.shape[1:]), np.int64)
    roomier[: len(array)] = array
    return roomier


def number_documents(spans: Strings) -> Integers:
    """How many line feeds come before each span and, last, how many the whole buffer holds."""
    flags = flag_separators(spans.data, AnyOf(b"\n"))
    flags[len(spans.data) :] = False
    documents = np.empty(len(spans) + 1, np.int64)
    _number_documents(spans.starts, flags, np.empty(len(flags) // 64, np.int64), documents)
    return documents


@compiled
def count_documents(terms: Integers, documents: Ids, first: int, seen: Matrix) -> None:
    """Updates `seen[term]`: its count, its documents, and the last of those."""
    for index in range(len(terms)):
        prefetch(seen, 3 * terms[min(index + 16, len(terms) - 1)])
        term, document = unsigned(terms[index]), first + np.int64(documents[index])
        seen[term, 0] += 1
        seen[term, 1] += seen[term, 2] != document
        seen[term, 2] = document


@compiled
def _number_documents(starts: Integers, feeds: Flags, before: Integers, numbers: Integers) -> None:
    total = 0
    for index in range(len(before)):
        before[index] = total
        total += count_ones(pack_64_flags(feeds, 64 * index))
    for index, start in enumerate(starts):
        earlier = pack_64_flags(feeds, start & ~63) & (1 << (start & 63)) - 1
        numbers[unsigned(index)] = before[unsigned(start >> 6)] + count_ones(earlier)
    numbers[-1] = total


@compiled
def _look_up(lexicon: Integers, spans: Integers, entries: Integers) -> int:
    words = 0
    for index in range(len(spans)):
        entries[index] = entry = lexicon[unsigned(spans[index])]
        words += entry >> 32
    return words


@compiled
def _expand(
    entries: Integers, spelled: Integers, documents: Integers, lead: int, label: int, out: Sequence
) -> tuple[int, int, int]:
    at, run, document = lead, lead, 0
    for index in range(len(entries)):
        run *= documents[index] == document
        document, count, place = documents[index], entries[index] >> 32, entries[index] & 0xFFFFFFFF
        for step in range(count):
            word = place if count == 1 else spelled[unsigned(place + step)]
            if word < LABEL_BIT:
                run += 1
                out.words[unsigned(at)], out.runs[unsigned(at)] = word, run
                out.documents[unsigned(at)], out.labels[unsigned(at)] = document, label
                at += 1
            elif word == BREAK_ID:
                run = 0
            else:
                label = word - LABEL_BIT
    return at, run * (documents[-1] == document), label


@compiled
def _find_lasts(runs: Ids, length: int, lasts: Integers) -> int:
    count = 0
    for at in range(len(runs)):
        lasts[unsigned(count)] = at
        count += runs[at] >= length
    return count


@compiled
def _copy_labelled(sequence: Sequence, lasts: Integers, length: int, keys: Ids) -> None:
    at = 0
    for last in lasts:
        keys[unsigned(at)] = sequence.labels[unsigned(last)]
        for step in range(1, length + 1):
            keys[unsigned(at + step)] = sequence.words[unsigned(last - length + step)]
        at += length + 1


@compiled
def _translate(sequence: Sequence, dictionary: Integers, words: Ids, runs: Ids) -> None:
    unbroken = 0
    for at in range(len(words)):
        word = dictionary[sequence.words[at]]
        unbroken = (unbroken + 1) * (word >= 0)
        words[at], runs[at] = word, min(unbroken, np.int64(sequence.runs[at]))
