"""tar and zip, read as directories are. Nothing is unpacked to disk."""

import io
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial

from transforms.inputs.archive_items import Content, Item, list_items
from transforms.inputs.archive_links import LinkResolver
from transforms.inputs.choice import Choice, SkipReason, is_card
from transforms.inputs.formats import format_of
from transforms.inputs.own_outputs import RESULT_MARKERS, is_archived_report, is_result_name
from transforms.inputs.pieces import Member, Source, kind_of
from transforms.inputs.progress import Observer, unobserved
from transforms.model.errors import WordCountError
from transforms.model.options import Reading
from transforms.model.totals import Totals
from transforms.storage.streams import Peeked

MAX_NESTING = 3
_SUFFIXES = (".tar", ".zip")
_LOADED_BYTES = 1 << 20  # A member up to this size is read at once.
_WAITING_BYTES = 1 << 25


def is_archive(name: str) -> bool:
    return kind_of(name)[0] in _SUFFIXES


def holds_members(source: Source) -> bool:
    return source.suffix in _SUFFIXES


def can_share(archive: Source) -> bool:
    """Whether workers that each take some members would have about even shares."""
    if archive.suffix != ".zip":
        return False
    with ExitStack() as stack:
        sizes = [item.size for item in list_items(archive, stack)]
    return 4 * max(sizes, default=0) <= sum(sizes)


def describe_if_all_skipped(files: Iterable[Source], reading: Reading) -> str:
    """If `files` are archives without a member to read, name a skipped one for each reason.

    Otherwise return the empty string. Reading stops at the first member that is not skipped.
    """
    archives = []
    for file in files:
        if not holds_members(file):
            return ""
        archives.append(file)
    choice = Choice(reading, Totals())
    unpacker = Unpacker(reading, choice, unobserved, threads=1)
    for archive in archives:
        with closing(unpacker.members(archive)) as members:
            if next(members, None):
                return ""
    return choice.describe_skipped()


class Unpacker:
    def __init__(self, reading: Reading, choice: Choice, observe: Observer, threads: int) -> None:
        self._reading, self._choice = reading, choice
        self._observe, self._threads = observe, threads

    def members(self, archive: Source, depth: int = 1) -> Generator[Member, None, None]:
        """The files to read, each before the next is asked for."""
        if depth > MAX_NESTING:
            raise WordCountError(
                f"{archive.name} is an archive within {MAX_NESTING} others, which is the limit: "
                "unpack it, or leave it out with --exclude"
            )
        cards: list[Member] = []  # They wait until it is known whether they describe records.
        waiting, has_records = 0, False
        with archive.unchanged(), ExitStack() as stack:
            for item, path in self._chosen(archive, stack):
                content = partial(Content, archive, item)
                member = Member(path, item.size, archive.root, *kind_of(path), content)
                if is_card(path):
                    waiting += item.size
                    if item.is_ours:
                        cards.append(_loaded(member) if waiting < _WAITING_BYTES else member)
                    continue
                has_records = has_records or format_of(member, self._reading).has_fields
                if item.is_ours and holds_members(member):
                    for inner in self.members(member, depth + 1):
                        has_records = has_records or format_of(inner, self._reading).has_fields
                        yield inner
                elif item.is_ours and is_archived_report(member := _loaded(member)):
                    self._choice.totals.results += 1
                    self._choice.skipped[SkipReason.OWN_OUTPUT] = path
                elif item.is_ours:
                    yield member
            self._choice.totals.cards += len(cards) * has_records
            yield from () if has_records else cards

    def _chosen(self, archive: Source, stack: ExitStack) -> Iterator[tuple[Item, str]]:
        choice = self._choice if archive.start == 0 else self._choice.unrecorded()
        selector, seen = _MemberSelector(archive, choice), set()
        for item in selector.select_items(stack, self._observe, self._threads):
            if item.path in seen:
                raise WordCountError(
                    f"{archive.name} holds more than one version of {item.path}: "
                    "unpack it, or leave that file out with --exclude"
                )
            seen.add(item.path)
            yield item, f"{archive.name}/{item.path}"


