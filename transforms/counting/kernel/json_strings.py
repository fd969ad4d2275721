"""Unescapes the strings of JSON."""

import numpy as np

from transforms.counting.kernel.arrays import Bytes, as_bytes, unsigned
from transforms.counting.kernel.compiler import inlined
from transforms.counting.kernel.machine import below_64, equal_64, move_64, trailing_zeros
from transforms.counting.kernel.text import byte_at, ends_line

UNCLOSED = -1
_INVALID_BYTE = 0xFF  # Stands for half a surrogate pair, which is as little text as a bad byte.

_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[as_bytes(b'"\\/bfnrt')] = as_bytes(b'"\\/\b\f\n\r\t')
_HEX_DIGITS = np.full(256, -(1 << 16), np.int64)
_HEX_DIGITS[as_bytes(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@inlined
def read_string(data: Bytes, at: int, out: Bytes, written: int) -> tuple[int, int, bool]:
    """Unescapes into `out`. Returns the two ends or `UNCLOSED`, and whether JSON's rules held."""
    is_clean = True
    while True:
        while at + 64 <= len(data):
            move_64(out, written, data, at)
            special = equal_64(data, at, ord('"')) | equal_64(data, at, ord("\\"))
            plain = trailing_zeros(special | below_64(data, at, ord(" ")))
            at, written = at + plain, written + plain
            if plain < 64:
                break
        byte, escaped = byte_at(data, at), _ESCAPED[unsigned(byte_at(data, at + 1))]
        if byte == ord("\\") and escaped:
            out[unsigned(written)] = escaped
            at, written = at + 2, written + 1
        elif byte == ord('"'):
            return at + 1, written, is_clean
        elif ends_line(byte):
            return at, UNCLOSED, False
        elif _code_unit(data, at) >= 0:
            code = _code_unit(data, at)
            low = _code_unit(data, at + 6) - 0xDC00 if code >> 10 == 0xD800 >> 10 else -1
            if 0 <= low < 0x400:
                code, at = 0x10000 + ((code - 0xD800) << 10) + low, at + 6
            at, written = at + 6, _append_character(out, written, code)
        else:
            is_clean &= byte >= ord(" ") and byte != ord("\\")
            out[unsigned(written)] = byte
            at, written = at + 1, written + 1


@inlined
def _code_unit(data: Bytes, at: int) -> int:
    r"""The value of a `\uXXXX`, or a negative number."""
    if byte_at(data, at) != ord("\\") or byte_at(data, at + 1) != ord("u"):
        return -1
    code = 0
    for digit in range(2, 6):
        code = 16 * code + _HEX_DIGITS[unsigned(byte_at(data, at + digit))]
    return code


@inlined
def _append_character(out: Bytes, at: int, code: int) -> int:
    if code < 0x80 or 0xD800 <= code < 0xE000:
        out[unsigned(at)] = code if code < 0x80 else _INVALID_BYTE
        return at + 1
    more = 1 + (code >= 0x800) + (code >= 0x10000)
    out[unsigned(at)] = (0xFF80 >> more) | (code >> (6 * more))
    for step in range(1, more + 1):
        out[unsigned(at + step)] = 0x80 | ((code >> (6 * (more - step))) & 0x3F)
    return at + more + 1
