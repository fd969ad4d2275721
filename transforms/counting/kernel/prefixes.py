"""Hashes some prefixes of a text, so that a longer version of it can be recognized.

Summaries store these hashes, so neither the function nor the choice of prefixes may change.
"""

from transforms.counting.kernel.arrays import Bytes, Matrix
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import fold_multiply
from transforms.counting.kernel.slices import load_bytes
from transforms.counting.kernel.strings import Slices
from transforms.counting.kernel.text import ends_line

_LEADING_LINES = 4
_MIN_FIXED_LENGTH = 64
# Half of a shorter text may be a header or a key that every other file starts with too.
_DISTINCTIVE_LENGTH = 1 << 10
_MULTIPLIER = 0x2545F4914F6CDD1D


@compiled
def hash_prefixes(texts: Slices, hashes: Matrix) -> None:
    """Fills row `i` of the zeroed `hashes` from the left, with the prefixes of text `i`.

    A prefix ends with each of the first four non-empty lines, and at 64, 128, 256... bytes.
    """
    data, starts, ends = texts
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        while start < end and ends_line(data[start]):  # A blank text has no prefix.
            start += 1
        hashed_end, value = start, _MULTIPLIER
        line_end, line_count = _find_line_end(data, start, start, end), 1
        fixed_end = start + _MIN_FIXED_LENGTH
        for column in range(hashes.shape[1]):
            prefix_end = min(line_end, fixed_end)
            if prefix_end > end:
                break
            for offset in range(hashed_end, prefix_end, 8):
                value = fold_multiply(value ^ load_bytes(data, offset, prefix_end), _MULTIPLIER)
            hashes[row, column] = (value + 2 * (prefix_end - start)) | 1
            hashed_end = prefix_end
            if prefix_end == fixed_end:
                fixed_end += fixed_end - start
            if prefix_end == line_end:
                is_leading = line_count < _LEADING_LINES
                line_end = _find_line_end(data, start, line_end, end) if is_leading else end + 1
                line_count += 1


@inlined
def _find_line_end(data: Bytes, start: int, after: int, end: int) -> int:
    """Returns the first offset past `after` at which a non-empty line ends, or else `end + 1`.

    A writer may continue an unterminated last line, so that counts only in a short text.
    """
    for offset in range(after + 1, end + 1):
        is_line_end = ends_line(data[offset]) if offset < end else end - start < _DISTINCTIVE_LENGTH
        if is_line_end and not ends_line(data[offset - 1]):
            return offset
    return end + 1
