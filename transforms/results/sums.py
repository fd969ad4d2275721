"""Stored results whose sum is what one count of all their text would give."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from transforms.counting.kernel.rows import Rows
from transforms.inputs.listing import Listing, Paths, as_strings
from transforms.inputs.pieces import File, Piece
from transforms.inputs.progress import Observer
from transforms.model.errors import WordCountError
from transforms.model.options import Selection, Terms
from transforms.model.origins import Origin
from transforms.model.schema import Schema
from transforms.model.spec import UNKNOWN, Spec
from transforms.model.totals import Totals
from transforms.results.checksums import Receipt
from transforms.results.lineage import LineageIndex, Relation
from transforms.results.stored import StoredResult, read_piece
from transforms.results.term_checks import Finding, TermCheck
from transforms.storage import Location

# These can differ between counts that were given the same flags.
_ADVICE_BY_SETTING = {
    "document": ": count both with the same --document",
    "stop_words": (
        ": count both with the same list. If a lang: or iso: list has changed between their "
        "releases, CHANGELOG.md shows how to pass the earlier list as a file"
    ),
}


@dataclass(frozen=True)
class Sum:
    results: list[StoredResult]
    spec: Spec
    origins: tuple[Origin, ...] = ()

    @classmethod
    def of(cls, paths: Paths) -> Self:
        return cls.of_results(open_all(paths))

    @classmethod
    def of_results(cls, results: list[StoredResult]) -> Self:
        if not results:
            return cls([], Spec(schema=Schema()))
        spec = merge_specs(results)
        _require_no_repeat(results)
        return cls(results, spec, tuple(origin for each in results for origin in each.origins))

    def without_sources(self) -> Self:
        results = [result.without_sources() for result in self.results]
        return replace(self, results=results, origins=())

    @property
    def terms(self) -> Terms:
        """How to tokenize a list that is to be looked up."""
        return self.spec.terms if isinstance(self.spec.terms, Terms) else Terms(tokenizer="hadoop")

    def require_lengths(self, lengths: Iterable[int]) -> None:
        """A row of 0 must mean that a phrase did not occur, and not that it was never counted."""
        if self.spec.only:
            raise WordCountError("these results were counted with --only, and hold no other terms")
        for length in sorted(set(lengths) - set(self.terms.lengths)):
            raise WordCountError(
                f"the list has a phrase of length {length}, "
                f"but the results were counted with ngrams={self.terms.ngrams}"
            )

    @property
    def parts(self) -> list[File]:
        return [part for result in self.results for part in result.parts]

    @property
    def term_check(self) -> TermCheck | None:
        return TermCheck.create_if_needed({str(each.location): each.spec for each in self.results})

    @property
    def row_rules(self) -> "RowRules":
        schemas = {each.location: each.schema for each in self.results}
        separators = {each.location: each.separator for each in self.results}
        return RowRules(schemas, separators, self.term_check)

    def check(self, receipts: list[Receipt]) -> Totals:
        """Fails if a result is damaged. Returns the totals that the sum carries on."""
        by_part: dict[str, list[Receipt]] = defaultdict(list)
        for receipt in sorted(receipts, key=lambda receipt: receipt.start):
            by_part[receipt.part].append(receipt)
        for result in self.results:
            result.check(by_part)
        return sum((result.totals for result in self.results), Totals())


@dataclass(frozen=True)
class RowRules:
    """The little that a worker needs to know of a sum to read its share."""

    schemas: dict[Location, Schema]
    separators: dict[Location, str]
    term_check: TermCheck | None

    def read(
        self, piece: Piece, receipts: list[Receipt], findings: list[Finding], observe: Observer
    ) -> Iterator[Rows]:
        result = piece.file.location.parent
        schema = self.schemas[result]
        for rows in read_piece(piece, schema, self.separators[result], receipts, observe):
            if self.term_check:
                findings.append(self.term_check.inspect_rows(str(result), rows))
            yield Rows(rows.terms, np.ascontiguousarray(rows.numbers[:, : len(schema.measures)]))


def open_all(paths: Paths) -> list[StoredResult]:
    entries = (entry for path in as_strings(paths) for entry in Listing().expand(path))
    return list(map(StoredResult.open, entries))


def merge_specs(results: list[StoredResult]) -> Spec:
    """The specification of a sum. Raises `WordCountError` if the results cannot be added up."""
    # One that does not name its tokenizer is taken to match the first that does.
    named = [each for each in results if each.spec.terms is not UNKNOWN]
    # Detected documents agree with each other, but must all match an explicit unit.
    model = min(named or results, key=lambda result: result.spec.is_document_detected)
    for result in results:
        _require_whole_counts(result)
        for name, value, expected in result.spec.differences(model.spec):
            raise WordCountError(
                f"{result.location} was counted with {name}={value}, "
                f"but {model.location} with {name}={expected}{_ADVICE_BY_SETTING.get(name, '')}"
            )
    revision = min(each.spec.words_revision for each in named or results)
    schema = model.schema.without_scores()
    return replace(model.spec, selection=Selection(), schema=schema, words_revision=revision)


def _require_whole_counts(result: StoredResult) -> None:
    if option := result.spec.selection.pruned_by:
        raise WordCountError(f"{result.location} is pruned by {option}, so a sum would miss words")
    if not result.schema.holds_counts:
        raise WordCountError(f"{result.location} holds scores, and only counts can be added up")


def _require_no_repeat(results: list[StoredResult]) -> None:
    """Equal text in distinct files is no repeat, as one count of them all would read both."""
    index = LineageIndex(origin for result in results[1:] for origin in result.origins)
    for earlier, result in pairwise(results):
        index.add(earlier.origins)
        matches = index.find_matches(result.origins)
        if matches and matches[0].relation is not Relation.SIMILAR:
            raise WordCountError(
                f"{result.location} counts {matches[0].file_name}, which an earlier one of the "
                "results holds, so a sum would have it twice. If it is new data, count a copy "
                "under another path"
            )
