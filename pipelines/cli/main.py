"""A command from its arguments to its exit status."""

import os
import signal
import sys
import traceback
from typing import TYPE_CHECKING, NoReturn

from pipelines.cli import console, imports, process
from pipelines.cli.flags import MisuseError, Parser

if TYPE_CHECKING:
    from pipelines.job import Build

_FAILURE, _MISUSE, _BY_SIGNAL = 1, 2, 128


def execute(parser: Parser, build: "Build") -> NoReturn:
    """Takes over this process to run a command."""
    if sys.platform == "win32":
        sys.exit(f"{parser.prog}: on Windows, run this in WSL")
    stop = process.Stop()
    try:
        process.prepare(stop)
        console.set_up()
        status = run(parser, build, sys.argv[1:], stop)
    except KeyboardInterrupt:
        status = _stopped(parser, stop)
    os._exit(status)  # Python's own clean-up takes 0.3 s.


def run(parser: Parser, build: "Build", arguments: list[str], stop: process.Stop) -> int:
    try:
        _dispatch(parser, build, arguments, stop)
        stop.disarm()
    except BrokenPipeError:
        stop.disarm()
        return 0
    except (KeyboardInterrupt, Exception) as error:
        stop.disarm()
        if stop.is_set() or not isinstance(error, Exception):  # Imports turn it into other errors.
            return _stopped(parser, stop)
        message, status = _explain(error)
        console.note(f"{parser.prog}: {message}")
        return status
    return 0


def _dispatch(parser: Parser, build: "Build", arguments: list[str], stop: process.Stop) -> None:
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if {"-h", "--help"} & set(flags):
        console.print_text(parser.format_help())
    elif "--version" in flags:
        from importlib.metadata import version

        console.print_text(f"{parser.prog} {version('beam-wordcount')}\n")
    else:
        imports.import_beam()
        from pipelines.cli import command

        command.run(parser, build, arguments, stop)


def _stopped(parser: Parser, stop: process.Stop) -> int:
    by_keyboard = stop.number == signal.SIGINT
    cause = "interrupted" if by_keyboard else f"stopped by {signal.Signals(stop.number).name}"
    console.note(f"{parser.prog}: {cause}")
    return _BY_SIGNAL + stop.number


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, MisuseError | console.OutputError):
        return str(error), _MISUSE if isinstance(error, MisuseError) else _FAILURE
    if isinstance(error, MemoryError):
        return "this job needs more memory than is free", _FAILURE
    from runners import OptionsError
    from transforms import UsageError, WordCountError

    if isinstance(error, UsageError | OptionsError):
        return str(error), _MISUSE
    if isinstance(error, WordCountError):
        return str(error), _FAILURE
    traceback.print_exception(error)
    return "the job failed unexpectedly", _FAILURE
