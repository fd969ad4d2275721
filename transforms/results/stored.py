"""A stored result, ours or Hadoop's. Nothing in it is trusted until it has been checked."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from transforms.counting.kernel.rows import Rows, exact_sum
from transforms.inputs.fingerprinting import fingerprint_parts
from transforms.inputs.own_outputs import SUCCESS_NAME, SUMMARY_NAME
from transforms.inputs.pieces import File, Piece
from transforms.inputs.progress import Observer, unobserved
from transforms.model.errors import WordCountError
from transforms.model.origins import WHOLE_TEXT, Origin
from transforms.model.schema import Schema
from transforms.model.spec import Spec
from transforms.model.totals import Totals
from transforms.results.checksums import Receipt, combined, spelled
from transforms.results.formats import format_of
from transforms.results.summary import Summary, explain_damage
from transforms.results.text_sizes import StoredTextSizes
from transforms.results.tsv import TAB
from transforms.storage import Entry, Location
from transforms.storage.compression import split_suffix

_HADOOP_PART = re.compile(r"part-(?:r-)?(\d+)")


@dataclass(frozen=True)
class StoredResult:
    """A complete output directory. Hadoop's have no summary."""

    location: Location
    parts: list[File]
    summary: Summary | None

    @classmethod
    def at(cls, path: "str | os.PathLike[str]") -> Self:
        if not (entry := Location.of(path).entry()):
            raise WordCountError(f"cannot read {path}: no such file or directory")
        return cls.open(entry)

    @classmethod
    def open(cls, entry: Entry) -> Self:
        location = entry.location
        if entry.kind != "directory":
            raise WordCountError(f"{location} is not a result: name the directory of part files")
        children = {child.location.name: child for child in location.children()}
        if SUCCESS_NAME not in children:
            raise WordCountError(f"{location} is incomplete: it has no {SUCCESS_NAME} file")
        parts = {n: child for n, child in children.items() if not n.startswith(("_", "."))}
        summary = Summary.read(location) if SUMMARY_NAME in children else None
        if fault := _our_fault(parts, summary) if summary else _hadoop_fault(parts):
            raise WordCountError(f"{location} is incomplete: {fault}")
        return cls(location, list(map(File.of, parts.values())), summary)

    @property
    def spec(self) -> Spec:
        return self.summary.spec if self.summary else Spec(schema=Schema())

    @property
    def schema(self) -> Schema:
        return self.spec.schema_of(1)

    @property
    def separator(self) -> str:
        return self.summary.settings["separator"] if self.summary else TAB

    @property
    def totals(self) -> Totals:
        """What a sum of results cannot work out again from the rows."""
        if not self.summary:
            return Totals()
        carried = Totals().numbers.keys() - {"words", "distinct", "beyond_top"}
        numbers: dict[str, Any] = {name: self.summary.totals.get(name, 0) for name in carried}
        return Totals(**numbers, formats=dict(self.summary.get("formats", {})))

    @property
    def text_sizes(self) -> StoredTextSizes | None:
        if not (self.summary and "text_sizes" in self.summary):
            return None
        summary_name = str(self.location / SUMMARY_NAME)
        return StoredTextSizes(self.summary["text_sizes"], self.schema.is_grouped, summary_name)

    @cached_property
    def origins(self) -> list[Origin]:
        """A result that does not name its sources is known by its own files."""
        with explain_damage(self.location / SUMMARY_NAME):
            if self.summary and (named := self.summary.origins):
                return named
        parts = [part._replace(location=part.location.resolved()) for part in self.parts]
        origin = Origin.of([self.location.url], [(part.location.url, part.size) for part in parts])
        origin = origin.with_files(fingerprint_parts(parts), [WHOLE_TEXT])
        return [origin.with_checksums(part.version for part in parts)]

    def without_sources(self) -> Self:
        """For a worker, as the sources of a running total can take tens of megabytes."""
        return replace(self, summary=self.summary and Summary(self.summary, sources=[]))

    def rows(self) -> Iterator[Rows]:
        """All rows, a part at a time. The last of each part wait for its checksum."""
        receipts: list[Receipt] = []
        held: list[Rows] = []
        for part in self.parts:
            for rows in read_piece(Piece(part), self.schema, self.separator, receipts):
                yield from held
                held = [rows]
            self._check_part(part, receipts[-1:])
        self._check_totals(receipts)
        yield from held

    def check(self, receipts: dict[str, list[Receipt]]) -> None:
        """Compares the summary with the receipts of each part, by its URL and in order."""
        for part in self.parts:
            self._check_part(part, receipts[part.name])
        self._check_totals([receipt for part in self.parts for receipt in receipts[part.name]])

    def _check_part(self, part: File, receipts: list[Receipt]) -> None:
        if self.summary and "checksums" in self.summary:
            found = spelled(combined((receipt.size, receipt.checksum) for receipt in receipts))
            if found != self.summary["checksums"][part.location.name]:
                raise WordCountError(f"{part.name} is damaged: it does not match its checksum")

    def _check_totals(self, receipts: Iterable[Receipt]) -> None:
        if not self.summary:
            return
        stated, rows = self.summary.totals, sum(receipt.rows for receipt in receipts)
        words = sum(receipt.words for receipt in receipts)
        words = words if "checksums" in self.summary else words % (1 << 64)
        is_pruned = self.spec.selection.pruned_by and words < stated["words"]
        if rows != stated["rows"] or not (words == stated["words"] or is_pruned):
            place = self.parts[0].name if len(self.parts) == 1 else f"a part of {self.location}"
            raise WordCountError(
                f"{place} or its summary is damaged: there are {rows:,} rows of {words:,} words, "
                f"and the summary says {stated['rows']:,} rows of {stated['words']:,}"
            )


def read_piece(
    piece: Piece,
    schema: Schema,
    separator: str,
    receipts: list[Receipt],
    observe: Observer = unobserved,
) -> Iterator[Rows]:
    """The rows of a piece of a part. Its receipt is added to `receipts`."""
    receipts.append(receipt := Receipt(piece.file.name, piece.start))

    def observe_both(stored: memoryview) -> None:
        receipt.observe(stored)
        observe(stored)

    part_format = format_of(piece.file).separated_by(separator)
    with piece.file.unchanged():
        for rows in part_format.read(piece, schema, observe_both):
            receipt.rows += len(rows)
            receipt.words += exact_sum(rows.counts)
            yield rows


def _our_fault(parts: dict[str, Entry], summary: Summary) -> str | None:
    for name in sorted(parts.keys() | summary.parts.keys()):
        if name not in parts:
            return f"{name} is missing"
        if name not in summary.parts:
            return f"its summary does not list {name}"
        if parts[name].size != summary.parts[name]:
            return (
                f"{name} has {parts[name].size} bytes, and was written with {summary.parts[name]}"
            )
    return None


def _hadoop_fault(parts: dict[str, Entry]) -> str | None:
    numbers = set()
    for name in parts:
        if not (match := _HADOOP_PART.fullmatch(split_suffix(name)[0])):
            return f"it has no {SUMMARY_NAME}, and {name} is not a part file that we can read"
        numbers.add(int(match[1]))
    missing = set(range(max(len(parts), 1))) - numbers
    return f"part {min(missing)} is missing" if missing else None
