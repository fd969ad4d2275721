"""Cuts Chinese and Japanese text, which has no spaces, into spans that repeat.

ICU splits a run of such characters into the cheapest sequence of dictionary words. Between two
characters that no word has side by side, every sequence breaks. The two sides can then be split
apart with the same result, and so only once however often they come.
"""

from functools import cache

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Flags, Integers, Matrix, Units, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import pack_64_flags, shift_right, trailing_zeros
from transforms.counting.kernel.slices import load_bytes
from transforms.counting.kernel.spans import NO_CUTS, flag_separators
from transforms.counting.tokenizers import icu

_FIRST_LEAD = 0xE3  # The least byte that begins any character below.
_PAIR_BITS = 22  # Pairs are hashed. A clash only loses a cut.
_MAX_PENDING = 1 << 12

# A cut needs `left & right == _LETTER`, which holds for any two kinds but two katakana, which ICU
# also joins by a rule, and two punctuation marks. The characters that it normalizes, or whose
# script depends on their neighbours, have no kind.
_LETTER, _KATAKANA, _PUNCTUATION = 4, 5, 6
_KINDS = np.zeros(1 << 16, np.uint8)
_KINDS[0x3041:0x3097] = _KINDS[0x4E00:0xA000] = _LETTER
_KINDS[0x30A1:0x30FB] = _KATAKANA
_KINDS[[*map(ord, "、。〈〉《》「」『』【】！（），：；？")]] = _PUNCTUATION


def find_cuts(text: Bytes) -> Integers:
    """A bit for each byte of `text`, as `find_spans` takes them."""
    if text.max(initial=0) < _FIRST_LEAD:
        return NO_CUTS
    leads = flag_separators(text, _mark_leads)
    leads[len(text) :] = False
    cuts = np.empty(len(leads) // 64, np.int64)
    _find_cuts(text, leads, _KINDS, _pairs(), cuts)
    return cuts


def _mark_leads(text: Bytes, flags: Flags) -> None:
    np.greater_equal(text, _FIRST_LEAD, out=flags[: len(text)])


@cache
def _pairs() -> Integers:
    """A bit for each two characters that follow each other in some word."""
    pairs = np.zeros(1 << _PAIR_BITS - 6, np.int64)
    _collect_pairs(icu.cjk_dictionary(), np.empty((_MAX_PENDING, 3), np.int64), pairs)
    return pairs


@inlined
def _pair_bit(left: int, right: int) -> int:
    return shift_right((left << 16 | right) * 0x5851F42D4C957F2D, 64 - _PAIR_BITS)


@compiled
def _find_cuts(text: Bytes, leads: Flags, kinds: Bytes, pairs: Integers, cuts: Integers) -> None:
    previous = previous_end = 0
    for index in range(len(cuts)):
        remaining, found = pack_64_flags(leads, 64 * index), 0
        while remaining:
            at = 64 * index + trailing_zeros(remaining)
            utf8 = load_bytes(text, at, len(text))
            code = (utf8 & 0xF) << 12 | (utf8 >> 8 & 0x3F) << 6 | utf8 >> 16 & 0x3F
            code *= utf8 & 0xF0 == 0xE0
            left, right = kinds[unsigned(previous)], kinds[unsigned(code)]
            bit = _pair_bit(previous, code)
            is_cut = (at == previous_end) & (left & right == _LETTER)
            is_cut &= pairs[unsigned(bit >> 6)] >> (bit & 63) & 1 == 0
            is_cut &= utf8 >> 24 & 0xFFFF != 0xBEEF  # A halfwidth voicing mark changes its kana.
            found |= int(is_cut) << (at & 63)
            previous, previous_end, remaining = code, at + 3, remaining & remaining - 1
        cuts[index] = found


@compiled
def _collect_pairs(trie: Units, pending: Matrix, pairs: Integers) -> None:
    """Walks a trie in ICU's `UCharsTrie` format.

    A row of `pending` is a position, the unit that led there, and the number of edges in the
    branch that begins there, or 0 for a node.
    """
    top = _push(pending, 0, 0, 0, 0)
    while top:
        top -= 1
        at, before, edges = pending[top, 0], pending[top, 1], pending[top, 2]
        if not edges:
            lead, at = int(np.int64(trie[at])), at + 1
            if lead >= 0x8000:  # The word ends.
                continue
            at, kind = at + (lead >= 0x4040) + (lead >= 0x7FC0), lead & 0x3F  # Past any cost.
            if kind >= 0x30:  # A few units, with no choice.
                for unit in trie[at : at + kind - 0x2F]:
                    before = _note(pairs, before, unit)
                top = _push(pending, top, at + kind - 0x2F, before, 0)
                continue
            edges, at = (kind + 1, at) if kind else (trie[at] + 1, at + 1)
        while edges > 5:  # A unit to compare with, the way to the lower half, and the upper half.
            jump, at = _number(trie, at + 1, 0xFC00, 0xFFFF)
            top, edges = _push(pending, top, at + jump, before, edges >> 1), edges - (edges >> 1)
        for _ in range(edges - 1):  # A unit, and a word's cost or the way on.
            unit, goes_on = _note(pairs, before, trie[at]), trie[at + 1] < 0x8000
            jump, at = _number(trie, at + 1, 0x4000, 0x7FFF)
            top = _push(pending, top, at + jump, unit, 0) if goes_on else top
        top = _push(pending, top, at + 1, _note(pairs, before, trie[at]), 0)


@inlined
def _number(trie: Units, at: int, two_units: int, three_units: int) -> tuple[int, int]:
    """A number and where it ends. Its first unit tells its length."""
    lead = trie[at] & three_units
    if lead < two_units:
        return lead, at + 1
    if lead < three_units:
        return lead - two_units << 16 | trie[at + 1], at + 2
    return int(np.int64(trie[at + 1])) << 16 | trie[at + 2], at + 3


@inlined
def _note(pairs: Integers, before: int, unit: int) -> int:
    unit = int(np.int64(unit))
    bit = _pair_bit(before, unit)
    pairs[bit >> 6] |= 1 << (bit & 63)
    return unit


@inlined
def _push(pending: Matrix, top: int, at: int, before: int, edges: int) -> int:
    pending[top, 0], pending[top, 1], pending[top, 2] = at, before, edges
    return top + 1
