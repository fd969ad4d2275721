"""Finds the files of a count among those of earlier counts, so that none is added twice."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from transforms.model.fingerprints import hash_attributes
from transforms.model.origins import WHOLE_TEXT, Origin
from transforms.storage.location import S3_SCHEMES

# A shorter file, such as a lone banner line, may be how every later file starts.
_DISTINCTIVE_BYTES = 1 << 10


class Relation(IntEnum):
    """How a file compares with one that is held, from the most certain."""

    IDENTICAL = auto()
    """The same file, unmodified, under any name."""
    OTHER_FIELDS = auto()
    """The same file, of which overlapping but different fields were counted."""
    CONTINUED = auto()
    """The held file after it has grown or has been rotated."""
    REWRITTEN = auto()
    """The same path and content, but written again. It may be a retry, or new data."""
    SIMILAR = auto()
    """It starts with the same content, but may be another file."""

    @property
    def is_ambiguous(self) -> bool:
        return self in (Relation.REWRITTEN, Relation.SIMILAR)


class Match(NamedTuple):
    relation: Relation
    file_name: str


@dataclass
class _HeldFiles:
    """Lookup tables for files of which the same fields were counted. Keys start with `content`."""

    contents: set[int] = field(default_factory=set)
    identities: set[tuple[int, ...]] = field(default_factory=set)
    paths: set[tuple[int, ...]] = field(default_factory=set)
    names: set[tuple[int, int]] = field(default_factory=set)
    min_sizes: dict[tuple[int, int], int] = field(default_factory=dict)
    """By inode, and by path."""

    def add(self, fingerprint: Any, is_recent: bool) -> None:
        content, size, inode, modified, path, name = fingerprint
        self.contents.add(content)
        self.identities.add((content, size, inode, modified))
        self.paths.add((content, size, path))
        if is_recent or size >= _DISTINCTIVE_BYTES:
            self.names.add((content, name))
            for key in ((content, inode), (content, path)):
                self.min_sizes[key] = min(size, self.min_sizes.get(key, size))

    def compare(self, fingerprint: Any, prefixes: list[int], file_name: str) -> Relation | None:
        content, size, inode, modified, path, _ = fingerprint
        if (content, size, inode, modified) in self.identities:
            return Relation.IDENTICAL
        held_prefixes = self.contents.intersection(prefixes)
        for prefix in held_prefixes:
            has_grown = any(self.min_sizes.get((prefix, key), size) < size for key in (inode, path))
            is_rotated = any((prefix, name) in self.names for name in _hash_stems(file_name))
            if has_grown or is_rotated:
                return Relation.CONTINUED
        if (content, size, path) in self.paths:
            return Relation.REWRITTEN
        return Relation.SIMILAR if held_prefixes else None


class LineageIndex:
    """The counts that some results hold. It indexes only the files that `queries` could match."""

    def __init__(self, queries: Iterable[Origin]) -> None:
        queries = list(queries)
        self._queried_contents = _sort_keys(each.get_prefixes() for each in queries)
        self._queried_path_keys = _sort_keys(each.get_path_keys() for each in queries)
        self._ids: set[str] = set()
        self._files_by_fields: dict[frozenset[str], _HeldFiles] = defaultdict(_HeldFiles)
        self._path_keys: set[int] = set()
        self._unfingerprinted_path_keys: set[int] = set()

    def add(self, origins: list[Origin]) -> None:
        """Takes the origins of one result, oldest first."""
        for origin in origins:
            self._ids.add(origin.id)
            path_keys = origin.get_path_keys()
            path_keys = path_keys[_is_among(path_keys, self._queried_path_keys)].tolist()
            self._path_keys.update(path_keys)
            if not origin.fingerprints:
                self._unfingerprinted_path_keys.update(path_keys)
            fingerprints = origin.get_fingerprints()
            is_queried = _is_among(fingerprints["content"], self._queried_contents)
            for fingerprint in fingerprints[is_queried].tolist():
                self._files_by_fields[origin.fields].add(fingerprint, origin is origins[-1])

    def holds(self, origin: Origin) -> bool:
        """Whether all of this count is provably held."""
        if not origin.path_keys:
            return self.has_id(origin)
        relations = list(self._relate_files(origin).values())
        return relations.count(Relation.IDENTICAL) == len(origin.get_path_keys())

    def has_id(self, origin: Origin) -> bool:
        """Whether a held count had the same paths, sizes and rows."""
        return bool(origin.id) and origin.id in self._ids

    def find_matches(self, origins: Iterable[Origin]) -> list[Match]:
        """The files of `origins` that may be held, the most certain first."""
        matches = []
        for origin in origins:
            relations = self._relate_files(origin)
            if not relations and self.has_id(origin):
                relations = {0: Relation.REWRITTEN if origin.path_keys else Relation.IDENTICAL}
            matches += [Match(each, origin.describe_file(i)) for i, each in relations.items()]
        return sorted(matches)

    def _relate_files(self, origin: Origin) -> dict[int, Relation]:
        """By the index of each file that may be held."""
        relations: dict[int, Relation] = {}
        for index, relation in chain(
            self._compare_path_keys(origin), self._compare_fingerprints(origin)
        ):
            relations[index] = min(relation, relations.get(index, relation))
        return relations

    def _compare_path_keys(self, origin: Origin) -> Iterator[tuple[int, Relation]]:
        """Where either side has no fingerprints, a file is known by its path and version."""
        held, relation = self._path_keys, Relation.IDENTICAL
        if origin.fingerprints:
            held = self._unfingerprinted_path_keys
            # The version of an S3 object is its ETag, which new data with the same text shares.
            if any(name.partition("://")[0] in S3_SCHEMES for name in origin.inputs):
                relation = Relation.REWRITTEN
        for index, path_key in enumerate(origin.get_path_keys().tolist()):
            if path_key in held:
                yield index, relation

    def _compare_fingerprints(self, origin: Origin) -> Iterator[tuple[int, Relation]]:
        fingerprints, prefixes = origin.get_fingerprints(), origin.get_prefixes()
        for fields, held in self._files_by_fields.items():
            if fields.isdisjoint(origin.fields) and WHOLE_TEXT not in fields | origin.fields:
                continue
            is_candidate = _is_among(prefixes, np.array(sorted(held.contents))).any(axis=1)
            for index in np.flatnonzero(is_candidate).tolist():
                relation = held.compare(
                    fingerprints[index].item(),
                    prefixes[index].tolist(),
                    origin.file_names[index] if origin.file_names else "",
                )
                if relation is Relation.IDENTICAL and fields != origin.fields:
                    relation = Relation.OTHER_FIELDS
                if relation:
                    yield index, relation


def _hash_stems(file_name: str) -> list[int]:
    """For `app.log.1.gz`: `app`, `app.log` and `app.log.1`, the names it may be rotated from."""
    base_name = file_name.rpartition("/")[2]
    separators = re.finditer(r"[-._]", base_name)
    return hash_attributes(base_name[: separator.start()] for separator in separators)


def _sort_keys(arrays: Iterable[np.ndarray]) -> np.ndarray:
    keys = np.concatenate([np.zeros(0, np.int64), *(each.ravel() for each in arrays)])
    return np.sort(keys[keys != 0])


def _is_among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """As `np.isin`, which would sort `sorted_keys` again on each call."""
    return sorted_keys.searchsorted(keys, "left") < sorted_keys.searchsorted(keys, "right")
