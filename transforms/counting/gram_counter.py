"""Counts the n-grams of one length, as keys of word ids, and perhaps the documents of each."""

import numpy as np

from transforms.counting.elements import Bag
from transforms.counting.kernel.arrays import Integers, Matrix
from transforms.counting.kernel.sequences import Sequence, count_documents, grown
from transforms.counting.kernel.strings import Strings
from transforms.counting.kernel.table import Table
from transforms.counting.tokenizers import make_tokenizer
from transforms.model.options import Terms


class GramCounter:
    _seen: Matrix
    """As `count_documents` keeps it."""

    def __init__(self, terms: Terms, length: int, is_grouped: bool, table: Table) -> None:
        self.length, self._is_grouped = length, is_grouped
        self._counts_documents = terms.document_frequency
        self._is_ambiguous = length > 1 and make_tokenizer(terms).allows_spaces
        self._width = length + is_grouped
        self._grams, self._spellings = table, Table()
        self._start_arrays()

    @property
    def used_bytes(self) -> int:
        return self._grams.used_bytes + self._spellings.used_bytes

    def add(self, sequence: Sequence, lasts: Integers, words: Strings, first_document: int) -> None:
        if self._width == 1:  # A word has an id already.
            ids, known = sequence.words[lasts].astype(np.int64), len(words)
        else:
            keys = sequence.labelled_keys if self._is_grouped else sequence.keys
            before = len(self._grams)
            ids, known = self._grams.add(keys(lasts, self.length)), len(self._grams)
            if not self._counts_documents:
                return
            if self._is_ambiguous:
                ids = self._spelling_ids(words, before)[ids]
        self._seen = grown(self._seen, known)
        count_documents(ids, sequence.documents[lasts], first_document, self._seen)

    def take(self, words: Strings) -> Bag:
        bag = self._take_words(words) if self._width == 1 else self._take_grams(words)
        self._start_arrays()
        return bag

    def _take_words(self, words: Strings) -> Bag:
        found = np.flatnonzero(self._seen[:, 0])
        return Bag(words[found], self._seen[found, : 1 + self._counts_documents])

    def _take_grams(self, words: Strings) -> Bag:
        grams = self._gram_words()
        numbers = self._grams.take()[1].reshape(-1, 1)
        spellings = None
        if self._counts_documents:
            documents = self._seen[: len(grams), 1]
            if self._is_ambiguous:
                spellings, documents = self._gram_spellings[: len(grams)], np.zeros(len(grams), int)
                holders = np.unique(spellings, return_index=True)[1]
                documents[holders] = self._seen[: len(holders), 1]
            numbers = np.column_stack([numbers, documents])
        self._spellings.take()
        return Bag(words, numbers, grams=grams, spellings=spellings)

    def _start_arrays(self) -> None:
        self._gram_spellings = np.zeros(0, np.int64)
        self._seen = np.zeros((0, 3), np.int64)

    def _spelling_ids(self, words: Strings, known: int) -> Integers:
        new = words.joined(self._gram_words(known))
        self._gram_spellings = grown(self._gram_spellings, len(self._grams))
        self._gram_spellings[known : len(self._grams)] = self._spellings.add(new)
        return self._gram_spellings

    def _gram_words(self, first: int = 0) -> np.ndarray:
        return self._grams.keys()[first:].compact().data.view(np.uint32).reshape(-1, self._width)
