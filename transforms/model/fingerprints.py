"""What a result stores about each input file, to recognize it under another name or time."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

HEAD_BYTES = 1 << 14
"""How much of a file's decompressed content is hashed."""
MAX_PREFIXES = 13
"""Four lines, and the powers of two from 64 to `HEAD_BYTES`."""
PATH_KEY_BYTES = 12

FINGERPRINT = np.dtype(
    [
        ("content", "<i8"),  # The hash of the file's longest hashed prefix.
        ("size", "<i8"),  # In bytes, as stored.
        ("inode", "<u4"),  # This and the rest are from `hash_attributes`.
        ("modified", "<u4"),
        ("path", "<u4"),
        ("name", "<u4"),
    ]
)
"""The layout is part of the stored format."""

FILE_ROW = np.dtype(
    [
        ("fingerprint", FINGERPRINT),
        ("prefixes", "<i8", MAX_PREFIXES),  # Padded with zeros.
        ("path_key", f"V{PATH_KEY_BYTES}"),
    ]
)


class FileRows(NamedTuple):
    """Some files that a worker has read."""

    names: list[str]
    rows: bytes
    """A `FILE_ROW` for each name."""


def hash_attributes(values: Iterable[str]) -> list[int]:
    """32 bits are enough, as attributes are compared only between files of the same content."""
    return [zlib.crc32(value.encode("utf-8", "surrogateescape")) for value in values]


def hash_text(text: str) -> bytes:
    encoded = text.encode(errors="surrogateescape")
    return hashlib.blake2s(encoded, digest_size=PATH_KEY_BYTES).digest()
