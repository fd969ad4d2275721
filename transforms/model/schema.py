"""The columns of a count's rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

from transforms.model.errors import require

MEASURES = ("count", "documents")
KEYWORD_MEASURES = ("count", "reference_count")
KEYWORD_SCORES = ("log_likelihood", "log_ratio")
COLLOCATION_SCORES = ("log_likelihood", "pmi", "log_dice")
RANKS = tuple(dict.fromkeys(MEASURES + KEYWORD_MEASURES + KEYWORD_SCORES + COLLOCATION_SCORES))


@dataclass(frozen=True)
class Schema:
    """Rows that agree in their keys are added up in their measures. Scores follow from those."""

    measures: tuple[str, ...] = MEASURES[:1]
    is_grouped: bool = False
    has_lengths: bool = False
    """Whether n-grams of several lengths were counted."""
    scores: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, document_frequency: bool, is_grouped: bool = False, has_lengths: bool = False
    ) -> Self:
        return cls(MEASURES[: 1 + document_frequency], is_grouped, has_lengths)

    @classmethod
    def of_width(cls, width: int, is_grouped: bool = False) -> Self:
        """For a programmer's own tuples, which have nothing but their length to tell."""
        require(
            1 <= width <= len(MEASURES), "rows must be (word, count) or (word, count, documents)"
        )
        return cls(MEASURES[:width], is_grouped)

    @property
    def keys(self) -> tuple[str, ...]:
        return ("group", "word") if self.is_grouped else ("word",)

    @property
    def numbers(self) -> tuple[str, ...]:
        return self.measures + self.scores

    @property
    def names(self) -> tuple[str, ...]:
        """Of a table's columns. Tuples and TSV do without `n`."""
        return self.keys + ("n",) * self.has_lengths + self.numbers

    @property
    def width(self) -> int:
        return len(self.numbers)

    @property
    def has_documents(self) -> bool:
        return "documents" in self.measures

    @property
    def holds_counts(self) -> bool:
        """As opposed to keywords or collocations."""
        return "log_likelihood" not in self.scores

    @property
    def rank(self) -> str:
        """The column that ranks the rows, unless another is asked for."""
        return "count" if self.holds_counts else "log_likelihood"

    @property
    def tuple_type(self) -> Any:
        kinds = [str] * len(self.keys) + [int] * len(self.measures) + [float] * len(self.scores)
        return tuple.__class_getitem__(tuple(kinds))

    def without_scores(self) -> Self:
        return replace(self, scores=())

    def require_column(self, name: str) -> None:
        if name == "documents":
            require(self.has_documents, "ranking by documents needs --document_frequency")
        choices = ", ".join(each for each in self.numbers if each in RANKS)
        require(name in self.numbers, f"these rows can be ranked by {choices}, not {name!r}")

    def to_stored(self) -> dict[str, list[str]]:
        keys = [name for name in self.names if name not in self.numbers]
        stored = {"keys": keys, "measures": list(self.measures)}
        return stored | ({"scores": list(self.scores)} if self.scores else {})

    @classmethod
    def from_stored(cls, stored: dict[str, list[str]]) -> Self:
        keys, scores = stored["keys"], tuple(stored.get("scores", ()))
        schema = cls(tuple(stored["measures"]), "group" in keys, "n" in keys, scores)
        shapes: list[tuple] = [(MEASURES[:1], ()), (MEASURES, ())]
        shapes += [(KEYWORD_MEASURES, KEYWORD_SCORES), (MEASURES[:1], COLLOCATION_SCORES)]
        shapes += [(measures, (*scores, "per_million")) for measures, scores in shapes]
        if (schema.measures, schema.scores) not in shapes or schema.to_stored() != stored:
            raise ValueError("its schema is unknown")
        return schema
