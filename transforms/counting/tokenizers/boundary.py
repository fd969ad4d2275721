r"""The `boundary` tokenizer: Java's `line.split("\\s*\\b\\s*")`, with `\b` as up to JDK 18.

A line falls into runs of word characters and runs of the rest. Each run is a token, less any
blanks on a side where it touches another run.
"""

from dataclasses import dataclass

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Flags, Integers, Units, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import pack_64_flags, reverse_bits, shift_right
from transforms.counting.kernel.strings import Strings
from transforms.counting.tokenizers import icu
from transforms.counting.tokenizers.base import Tokenizer
from transforms.counting.tokenizers.icu import append_line, category_at
from transforms.counting.tokenizers.words import is_ascii_alphanumeric


@dataclass(frozen=True, kw_only=True)
class Boundary(Tokenizer):
    @property
    def cut(self) -> bytes:
        return rb"\S(?=[ \t]\w)"

    @property
    def allows_spaces(self) -> bool:
        return True

    def mark(self, text: Bytes, flags: Flags) -> None:
        """Flags line ends, and each run of blanks that touches an ASCII letter or digit."""
        blanks, letters = classes = np.empty((2, len(flags)), np.bool_)
        classes[:, len(text) :] = False
        touching = np.empty(len(flags) // 64, np.int64)
        _classify(text, flags, blanks, letters)
        _find_touching(blanks, letters, touching)
        flags |= np.unpackbits(touching.view(np.uint8), bitorder="little").view(np.bool_)

    def split(self, spans: Strings) -> tuple[Strings, Integers]:
        text = icu.encode(spans)
        text = icu.lower(text) if self.lowercase else text
        tokens, parents = np.empty(2 * len(text), np.uint16), np.empty(len(text), np.int64)
        length, count = _copy_tokens(text, tokens, parents)
        return icu.decode(tokens[:length]), parents[:count]


@inlined
def _is_blank(code: int) -> bool:
    unit = np.uint16  # Narrow comparisons vectorize wider.
    return (unit(code) == unit(32)) | (unit(code) == unit(9)) | (unit(code - 11) < unit(2))


@compiled
def _classify(text: Bytes, line_ends: Flags, blanks: Flags, letters: Flags) -> None:
    for index in range(len(text)):
        byte = text[index]
        line_ends[index] = (byte == np.uint8(10)) | (byte == np.uint8(13))
        blanks[index], letters[index] = _is_blank(byte), is_ascii_alphanumeric(byte)


@compiled
def _find_touching(blanks: Flags, letters: Flags, touching: Integers) -> None:
    """Sets the bits of the blanks that a letter reaches through blanks, from either side."""
    from_before = from_after = 0
    for index in range(len(touching)):
        open_, sources = pack_64_flags(blanks, 64 * index), pack_64_flags(letters, 64 * index)
        touching[index], from_before = _reach(open_, sources, from_before)
    for index in range(len(touching) - 1, -1, -1):
        open_, sources = pack_64_flags(blanks, 64 * index), pack_64_flags(letters, 64 * index)
        reached, from_after = _reach(reverse_bits(open_), reverse_bits(sources), from_after)
        touching[index] |= reverse_bits(reached)


@inlined
def _reach(open_: int, sources: int, carry: int) -> tuple[int, int]:
    """The runs of `open_` just above a source, and whether the next word's first bit is reached."""
    firsts = (sources << 1 | carry) & open_
    cleared = int(np.int64(unsigned(open_) + unsigned(firsts)))  # The carries clear those runs.
    reached = open_ & ~cleared
    return reached, shift_right(reached | sources, 63)


@compiled
def _copy_tokens(text: Units, tokens: Units, parents: Integers) -> tuple[int, int]:
    start = at = length = count = span = 0
    after_word = after_boundary = has_base = False
    while at < len(text):
        category, width = category_at(text, at)
        is_base = category & (icu.LETTER | icu.DECIMAL_DIGIT) != 0
        is_attached = has_base and category == icu.NONSPACING_MARK
        is_word = is_base or is_attached or text[at] == ord("_")
        at_boundary, at_line_end = is_word != after_word, text[at] == icu.LINE_FEED
        if at_boundary or at_line_end:
            end = at
            while after_boundary and start < end and _is_blank(text[start]):
                start += 1
            while at_boundary and start < end and _is_blank(text[end - 1]):
                end -= 1
            if start < end:
                length = append_line(tokens, length, text, start, end)
                parents[count] = span
                count += 1
            start, after_boundary = at + at_line_end, not at_line_end
            span += at_line_end
        # Java looks for a mark's base one UTF-16 unit at a time, so a surrogate pair hides it.
        has_base = (is_base or is_attached) and width == 1
        after_word = is_word and not (is_attached and width == 2)
        at += width
    return length, count
