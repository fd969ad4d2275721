"""Keeps Beam from setting up, or writing to, the logging of a program that calls us."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

_IMPORTING = threading.Lock()
_OUR_LIBRARIES = ("apache_beam", "grpc", "hdfs_native")


@contextmanager
def as_guest() -> Iterator[None]:
    """Beam calls `logging.basicConfig`, which does nothing while the root has a handler."""
    root, stand_in = logging.getLogger(), _StandIn()
    root.addHandler(stand_in)
    try:
        with _IMPORTING:  # Beam's imports are circular, so two threads could see half a module.
            import_module("pipelines.job")
            if not (beam_log := logging.getLogger("apache_beam")).handlers:
                beam_log.addHandler(logging.NullHandler())  # For threads that outlast the call.
        yield
    finally:
        root.removeHandler(stand_in)


class _StandIn(logging.Handler):
    """Shows the host's own warnings as Python would without any handler."""

    def emit(self, record: logging.LogRecord) -> None:
        handlers = logging.getLogger().handlers
        is_alone = all(isinstance(each, _StandIn) for each in handlers) and self in handlers[:1]
        is_ours = any(name in record.pathname for name in _OUR_LIBRARIES)
        is_unhandled = record.name == "root" or not logging.getLogger(record.name).handlers
        if is_alone and is_unhandled and not is_ours and record.levelno >= logging.WARNING:
            (logging.lastResort or logging.NullHandler()).handle(record)
