"""Rows at rest, in small pages. Sorted ones merge back into one stream in bounded memory."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from transforms.counting import room
from transforms.counting.kernel.front_coding import pack_rows, unpack_rows
from transforms.counting.kernel.records import Records
from transforms.counting.kernel.rows import ROW_BYTES, Rows

PAGE_BYTES = 1 << 20
_ROUND_PAGES = 8  # A round of merging opens as much as this many full pages, if there is room.
_MEMORY_SHARE = 48
_MOST_OPEN_PAGES = 1024


class Page(NamedTuple):
    """Some rows, and the keys of the first and the last, which bound the rest in a sorted run."""

    first: bytes
    last: bytes
    rows: int
    width: int
    text_length: int
    content: Any
    """As `room.unstow` takes it."""

    @property
    def size(self) -> int:
        """In memory, once it is open."""
        return self.text_length + ROW_BYTES * self.rows

    def open(self) -> Rows:
        return unpack_rows(room.unstow(self.content), self.rows, self.width, self.text_length)


def paginate(records: Records, size: int | None = None) -> list[Page]:
    return [
        Page(
            records.term(start),
            records.term(stop - 1),
            stop - start,
            records.width,
            text_length,
            room.stow(content),
        )
        for content, start, stop, text_length in pack_rows(records, size or PAGE_BYTES)
    ]


def depth(pages: Sequence[Page]) -> int:
    """The most pages that overlap anywhere, and so the most runs that meet in a merge."""
    firsts, lasts = sorted(page.first for page in pages), sorted(page.last for page in pages)
    return max((n - bisect_left(lasts, key) for n, key in enumerate(firsts, 1)), default=0)


def rounds(
    pages: Iterable[Page], low: bytes | None = None, high: bytes | None = None
) -> Iterator[list[Rows]]:
    """Regroups the rows of sorted pages, from `low` up to `high`, for `Rows.merge`.

    All rows of a round sort before those of the next. Pages are opened in the order of their
    first keys, so no row can still come that sorts before the first page left closed.
    """
    wanted = _within_memory([page for page in pages if high is None or page.first < high])
    wanted.sort(key=lambda page: page.first)
    groups = list(_groups(wanted))
    bounds = [*(group[0].first for group in groups[1:]), high]
    opened: list[Rows] = []
    for fresh, bound in zip(room.map_ahead(_open_all, groups), bounds, strict=False):
        opened += (rows[rows.position(low) :] if low else rows for rows in fresh)
        cuts = [(rows, len(rows) if bound is None else rows.position(bound)) for rows in opened]
        opened = [rows[cut:] for rows, cut in cuts if cut < len(rows)]
        if ready := [rows[:cut] for rows, cut in cuts if cut]:
            yield ready


def _within_memory(pages: list[Page]) -> list[Page]:
    """Merges some runs first, if a page of each would not fit. Only one machine can spill."""
    if not room.is_local() or depth(pages) <= most_open_pages():
        return pages
    merged = []
    for half in pages[: len(pages) // 2], pages[len(pages) // 2 :]:
        for run in room.map_ahead(_merged, rounds(half)):
            merged += run
    return merged


def _merged(runs: list[Rows]) -> list[Page]:
    return paginate(Rows.merge(runs).records())


def most_open_pages() -> int:
    return max(min(room.memory() // (2 * PAGE_BYTES), _MOST_OPEN_PAGES), 2)


def _groups(pages: list[Page]) -> Iterator[list[Page]]:
    # Each round visits every open page, so it must add a fair share to them.
    least = depth(pages) // 4
    enough = min(_ROUND_PAGES * PAGE_BYTES, room.memory() // _MEMORY_SHARE)
    group: list[Page] = []
    size = 0
    for page in pages:
        group.append(page)
        size += page.size
        if size >= enough and len(group) >= least:
            yield group
            group, size = [], 0
    if group:
        yield group


def _open_all(pages: list[Page]) -> list[Rows]:
    return [page.open() for page in pages]
