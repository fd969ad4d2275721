"""Deals files out as tasks of even cost: large ones in byte ranges, small ones in groups."""

import math
import pickle
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

import zstandard

from transforms.inputs import archives
from transforms.inputs.decoding import is_utf8_name
from transforms.inputs.formats import format_of
from transforms.inputs.pieces import File, Piece
from transforms.inputs.progress import Observer, Progress, unobserved
from transforms.model.options import Reading
from transforms.storage import Location

DEFAULT_WORKERS = 8
MIN_TASK_BYTES = 1 << 20
_USUAL_TASK_BYTES = 1 << 26
_TASKS_PER_WORKER = 32  # Runners deal tasks out in turn, and many small ones even out.
_MAX_TASKS = 100_000  # The plan is part of the job's graph, so past this tasks grow instead.
_SHARED_BYTES = 1 << 23  # A smaller stream is not worth several threads.
_CODEC_EXPANSION = 4
_BY_NAME = Reading()
_FILE_COST = 1 << 14  # Opening a file takes about as long as counting this many bytes.


class Task:
    """A worker's unit of reading. It travels compressed, as Beam copies a plan many times."""

    def __init__(self, number: int, pieces: list[Piece], tasks: int, threads: int) -> None:
        self.number, self.tasks = number, tasks
        self.threads = threads
        """How many workers' share this is. Above 1, it is a file that cannot be split."""
        self.size = sum(piece.size for piece in pieces)
        fields = [(p.start, p.stop, p.file.location.url, *p.file[1:]) for p in pieces]
        self._pieces = zstandard.compress(pickle.dumps(list(zip(*fields, strict=True))))

    def watch(self, progress: Progress | None) -> AbstractContextManager[Observer]:
        if progress is None:
            return nullcontext(unobserved)
        return progress.task(self.number, self.tasks, self.size)

    def pieces(self) -> Iterator[Piece]:
        columns = pickle.loads(zstandard.decompress(self._pieces))
        for start, stop, url, *rest in zip(*columns, strict=True):
            yield Piece(File(Location(url), *rest), start, stop)


def text_size(files: Sequence[File]) -> int:
    """A guess at how much text the files hold."""
    return sum(file.size * _expansion(Piece(file)) for file in files)


def plan(files: Sequence[File], workers: int, reading: Reading) -> list[Task]:
    """At least one task, in an order that is even when dealt out in turn to `workers`."""
    total = text_size(files) + _FILE_COST * len(files)
    share = min(math.ceil(total / (workers * _TASKS_PER_WORKER)), _USUAL_TASK_BYTES)
    budget = max(share, MIN_TASK_BYTES, total // _MAX_TASKS)
    tasks: list[list[Piece]] = [[]]
    costs = [0]
    for file in files:
        weight = _expansion(whole := Piece(file))
        count = math.ceil(file.size * weight / budget)
        if archives.holds_members(whole):  # Each worker reads the list of all members.
            count = min(count, workers)
        for piece in _ranges(file, count) if count > 1 and _splits(whole, reading) else [whole]:
            cost = piece.size * weight + _FILE_COST
            if tasks[-1] and costs[-1] + cost > budget:
                tasks.append([])
                costs.append(0)
            tasks[-1].append(piece)
            costs[-1] += cost
    # Tasks that could not be split go first, the largest leading and each round reversing the last.
    order = sorted(range(len(tasks)), key=lambda index: -(costs[index] // (2 * budget)))
    for first in range(workers, len(order), 2 * workers):
        order[first : first + workers] = order[first : first + workers][::-1]
    shares = [
        round(workers * cost / max(total, 1)) if cost > _SHARED_BYTES else 1 for cost in costs
    ]
    return [
        Task(number, tasks[index], len(tasks), max(shares[index], 1))
        for number, index in enumerate(order)
    ]


def _expansion(file: Piece) -> int:
    is_packed = file.codec or file.suffix == ".zip"
    return _CODEC_EXPANSION if is_packed else format_of(file, _BY_NAME).expansion


def _splits(file: Piece, reading: Reading) -> bool:
    if file.codec:
        return False
    if archives.holds_members(file):
        return archives.can_share(file)
    is_one_stream = reading.document == "file" or not is_utf8_name(reading.encoding)
    return not is_one_stream and format_of(file, reading).splits(file)


def _ranges(file: File, count: int) -> list[Piece]:
    starts = [file.size * index // count for index in range(1, min(count, file.size))]
    return [Piece(file, *ends) for ends in zip([0, *starts], [*starts, None], strict=True)]
