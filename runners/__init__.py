"""Option presets, and the runners that make DirectRunner, Flink and Spark work with one flag."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runners.errors import OptionsError, RunnerError

if TYPE_CHECKING:
    from runners.direct import DirectRunner
    from runners.engines.flink import FlinkRunner
    from runners.engines.spark import SparkRunner
    from runners.options import pipeline_options

__all__ = [
    "DirectRunner",
    "FlinkRunner",
    "OptionsError",
    "RunnerError",
    "SparkRunner",
    "pipeline_options",
]
_MODULES = {
    "DirectRunner": "direct",
    "FlinkRunner": "engines.flink",
    "SparkRunner": "engines.spark",
    "pipeline_options": "options",
}


def __getattr__(name: str) -> Any:
    """A job waits only for the import of its own runner."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"runners.{_MODULES[name]}"), name)
