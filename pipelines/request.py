"""All that a job is asked to do, checked and sorted by the stage that obeys it."""

import argparse
import os
from collections.abc import Iterable, Set
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Self

from runners.options import JAR_OPTION, USUAL_WORK_BYTES, flag_parser, resolve, suggest
from transforms.inputs.spool import GROUP_FIELD
from transforms.model.errors import UsageError, require, require_boolean, require_integer
from transforms.model.options import Reading, Selection, Terms
from transforms.results.layout import Layout

_STAGES = (Reading, Terms, Selection, Layout)
PARTICULAR_OPTIONS = {
    *(field.name for stage in (Reading, Terms) for field in fields(stage)),
    *("texts", "input_list", "stop_words", "only", "into", "batch_id", "ungroup"),
}
"""Those that not every pipeline has."""
_INTERNAL_FIELDS = {
    *("reading", "terms", "selection", "layout", "chosen_layout", "beam_options"),
    *("inputs", "input_lists", "groups"),
}
"""Those of `Request` that are derived from options, and are not options themselves."""


@dataclass(frozen=True, kw_only=True)
class Request:
    reading: Reading
    terms: Terms
    selection: Selection
    layout: Layout
    beam_options: dict[str, Any]
    inputs: list[str]
    input_lists: list[str]
    stop_words: list[str] | set[str]
    """Files and `lang:CODE`, or as a set, the words themselves."""
    only: list[str] | set[str] | None = None
    """Files or, as a set, the phrases themselves."""
    texts: Iterable[str | None] | None = None
    groups: Iterable[Any] | None = None
    """One for each of the texts."""
    output: str | None = None
    into: str | None = None
    """A running total, which is then the output too."""
    batch_id: str | None = None
    """Identifies the inputs within the running total."""
    ungroup: bool = False
    report: str | None = None
    spreadsheet: str | None = None
    overwrite: bool = False
    chosen_layout: dict[str, Any]
    """The options of `layout` that were given. The job chooses the others."""
    workers: int | None = None
    preset: str | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        """From flags, or the function's arguments of the same names. None means the default."""
        given = {name: _plain(value) for name, value in options.items() if value is not None}
        inputs = _paths(given.pop("input", ())) + _paths(given.pop("paths", ()))
        input_lists = _paths(given.pop("input_list", ()))
        list_names = given.keys() & {"stop_words", "only"}
        lists = {name: _list(name, given.pop(name)) for name in list_names}
        beam_options = _pop_beam_options(given)
        if isinstance(given.get("top"), str) and given["top"] == "all":
            del given["top"]
        if "texts" in given and not isinstance(given.get("group_by", ""), str):
            given |= {"groups": given["group_by"], "group_by": GROUP_FIELD}
        _require_declared_types(given)
        if "into" in given:
            require("output" not in given, "give --into or --output, not both")
            given["output"] = given["into"]
        return cls(
            reading=Reading(**_share(given, Reading)),
            terms=Terms(**_share(given, Terms)),
            selection=Selection(**_share(given, Selection)),
            layout=Layout(**_share(given, Layout)),
            chosen_layout=_share(given, Layout),
            beam_options=beam_options,
            inputs=inputs,
            input_lists=input_lists,
            stop_words=lists.get("stop_words", []),
            only=lists.get("only"),
            **_share(given, cls),
        )

    def __post_init__(self) -> None:
        paths = (*self.inputs, self.output, self.report, self.spreadsheet)
        require("" not in paths, "a path is empty")
        require(self.output != "-", "- is standard input; to print the counts, give no output")
        require(
            self.output or (self.layout.output_format, self.layout.compression) == ("tsv", None),
            "--output_format and --compression need an output directory",
        )
        require(
            self.output or self.layout.separator == Layout.separator,
            "--separator needs an output directory",
        )
        require(
            not self.report or self.report != self.spreadsheet,
            "the report and the spreadsheet have one name",
        )
        lists = (self.inputs, self.input_lists, self.stop_words, self.only)
        readers = sum(each.count("-") for each in lists if isinstance(each, list))
        require(readers <= 1, "standard input can be read only once")
        require(
            self.texts is None or not (self.reading.input_format or self.reading.text_field),
            "input_format and text_field are for files: texts takes the column itself",
        )
        require(
            not (self.into and (self.selection.pruned_by or self.only or self.ungroup)),
            "a running total keeps every row: select from it in a merge of its own",
        )
        if self.batch_id is not None:
            require(self.into, "--batch_id names a batch of a running total, so it needs --into")
            is_name = isinstance(self.batch_id, str) and self.batch_id.strip()
            require(is_name, f"batch_id must be a non-empty string, not {self.batch_id!r}")
        if self.workers is not None:
            require_integer("workers", self.workers, 1)

    @property
    def jar(self) -> str | None:
        """Where to write the job, instead of running it."""
        return self.runner_options().get(JAR_OPTION)

    def runner_options(self, work: int = USUAL_WORK_BYTES) -> dict[str, Any]:
        return resolve(self.preset, self.beam_options, work, self.workers)


