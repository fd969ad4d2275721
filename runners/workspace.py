"""What DirectRunner lends to the steps of a job: memory, idle cores, and a shelf for large values.

Beam would keep a shuffle in memory and copy it several times on one core. A step can instead leave
a value on the shelf, in memory or on disk, and send only its ticket. On an engine there is no
workspace, and values go through the engine's own shuffle.
"""

import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from runners.errors import RunnerError

LEAST_WORKER_BYTES = 96 << 20
_MOST_WORKER_BYTES = 3 << 30
_MOST_WORKING_BYTES = 16 << 30  # More workers get less each.
_MOST_SHELF_BYTES = 2 << 30

current: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)
_open: dict[str, "Workspace"] = {}


class Ticket(NamedTuple):
    workspace: str
    start: int
    """An index on the shelf in memory or, if there is a size, an offset in its file."""
    size: int | None = None

    def fetch(self) -> Any:
        return _open[self.workspace].fetch(self)


class Workspace:
    def __init__(self, memory: int, workers: int) -> None:
        """With little memory, it has fewer workers than are asked for."""
        self._shelf_room = min(memory // 5, _MOST_SHELF_BYTES)
        working = min(memory - self._shelf_room, _MOST_WORKING_BYTES)
        self.workers = max(min(workers, working // LEAST_WORKER_BYTES), 1)
        self.worker_bytes = min(working // self.workers, _MOST_WORKER_BYTES)
        self._name, self._lock = uuid.uuid4().hex, threading.Lock()
        self._held: list[Any] = []
        self._file: Any = None
        self._file_size = self._busy = 0

    def __enter__(self) -> "Workspace":
        _open[self._name] = self
        return self

    def __exit__(self, *_: Any) -> None:
        del _open[self._name]
        self._held.clear()
        if self._file:
            self._file.close()

    @contextmanager
    def lend(self) -> Iterator[None]:
        """To the bundle on this thread."""
        token = current.set(self)
        with self._lock:
            self._busy += 1
        try:
            yield
        finally:
            with self._lock:
                self._busy -= 1
            current.reset(token)

    @property
    def cores_for_each(self) -> int:
        """How many cores each bundle that is running can have."""
        return max(self.workers // max(self._busy, 1), 1)

    def hold(self, value: Any, size: int) -> Ticket | None:
        """None if the shelf's share of memory is used up."""
        with self._lock:
            if size > self._shelf_room:
                return None
            self._shelf_room -= size
            self._held.append(value)
            return Ticket(self._name, len(self._held) - 1)

    def spill(self, content: bytes) -> Ticket:
        """The file has no name, so it is private and no kill can leave it behind."""
        try:
            with self._lock:
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                start, self._file_size = self._file_size, self._file_size + len(content)
            written = 0
            while written < len(content):
                written += os.pwrite(self._file.fileno(), content[written:], start + written)
        except OSError as error:
            raise RunnerError(
                f"cannot spill to {tempfile.gettempdir()} what does not fit in memory: "
                f"{error.strerror}. TMPDIR names another directory"
            ) from error
        return Ticket(self._name, start, len(content))

    def fetch(self, ticket: Ticket) -> Any:
        if ticket.size is None:
            return self._held[ticket.start]
        return os.pread(self._file.fileno(), ticket.size, ticket.start)
