"""Checks UTF-8 and rewrites line ends, in loops without a branch, which vectorize."""

from typing import Any

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Flags, Integers, as_bytes, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.spans import is_among
from transforms.counting.kernel.strings import Strings

_LINE_FEED, _RETURN = as_bytes(b"\n\r")


def invalid_strings(strings: Strings) -> Integers:
    """The indices of the strings that are not UTF-8. They must lie in buffer order."""
    invalid = np.zeros(len(strings), np.bool_)
    if len(strings):
        _flag_invalid(*strings.arrays, invalid)
    return np.flatnonzero(invalid)


@compiled
def is_utf8(text: Bytes) -> bool:
    return _is_utf8(text)


@compiled
def has_line_end(text: Bytes) -> bool:
    found = False
    for index in range(len(text)):
        found |= (text[index] == _LINE_FEED) | (text[index] == _RETURN)
    return found


@compiled
def end_lines_in_feeds(text: Bytes) -> None:
    """Turns each carriage return that ends a line by itself into a line feed."""
    for index in range(len(text) - 1):
        is_alone = (text[index] == _RETURN) & (text[index + 1] != _LINE_FEED)
        text[index] = _LINE_FEED if is_alone else text[index]
    if len(text) and text[-1] == _RETURN:
        text[-1] = _LINE_FEED


@compiled
def hide_feeds(text: Bytes) -> None:
    """Turns line feeds into carriage returns, which end a line but not a document."""
    for index in range(len(text)):
        text[index] = _RETURN if text[index] == _LINE_FEED else text[index]


@compiled
def _flag_invalid(data: Bytes, starts: Integers, ends: Integers, invalid: Flags) -> None:
    is_sound = _is_utf8(data[starts[0] : ends[-1]])
    for index in range(len(starts)):
        start, end = starts[index], ends[index]
        if is_sound:  # Then only a character that two strings share can be at fault.
            is_cut = _continues(data[start]) if start < end else False
            invalid[index] = is_cut or (start < end < ends[-1] and _continues(data[end]))
        else:
            invalid[index] = not _is_utf8(data[start:end])


@inlined
def byte_at(data: Bytes, at: int) -> int:
    """Past the end there are line feeds."""
    return int(np.int64(data[unsigned(at)])) if at < len(data) else ord("\n")


@inlined
def ends_line(byte: int) -> bool:
    return byte == ord("\n") or byte == ord("\r")


@inlined
def _is_utf8(text: Bytes) -> bool:
    faults = False
    for at in range(len(text) - 3):
        three, two = text[unsigned(at)], text[unsigned(at + 1)]
        faults |= _is_fault(three, two, text[unsigned(at + 2)], text[unsigned(at + 3)])
    for at in (0, 1, 2, len(text)):
        three, two, one = _padded(text, at - 3), _padded(text, at - 2), _padded(text, at - 1)
        faults |= _is_fault(three, two, one, _padded(text, at))
    return not faults


@inlined
def _is_fault(three_back: int, two_back: int, one_back: int, byte: int) -> bool:
    must_continue = is_among(one_back, 0xC0, 64) | is_among(two_back, 0xE0, 32)
    must_continue |= is_among(three_back, 0xF0, 16)
    is_unused = is_among(byte, 0xC0, 2) | is_among(byte, 0xF5, 11)
    is_overlong = is_among(one_back, 0xE0, 1) & is_among(byte, 0x80, 32)
    is_overlong |= is_among(one_back, 0xF0, 1) & is_among(byte, 0x80, 16)
    is_surrogate = is_among(one_back, 0xED, 1) & is_among(byte, 0xA0, 32)
    is_too_high = is_among(one_back, 0xF4, 1) & is_among(byte, 0x90, 48)
    is_misplaced = must_continue != _continues(byte)
    return is_misplaced | is_unused | is_overlong | is_surrogate | is_too_high


@inlined
def _continues(byte: int) -> bool:
    return is_among(byte, 0x80, 64)


@inlined
def _padded(text: Bytes, at: int) -> Any:
    return text[at] if 0 <= at < len(text) else np.uint8(0)
