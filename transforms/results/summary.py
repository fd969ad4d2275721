"""`_summary.json`: how a result was made, its totals and its parts."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, Self

from transforms.inputs.own_outputs import SUMMARY_NAME
from transforms.model.errors import WordCountError
from transforms.model.origins import Origin
from transforms.model.schema import Schema
from transforms.model.spec import Spec
from transforms.model.totals import Totals
from transforms.results.checksums import spelled
from transforms.results.layout import Layout
from transforms.results.tsv import TAB, require_separator
from transforms.storage import Location

FORMAT_VERSION = 2
# A result stays at version 1 unless a reader of that would misunderstand it.
_SETTINGS_SINCE_2 = ("language", "fold", "within_phrases", "only", "separator")
_REQUIRED_TOTALS = ("words", "distinct", "rows")


class Summary(dict[str, Any]):
    """The file's content. Its keys can be read as attributes too."""

    format_version: int
    totals: dict[str, int]
    parts: dict[str, int]
    """The size in bytes of each part file, by name."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    @classmethod
    def of(
        cls,
        spec: Spec,
        layout: Layout,
        sources: list[dict[str, Any]],
        totals: Totals,
        rows: int,
        parts: dict[str, tuple[int, int]],
    ) -> Self:
        """`parts` has the size and the checksum of each, and `sources` the stored origins."""
        spec = spec.resolve_document(totals)
        schema, settings = spec.schema_of(), spec.to_settings() | asdict(layout)
        if layout.separator == TAB:
            del settings["separator"]
        is_classic = schema == Schema.of(schema.has_documents)
        is_classic &= not any(map(settings.get, _SETTINGS_SINCE_2))
        return cls(
            format_version=1 if is_classic else FORMAT_VERSION,
            settings=dict(sorted(settings.items())),
            schema=schema.to_stored(),
            totals=totals.numbers | {"rows": rows},
            formats=dict(sorted(totals.formats.items())),
            document_units=_count_files_by_unit(spec, totals),
            parts={name: size for name, (size, _) in parts.items()},
            checksums={name: spelled(checksum) for name, (_, checksum) in parts.items()},
            sources=sources,
        )

    @classmethod
    def read(cls, directory: Location) -> Self:
        location = directory / SUMMARY_NAME
        with explain_damage(location):
            summary = cls(json.loads(location.read()))
            if (version := summary["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise WordCountError(
                    f"{location} has format version {version!r}, and this release reads "
                    f"up to {FORMAT_VERSION}: upgrade it"
                )
            summary._check()
        return summary

    @classmethod
    def find(cls, directory: Location) -> Self | None:
        """None if the directory has none, or is missing."""
        return cls.read(directory) if (directory / SUMMARY_NAME).entry() else None

    @property
    def settings(self) -> dict[str, Any]:
        """With the separator, which the file leaves out if it is a tab."""
        return {"separator": TAB} | self["settings"]

    @property
    def spec(self) -> Spec:
        spec = Spec.from_settings(self.settings)
        return (
            replace(spec, schema=Schema.from_stored(self["schema"])) if "schema" in self else spec
        )

    @property
    def origins(self) -> list[Origin]:
        """Checked only here, as they can take tens of megabytes and few callers need them."""
        return list(map(Origin.from_stored, self.get("sources", [])))

    def encode(self) -> bytes:
        return json.dumps(self, indent=2).encode() + b"\n"

    def _check(self) -> None:
        if "checksums" not in self and type(self.totals["words"]) is int:
            self.totals["words"] %= 1 << 64  # Before there were checksums, this sum could wrap.
        numbers = [*self.totals.values(), *self.parts.values()]
        numbers += [self.totals[name] for name in _REQUIRED_TOTALS]
        if not all(type(number) is int and number >= 0 for number in numbers):
            raise ValueError("a total or a size is not a count")
        if self.get("checksums", self.parts).keys() != self.parts.keys():
            raise ValueError("its checksums are not those of its parts")
        if not all(type(files) is int for files in self.get("formats", {}).values()):
            raise ValueError("a number of files is not a count")
        if self.spec.schema_of().has_documents != bool(self.settings.get("document_frequency")):
            raise ValueError("its schema is not that of its settings")
        require_separator(self.settings["separator"], self.spec.schema_of())
        if not isinstance(self.get("text_sizes", ""), str):
            raise ValueError("its text_sizes are not a string")


@contextmanager
def explain_damage(location: Location) -> Iterator[None]:
    """For code that interprets the summary file at `location`."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise WordCountError(f"{location} is not a word-count summary ({error!r})") from None


def _count_files_by_unit(spec: Spec, totals: Totals) -> dict[str, int]:
    """Empty if the rows do not depend on what a document is."""
    file_count = sum(totals.formats.values())
    if not spec.depends_on_documents or not isinstance(spec.document, str):
        return {}
    counts = {spec.document: file_count}
    if spec.document in ("auto", "record"):
        text_file_count = totals.formats.get("text", 0)
        counts = {
            "paragraph": totals.paragraph_files,
            "line": text_file_count - totals.paragraph_files,
            "record": file_count - text_file_count,
        }
    return {unit: count for unit, count in counts.items() if count}
