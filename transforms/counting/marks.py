"""Spans that are not text, as each begins with a byte that UTF-8 never uses.

A `BREAK` ends a run of words but not its document. A label names the group of the text after it.
In a row's key it is one more word in front, so groups need no counting of their own.
"""

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Flags, Integers
from transforms.counting.kernel.search import split_at_first
from transforms.counting.kernel.strings import Strings
from transforms.counting.kernel.table import Table

BREAK, LABEL = b"\xc0", b"\xc1"
_ZERO = ord("a")


def are_marks(spans: Strings) -> Flags:
    return spans.data[spans.starts] | 1 == LABEL[0]


def labels_of(groups: Strings) -> Strings:
    """Two letters for each byte: no tokenizer splits them, and they sort as the names do."""
    groups = groups.compact()
    letters = np.stack([groups.data >> 4, groups.data & 15], axis=1).ravel() + _ZERO
    spelled = Strings(letters, 2 * groups.starts, 2 * groups.ends)
    return Strings.zipped([Strings.constant(LABEL, len(groups)), spelled])


def groups_of(labels: Strings) -> Strings:
    letters = Strings(labels.data, labels.starts + 1, labels.ends).compact()
    halves = letters.data - _ZERO
    return Strings(
        (halves[::2] << 4 | halves[1::2]).astype(np.uint8), letters.starts // 2, letters.ends // 2
    )


def announced(groups: Strings) -> Strings:
    """Labels as they stand in a text, on a line of their own within a document."""
    line_ends = Strings.constant(b"\r", len(groups))
    return Strings.zipped([line_ends, labels_of(groups), line_ends])


def announcement(group: str) -> Bytes:
    return announced(Strings.of([group])).data


def are_grouped(keys: Strings) -> bool:
    return len(keys) > 0 and keys.item(0).startswith(LABEL)


def joined(first: Strings, second: Strings) -> Strings:
    """With a space between, as a label and a term make a key."""
    return Strings.zipped([first, Strings.constant(b" ", len(first)), second])


def split_keys(keys: Strings) -> tuple[Strings, Integers, Strings]:
    """The distinct labels in order of appearance, the index of each key's, and its term."""
    labels, terms = split_at_first(keys, b" ")
    table = Table()
    indices = table.add(labels)
    return table.keys(), indices, terms


def terms_of(keys: Strings) -> Strings:
    return split_at_first(keys, b" ")[1] if are_grouped(keys) else keys
