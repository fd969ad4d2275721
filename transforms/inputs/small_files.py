"""Reads many small files as one block, since a pass over each would cost more than its text."""

import codecs
import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from transforms.counting.kernel.arrays import Bytes, as_bytes
from transforms.counting.kernel.text import is_utf8
from transforms.inputs.batches import Lines
from transforms.inputs.decoding import is_utf8_name
from transforms.inputs.formats import STRUCTURED, format_of
from transforms.inputs.own_outputs import has_report_signature
from transforms.inputs.paragraphs import TERMINATOR, split_blocks
from transforms.inputs.pieces import SMALL_BYTES, Member, Piece, Source
from transforms.inputs.signatures import FOREIGN, START_BYTES
from transforms.inputs.wrapped_prose import is_read_by_paragraph
from transforms.model.options import Reading
from transforms.model.totals import Totals

_JOINED_BYTES = 1 << 21
# Threads that each make many short system calls spend their time handing each other the GIL.
_ONE_READER = threading.Lock()


def load_small_files(pieces: list[Piece]) -> list[Member | None]:
    """None for a piece that is not a small local file, or that has to explain a fault."""
    with _ONE_READER:
        return list(map(_loaded, pieces))


def get_joinable_unit(source: Any, reading: Reading, ordered: bool) -> str | None:
    """`line` or `paragraph` if `join_files` can take `source`, as that says what a document is."""
    if not _is_plain(source, reading):
        return None
    by_paragraph = ordered and is_read_by_paragraph(reading.document, source.suffix, source.content)
    return "paragraph" if by_paragraph else "line"


def join_files(files: Iterable[Any], unit: str, totals: Totals) -> Iterator[Lines]:
    if unit == "line":
        return map(Lines, _join_contents(file.content for file in files))
    return split_blocks(_join_contents(_end_paragraphs(files, totals)))


def _end_paragraphs(files: Iterable[Any], totals: Totals) -> Iterator[bytes]:
    for file in files:
        totals.paragraph_files += 1
        yield file.content + TERMINATOR


def _is_plain(source: Source, reading: Reading) -> bool:
    """Whether it is plain text in memory that needs no decoding."""
    content = getattr(source, "content", None)
    if not isinstance(content, bytes) or source.codec or format_of(source, reading).has_fields:
        return False
    if reading.document == "file" or reading.group_by is not None:
        return False
    start = content[:START_BYTES]
    if (
        start.startswith(codecs.BOM_UTF8)
        or b"\0" in start
        or FOREIGN.find(start)
        or STRUCTURED.find(start)
        or has_report_signature(start)
    ):
        return False
    return is_utf8_name(reading.encoding) and (content.isascii() or is_utf8(as_bytes(content)))


def _join_contents(contents: Iterable[bytes]) -> Iterator[Bytes]:
    text = bytearray()
    for content in contents:
        text += content
        if content and not content.endswith(b"\n"):
            text += b"\n"
        if len(text) >= _JOINED_BYTES:
            yield as_bytes(text)
            text = bytearray()
    if text:
        yield as_bytes(text)


def _loaded(piece: Piece) -> Member | None:
    file = piece.file
    if file.size > SMALL_BYTES or piece.size != file.size or file.location.root:
        return None
    try:
        descriptor = os.open(file.location.url, os.O_RDONLY)
        try:
            content = os.read(descriptor, file.size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    is_as_listed = len(content) == file.size
    return (
        Member(file.name, file.size, file.root, piece.suffix, piece.codec, content)
        if is_as_listed
        else None
    )