def _pop_beam_options(given: dict[str, Any]) -> dict[str, Any]:
    """Removes all options but ours from `given`, and checks that they are Beam's."""
    ours = {*_names(Request, *_STAGES), "input", "input_list"} - _INTERNAL_FIELDS
    flags = {flag.dest: flag for flag in flag_parser()._actions}
    beam_options = {name: given.pop(name) for name in list(given) if name not in ours}
    for name in beam_options.keys() - flags.keys():
        raise UsageError(f"there is no option {name}{suggest(name, flags, ours)}")
    return {name: _convert_beam_option(flags[name], value) for name, value in beam_options.items()}


def _convert_beam_option(flag: argparse.Action, value: Any) -> Any:
    """Returns `value` in the type that the flag has on a command line."""
    if flag.nargs == 0 and isinstance(flag.const, bool):
        return require_boolean(flag.dest, value)
    if type(flag) is not argparse._StoreAction or flag.nargs:
        return value
    if flag.type is int:
        require(type(value) is int, f"{flag.dest} must be an int, not {value!r}")
    elif flag.type in (None, str):
        require(type(value) in (str, int, float), f"{flag.dest} must be a string, not {value!r}")
        return str(value)
    return value


def _require_declared_types(given: dict[str, Any]) -> None:
    """For the options that are strings or switches. Each stage checks its other options."""
    declared = (field for kind in (Request, *_STAGES) for field in fields(kind))
    for field in (field for field in declared if field.name in given):
        name, value = field.name, given[field.name]
        if field.type is bool:
            given[name] = require_boolean(name, value)
        elif field.type in (str, str | None):
            require(isinstance(value, str), f"{name} must be a string, not {value!r}")


def _names(*kinds: Any) -> list[str]:
    return [field.name for kind in kinds for field in fields(kind)]


def _share(given: dict[str, Any], kind: Any) -> dict[str, Any]:
    return {name: given[name] for name in _names(kind) if name in given}


def _plain(value: Any) -> Any:
    """Paths as strings, and NumPy's integers as Python's."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _list(name: str, source: Any) -> list[str] | set[str]:
    require(not _is_column(source), f"{name} is a column: pass set(column) for its entries")
    if not isinstance(source, Set):
        return _paths(source)
    for entry in source:
        require(isinstance(entry, str), f"{name} must hold strings, not {entry!r}")
    return set(source)


def _paths(paths: Any) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    require(not _is_column(paths), "pass a column of text as texts=, and paths in a list")
    require(
        isinstance(paths, Iterable) and not isinstance(paths, bytes), f"{paths!r} is not a path"
    )
    return [path for each in paths for path in _paths(each)]


def _is_column(value: Any) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")
