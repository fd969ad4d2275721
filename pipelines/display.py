"""What is shown to a person, whether the command or the function runs the job."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REFRESH_SECONDS = 0.2


def printable(text: str) -> str:
    """Escapes whatever a terminal would act on or hide."""
    joiners = "\u200c\u200d"  # Part of the spelling in several scripts.
    return "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in text)


def readable(number: float) -> str:
    return f"{number:,.2f}" if isinstance(number, float) else f"{number:,}"


@contextmanager
def progress_bar(total: int, bytes_read: Callable[[], int]) -> Iterator[None]:
    from rich import console, progress

    columns = progress.BarColumn(), progress.DownloadColumn(), "{task.fields[speed]}"
    bar = progress.Progress(
        "{task.description}",
        *columns,
        progress.TimeElapsedColumn(),
        transient=True,
        console=console.Console(stderr=True),
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, finished = bar.add_task("Starting", total=total, speed=""), threading.Event()

    def follow() -> None:
        began, pause, done = time.monotonic(), _REFRESH_SECONDS, 0
        while done < total and not finished.wait(pause):
            asked = time.monotonic()
            done = bytes_read() or done
            pause = max(_REFRESH_SECONDS, 20 * (time.monotonic() - asked))  # Spare the NameNode.
            if done:
                speed = f"{done / 1e6 / (asked - began):,.0f} MB/s"
                bar.update(task, description="Counting", completed=done, speed=speed)
            else:
                began = asked
        bar.update(task, description="Sorting")

    with bar:
        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
