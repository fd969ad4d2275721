"""Exact word counts: the commands, and the same as plain functions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pipelines.functions import count, find_collocations, find_keywords, merge_results, open_result
from pipelines.guest import as_guest

if TYPE_CHECKING:
    from pipelines.result import Result
    from transforms import UsageError, WordCountError

__all__ = [
    "Result",
    "UsageError",
    "WordCountError",
    "count",
    "find_collocations",
    "find_keywords",
    "merge_results",
    "open_result",
]
_MODULES = {
    "Result": "pipelines.result",
    "UsageError": "transforms",
    "WordCountError": "transforms",
}


def __getattr__(name: str) -> Any:
    """These need Beam, whose import `--help` should not wait for."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with as_guest():
        return getattr(import_module(_MODULES[name]), name)
