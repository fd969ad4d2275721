"""Decides from the start of a plain text file whether it is hard-wrapped prose."""

import math
import re
import unicodedata
from functools import cache

import numpy as np

from transforms.counting.kernel import paragraphs
from transforms.counting.kernel.arrays import Bytes, as_bytes

SAMPLE_BYTES = 1 << 18
_MIN_WIDTH, _MAX_WIDTH = 30, 132
_MIN_CONTINUED_LINES = 2
_MIN_CONTINUED_SHARE = 0.15
_WIDTH_QUANTILE = 0.9
_FULL_LINE_RATIO = 0.75
_MAX_SHORT_SHARE = 1 / 3
_MAX_LINES_PER_BREAK = 20
# Comments can make source code look like prose.
_LINE_SUFFIX = re.compile(
    r"\.(log|c|cc|cpp|cs|css|el|go|h|hpp|hs|java|js|kt|lisp|lua|php|pl|pm|py|r|rb|rs|scala|sh|sql"
    r"|swift|ts|vim|ya?ml)"
)
_SENTENCE_ENDS = ".!?…。！？।॥؟۔։።"
_INNER_PUNCTUATION = ",;-'’—–，、；،"
_CLASSES_BY_CATEGORY = {
    **dict.fromkeys(("Lu", "Lt"), paragraphs.CAPITAL),
    **dict.fromkeys(("Ll", "Lm", "Lo", "Mn", "Mc"), paragraphs.LETTER),
    "Zs": paragraphs.SPACE,
}


def is_read_by_paragraph(document: str, suffix: str, start: bytes) -> bool:
    """For a plain text file that begins with `start`, under the option `document`."""
    return is_wrapped_prose(suffix, start) if document == "auto" else document == "paragraph"


def is_wrapped_prose(suffix: str, start: bytes) -> bool:
    """Whether many lines of `start` break off in mid-sentence, at about one width.

    Only the first `SAMPLE_BYTES` count. docs/command.md states the rule for users.
    """
    if _LINE_SUFFIX.fullmatch(suffix):
        return False
    histogram = np.zeros(_MAX_WIDTH + 2, np.int64)
    line_count, total_width, break_count = paragraphs.measure_lines(
        as_bytes(start[:SAMPLE_BYTES]), _get_character_classes(), histogram
    )
    cumulative_counts = histogram.cumsum()
    continued_count = int(cumulative_counts[-1])
    if continued_count < _MIN_CONTINUED_LINES:
        return False
    wrap_width = int(cumulative_counts.searchsorted(_WIDTH_QUANTILE * continued_count))
    short_count = cumulative_counts[math.ceil(_FULL_LINE_RATIO * wrap_width) - 1]
    continued_width = histogram @ np.arange(len(histogram))
    return bool(
        _MIN_WIDTH <= wrap_width <= _MAX_WIDTH
        and short_count <= _MAX_SHORT_SHARE * continued_count
        and continued_width >= _MIN_CONTINUED_SHARE * total_width
        # Unpunctuated records of similar length would pass all the other tests.
        and line_count <= _MAX_LINES_PER_BREAK * break_count
    )


@cache
def _get_character_classes() -> Bytes:
    categories = map(unicodedata.category, map(chr, range(1 << 16)))
    classes = bytearray(_CLASSES_BY_CATEGORY.get(each, paragraphs.OTHER) for each in categories)
    for characters, character_class in (
        ("\t\f\ufeff", paragraphs.SPACE),
        (_SENTENCE_ENDS, paragraphs.SENTENCE_END),
        (_INNER_PUNCTUATION, paragraphs.PUNCTUATION),
    ):
        for character in characters:
            classes[ord(character)] = character_class
    return as_bytes(classes)
