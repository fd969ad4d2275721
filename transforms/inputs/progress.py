"""How far reading has come. Beam's metrics arrive only at the end, so workers leave markers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from transforms.model.errors import WordCountError
from transforms.storage import Location

Observer = Callable[[memoryview], None]
"""Is shown each stretch of a piece's stored bytes as it is read."""

_STEP_BYTES = 16 << 20
_MAX_REPORTERS = 1000  # In a larger job a sample of the tasks reports, to spare the NameNode.


def unobserved(_stored: memoryview) -> None:
    """The `Observer` for when nobody is looking."""


@dataclass(frozen=True)
class Progress:
    directory: Location
    reader: str = ""
    """Tells the tasks of two readers in one job apart."""

    @contextmanager
    def task(self, number: int, tasks: int, size: int) -> Iterator[Observer]:
        """For a worker. Markers are named `TASK-BYTES`, so a retry counts nothing twice."""
        done = marked = 0
        weight = 1 + tasks // _MAX_REPORTERS

        def mark(count: int) -> None:
            with suppress(WordCountError):  # No job should fail for its progress bar.
                if number % weight == 0 and self.directory.entry():
                    (self.directory / f"{self.reader}{number}-{count * weight}").write(b"")

        def observe(stored: memoryview) -> None:
            nonlocal done, marked
            done += len(stored)
            if done - marked >= max(_STEP_BYTES, size * weight // 100) and done < size:
                mark(marked := done)

        yield observe
        mark(size)

    def bytes_read(self) -> int:
        tasks: dict[str, int] = {}
        with suppress(WordCountError):  # The commit removes the directory.
            for entry in self.directory.children():
                task, _, done = entry.location.name.partition("-")
                tasks[task] = max(tasks.get(task, 0), int(done))
        return sum(tasks.values())
