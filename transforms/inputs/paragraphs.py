"""Splits text into paragraphs, which end at a blank line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from transforms.counting.kernel.arrays import Bytes, as_bytes
from transforms.counting.kernel.paragraphs import mark_paragraphs
from transforms.counting.kernel.strings import Strings
from transforms.inputs.batches import Lines, Records

TERMINATOR = b"\n\n"  # Ends the last line of a text, and adds a blank one.


@dataclass(frozen=True)
class Paragraphs(Lines):
    """A block as `mark_paragraphs` leaves it. Its last paragraph may continue in the next."""

    def blocks(self, name: str, cut: bytes | None, ordered: bool) -> Iterator[Bytes]:
        yield self.block


class _ParagraphRecords(Records):
    def strings(self) -> list[str]:
        return list(map(_restore_line_ends, super().strings()))


def split_blocks(blocks: Iterable[Bytes]) -> Iterator[Paragraphs]:
    """Rewrites consecutive blocks of one text in place."""
    in_paragraph = in_text_line = 0
    for block in chain(blocks, [as_bytes(bytearray(TERMINATOR))]):
        end, in_paragraph, in_text_line = mark_paragraphs(block, in_paragraph, in_text_line)
        # Threads that share a stream alternate only after a block that ends a document.
        if end:
            yield Paragraphs(block[:end])
        if in_paragraph or in_text_line:
            yield Paragraphs(block[end:])


def split_records(records: Records) -> Records:
    """Returns each paragraph of each string as a record of its own."""
    texts = Strings.zipped([records.texts, Strings.constant(TERMINATOR, len(records.texts))])
    mark_paragraphs(texts.data, 0, 0)
    ends = np.flatnonzero(texts.data == ord("\n"))
    starts = np.concatenate([[0], ends + 1])[:-1]
    owners = records.owners(texts.ends.searchsorted(ends, "right"))
    groups = records.groups and records.groups[owners]
    return _ParagraphRecords(Strings(texts.data, starts, ends), None, groups)


def iter_paragraph_strings(batches: Iterable[Any]) -> Iterator[list[str]]:
    """The whole paragraphs of consecutive batches, each with line feeds between its lines."""
    fragments: list[str] = []
    for batch in batches:
        *paragraphs, remainder = str(batch.block.data, "utf-8").split("\n")
        if paragraphs:
            paragraphs[0] = "".join([*fragments, paragraphs[0]])
            fragments.clear()
            yield list(map(_restore_line_ends, paragraphs))
        fragments.append(remainder)


def _restore_line_ends(paragraph: str) -> str:
    return re.sub("\r+", "\n", paragraph.strip("\r"))
