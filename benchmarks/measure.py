"""Runs one whole process, and notes its time, its memory and what it wrote."""

import hashlib
import json
import math
import os
import select
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from benchmarks.work import Work
from tools import distributions

_SAMPLE_SECONDS = 0.1


class TooSlowError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    """Of the largest process."""
    digest: str


@dataclass(frozen=True)
class Contender:
    name: str
    command: Sequence[str]
    """The output directory is added to its end."""
    environment: dict[str, str] = field(default_factory=dict)

    def run(self, digest: Callable[[Path], str] | None = None, limit: float = math.inf) -> Run:
        with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/log", "w+") as log:
            output, began = Path(scratch, "out"), time.perf_counter()
            process = psutil.Popen(
                [*self.command, output], stdout=log, stderr=log, env=os.environ | self.environment
            )
            peak = _wait(process, began + limit)
            seconds = time.perf_counter() - began
            if seconds > limit:
                raise TooSlowError
            if process.returncode:
                raise SystemExit(f"{self.name} failed:\n{Path(log.name).read_text()[-3000:]}")
            return Run(seconds, peak, (digest or ordered_digest)(output))


def ours(*arguments: object, module: str = "wordcount") -> Contender:
    command = [sys.executable, "-m", f"pipelines.{module}", *map(str, arguments), "--output"]
    return Contender("ours", command)


def peer(name: str, work: Work) -> Contender:
    command = [sys.executable, "-m", "benchmarks.peers", name.lower(), json.dumps(asdict(work))]
    return Contender(name, command, distributions.pyspark_environment() if name == "Spark" else {})


def ordered_digest(output: Path) -> str:
    digest = hashlib.sha256()
    for part in sorted(output.glob("part-*")):
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def unordered_digest(output: Path) -> str:
    lines = b"".join(part.read_bytes() for part in output.glob("part-*")).split(b"\n")
    return hashlib.sha256(b"\n".join(sorted(lines))).hexdigest()


def scores_digest(output: Path) -> str:
    """Programs round differently, so this has the terms with their counts, and the scores' sums."""
    import polars as pl

    rows = pl.read_csv(
        output / "part-*", separator="\t", has_header=False, quote_char=None, infer_schema=False
    )
    keys, numbers = rows[:, :2], rows[:, 2:].cast(pl.Float64).select(pl.all().abs().sum())
    return f"{keys.hash_rows().sum()} " + " ".join(f"{total:.6g}" for total in numbers.row(0))


def warm(path: Path) -> None:
    """Brings a file or a directory into the page cache."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as source, open(os.devnull, "wb") as sink:
                shutil.copyfileobj(source, sink, 1 << 22)


def _wait(process: psutil.Popen, deadline: float) -> int:
    """Waits for the end, and returns the highest resident size that Linux noted."""
    peak, ended = 0, os.pidfd_open(process.pid)
    while not select.select([ended], [], [], _SAMPLE_SECONDS)[0]:
        if time.perf_counter() > deadline:
            process.kill()
        with suppress(psutil.Error, OSError, IndexError):
            for member in (process, *process.children(recursive=True)):
                status = Path(f"/proc/{member.pid}/status").read_text()
                peak = max(peak, int(status.split("VmHWM:")[1].split()[0]) << 10)
    os.close(ended)
    process.wait()
    return peak