class _MemberSelector:
    """Applies a `Choice` to one archive.

    A tar can only be read in order. So links, and files that may belong to an earlier result,
    are deferred until all names are known.
    """

    def __init__(self, archive: Source, choice: Choice) -> None:
        self._archive, self._choice = archive, choice
        self._resolver = LinkResolver()
        self._marker_paths: set[str] = set()

    def select_items(self, stack: ExitStack, observe: Observer, threads: int) -> Iterator[Item]:
        links, result_candidates = [], []
        for item in list_items(self._archive, stack, observe, threads):
            name = item.path.rpartition("/")[2]
            self._resolver.add_member(item.path, item.link)
            if name in RESULT_MARKERS:
                self._marker_paths.add(item.path)
            if is_result_name(name) and item.open:
                result_candidates.append(item)
            elif not self._is_entered(item.path):
                continue
            elif item.link:
                links.append(item)
            elif not item.open:
                self._choice.totals.links += 1
            elif self._is_included(item.path):
                yield item
        for item in self._drop_results(result_candidates):
            if self._is_entered(item.path) and self._is_included(item.path):
                yield item
        yield from self._follow_links(links, stack, threads)

    def _is_entered(self, member_path: str) -> bool:
        path, root = f"{self._archive.name}/{member_path}", self._archive.root
        self._choice.refuse_table(path, root)
        return self._choice.enters(path, root, member_path.split("/"))

    def _is_included(self, member_path: str) -> bool:
        path = f"{self._archive.name}/{member_path}"
        return is_archive(path) or self._choice.reads(path, self._archive.root)

    def _drop_results(self, items: list[Item]) -> Iterator[Item]:
        result_directories = set()
        for item in items:
            directory = item.path[: item.path.rfind("/") + 1]
            if all(directory + name in self._marker_paths for name in RESULT_MARKERS):
                result_directories.add(directory)
                self._choice.skipped[SkipReason.OWN_OUTPUT] = f"{self._archive.name}/{directory}"
            else:
                yield item
        self._choice.totals.results += len(result_directories)

    def _follow_links(self, links: list[Item], stack: ExitStack, threads: int) -> Iterator[Item]:
        """Yield each link's target under the link's path, in one more pass over the archive."""
        links_by_target: dict[str | None, list[Item]] = defaultdict(list)
        for link in dict.fromkeys(links):  # A link that was archived twice is one file.
            target_path = self._resolver.resolve_path(link.path)
            if target_path in self._resolver.directories:
                raise self._make_link_error(link, "a directory")
            if self._is_included(link.path):
                links_by_target[target_path].append(link)
        if not links_by_target:
            return
        missing_paths = set(links_by_target)
        for target in list_items(self._archive, stack, threads=threads):
            if target.open and (target_links := links_by_target.get(target.path)):
                missing_paths.discard(target.path)
                target = self._cache_content(target)
                yield from (target._replace(path=link.path) for link in target_links)
        for target_path, target_links in links_by_target.items():
            if target_path in missing_paths:
                raise self._make_link_error(target_links[0], "not a file in the archive")

    def _cache_content(self, item: Item) -> Item:
        """To read a member of a tar again would mean reading all that precedes it."""
        if item.size > _LOADED_BYTES or not item.is_ours:
            return item
        content = Peeked(Content(self._archive, item), item.size + 1).head
        return item._replace(open=partial(io.BytesIO, content))

    def _make_link_error(self, item: Item, target_description: str) -> WordCountError:
        assert item.link
        return WordCountError(
            f"{self._archive.name}/{item.path} is a link to {item.link.target}, which is "
            f"{target_description}: unpack the archive, or leave the link out with --exclude"
        )


def _loaded(member: Member) -> Member:
    if member.size <= _LOADED_BYTES:
        with member.open_stored() as stored:
            member.content = Peeked(stored, member.size + 1).head
    return member
