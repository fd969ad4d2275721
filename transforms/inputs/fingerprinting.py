"""Takes the fingerprint of each file that a worker reads."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from operator import add
from typing import Any

import numpy as np

from transforms.counting.kernel.arrays import Matrix, as_bytes
from transforms.counting.kernel.prefixes import hash_prefixes
from transforms.counting.kernel.strings import Strings
from transforms.inputs.pieces import File, Member, Piece, Source
from transforms.model.fingerprints import (
    FILE_ROW,
    HEAD_BYTES,
    MAX_PREFIXES,
    FileRows,
    hash_attributes,
    hash_text,
)
from transforms.model.totals import Totals

_BATCH_FILES = 1024


class Fingerprinter:
    """Adds `FileRows` to `totals`. `selector` is that of `Origin.of`."""

    def __init__(self, selector: str, totals: Totals) -> None:
        self._selector, self._totals = selector, totals
        self._pending: list[tuple[File, str, int, bytes]] = []

    def add(self, file: File, source: Source, head: bytes) -> None:
        """`source` is the listed `file` or a member of it, and its content starts with `head`."""
        size = file.size if source.name == file.name else source.size
        self._pending.append((file, source.name, size, head[:HEAD_BYTES]))
        if len(self._pending) == _BATCH_FILES:
            self.flush()

    def add_loaded(self, sources: Iterable[tuple[File, Any]]) -> Iterator[Source]:
        """Passes on sources whose content is plain text in memory."""
        for file, source in sources:
            self.add(file, source, source.content)
            yield source

    def flush(self) -> None:
        """Works a column at a time, as a job can have millions of small files."""
        if not self._pending:
            return
        files, names, sizes, heads = zip(*self._pending, strict=True)
        self._pending = []
        urls = [file.location.url for file in files]
        member_paths = [name[len(file.name) :] for file, name in zip(files, names, strict=True)]
        rows = np.zeros(len(files), FILE_ROW)
        rows["prefixes"] = prefixes = _hash_heads(heads)
        rows["path_key"] = [
            hash_text(f"{self._selector} {url} {file.size} {file.version}")
            for file, url in zip(files, urls, strict=True)
        ]
        prefix_counts = np.count_nonzero(prefixes, axis=1)
        inodes = [str(file.inode or url) for file, url in zip(files, urls, strict=True)]
        fingerprints = rows["fingerprint"]
        fingerprints["content"] = prefixes[np.arange(len(rows)), prefix_counts - 1]
        fingerprints["size"] = sizes
        fingerprints["inode"] = hash_attributes(map(add, inodes, member_paths))
        fingerprints["modified"] = hash_attributes(str(file.modified) for file in files)
        fingerprints["path"] = hash_attributes(map(add, urls, member_paths))
        fingerprints["name"] = hash_attributes(name.rpartition("/")[2] for name in names)
        non_empty = np.flatnonzero(prefix_counts)
        short_names = [names[index][files[index].root :] for index in non_empty.tolist()]
        self._totals.file_rows += (FileRows(short_names, rows[non_empty].tobytes()),)


def _hash_heads(heads: Sequence[bytes]) -> Matrix:
    lengths = np.array(list(map(len, heads)))
    texts = Strings.from_lengths(as_bytes(b"".join(heads)), lengths)
    prefixes = np.zeros((len(heads), MAX_PREFIXES), np.int64)
    hash_prefixes(texts.arrays, prefixes)
    return prefixes


def fingerprint_parts(parts: Sequence[File]) -> tuple[FileRows, ...]:
    """For a result that names no sources. Its parts share one content, that of them all."""
    totals, digest = Totals(), hashlib.sha256()
    for part in parts:
        digest.update(b"%d " % part.size + part.location.read(0, min(part.size, HEAD_BYTES)))
    fingerprinter = Fingerprinter("", totals)
    for part in parts:
        fingerprinter.add(part, Piece(part), digest.hexdigest().encode())
    fingerprinter.flush()
    return totals.file_rows


def get_head(source: Source) -> bytes:
    """What stands for the content of a source that has been read."""
    if source.streamed_head is not None:
        return source.streamed_head
    # Parquet and Arrow files can start alike for long, and cannot be appended to.
    return hashlib.sha256(_read_both_ends(source.whole)).hexdigest().encode()


def _read_both_ends(source: Source) -> bytes:
    """The stored bytes at each end, or only the start of a member that would be read again."""
    if isinstance(source, Piece):
        read, size = source.file.location.read, source.size
        return read(0, min(HEAD_BYTES, size)) + read(max(size - HEAD_BYTES, 0), size)
    if isinstance(source, Member) and isinstance(source.content, bytes):
        return source.content[:HEAD_BYTES] + source.content[-HEAD_BYTES:]
    return source.head(HEAD_BYTES)
