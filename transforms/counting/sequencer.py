"""Turns text into a sequence of word ids, in which an n-gram is a key of `4 * n` bytes."""

import numpy as np

from transforms.counting import marks
from transforms.counting.elements import Bag, Text
from transforms.counting.kernel.arrays import Bytes, Integers
from transforms.counting.kernel.sequences import (
    BREAK_ID,
    LABEL_BIT,
    Lexicon,
    Sequence,
    number_documents,
)
from transforms.counting.kernel.strings import Strings
from transforms.counting.kernel.table import Table
from transforms.counting.tokenizers import make_tokenizer
from transforms.model.options import Terms
from transforms.model.totals import Totals

_NO_LABEL = -1


class Sequencer:
    def __init__(self, terms: Terms, longest: int, likely_bytes: int = 0) -> None:
        """N-grams of up to `longest` words may reach from one block into the next."""
        self._longest, self._tokenizer = longest, make_tokenizer(terms)
        self.spans, self._lexicon = Table(likely_bytes=likely_bytes), Lexicon()
        self.vocabulary = self.spans if self._tokenizer.keeps_spans else Table()
        self._tail = Strings.of([])  # The last words of a document that goes on in the next block.
        self._label = Strings.of([])

    @property
    def used_bytes(self) -> int:
        return sum(table.used_bytes for table in {self.spans, self.vocabulary})

    @property
    def words(self) -> Strings:
        """By id. Marks are among them."""
        return self.vocabulary.keys()

    def read(self, block: Bytes) -> tuple[Sequence, int]:
        """The words of the next block, and how many documents end in it."""
        spans = self._tokenizer.spans(block)
        documents, span_ids = number_documents(spans), self._span_ids(spans)
        lead = self.vocabulary.add(self._tail)
        label = int(self.vocabulary.add(self._label).max(initial=_NO_LABEL))
        sequence, run, label = self._lexicon.sequence(span_ids, documents, lead, label)
        tail_length = min(run, self._longest - 1)
        self._tail = self.words[sequence.words[len(sequence.words) - tail_length :]]
        if label != _NO_LABEL:
            self._label = self.words[label : label + 1]
        return sequence, int(documents[-1])

    def occurrences(self, text: Text, length: int) -> tuple[Bag, Integers]:
        """A bag with a row for each n-gram in turn, and the number of each one's document."""
        rows, documents, before = [np.empty((0, length), np.uint32)], [np.empty(0, int)], 0
        for block in text.blocks(self._tokenizer.cut, True, Totals()):
            sequence, ended = self.read(block)
            lasts = sequence.lasts(length)
            rows.append(sequence.words[lasts[:, None] + np.arange(1 - length, 1)])
            documents.append(before + sequence.documents[lasts].astype(int))
            before += ended
        ids = np.concatenate(rows)
        return Bag(self.words, np.ones((len(ids), 1), int), grams=ids), np.concatenate(documents)

    def take_words(self) -> Strings:
        """The words by id, after which ids start again from 0."""
        words, self._lexicon = self.words, Lexicon()
        for table in {self.spans, self.vocabulary}:
            table.take()
        return words

    def _span_ids(self, spans: Strings) -> Integers:
        """Numbers the spans, and tokenizes those that are new."""
        known, ids = len(self._lexicon), self.spans.add(spans)
        fresh = self.spans.keys()[known:]
        for share in self._tokenizer.batches(fresh):
            if self.vocabulary is self.spans:
                words, parents = fresh[share], np.arange(share.stop - share.start)
                word_ids = known + share.start + parents
            else:
                words, parents = self._split(fresh[share])
                word_ids = self.vocabulary.add(words)
            self._lexicon.extend(share.stop - share.start, _marked(words, word_ids), parents)
        return ids

    def _split(self, spans: Strings) -> tuple[Strings, Integers]:
        """A mark is not text, and stays as it is."""
        is_mark = marks.are_marks(spans)
        if not is_mark.any():
            return self._tokenizer.split(spans)
        texts, others = np.flatnonzero(~is_mark), np.flatnonzero(is_mark)
        words, parents = self._tokenizer.split(spans[texts])
        parents = np.concatenate([texts[parents], others])
        order = parents.argsort(kind="stable")
        return Strings.concatenate([words, spans[others]])[order], parents[order]


def _marked(words: Strings, ids: Integers) -> Integers:
    firsts = words.data[words.starts]
    ids[firsts == marks.LABEL[0]] |= LABEL_BIT
    ids[firsts == marks.BREAK[0]] = BREAK_ID
    return ids
