"""What a step may use where it runs: the runner's workspace, or on an engine, fixed amounts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

import zstandard

from runners.workspace import Ticket, current
from transforms.counting.kernel.arrays import Bytes, as_bytes

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_ENGINE_WORKER_BYTES = 3 << 29
_ENGINE_THREADS = 3
_MOST_THREADS = 256
# Level 1 with less search. Faster levels lose more in Beam, which copies each value many times.
_ZSTD = zstandard.ZstdCompressionParameters.from_level(1, min_match=7, hash_log=12)


def is_local() -> bool:
    """Whether all workers are threads of this process, so that pages need not travel."""
    return current.get() is not None


def memory() -> int:
    workspace = current.get()
    return workspace.worker_bytes if workspace else _ENGINE_WORKER_BYTES


def cores() -> int:
    workspace = current.get()
    return workspace.cores_for_each if workspace else _ENGINE_THREADS


def cores_at_most() -> int:
    """If all other workers are idle."""
    workspace = current.get()
    return workspace.workers if workspace else _ENGINE_THREADS


def stow(content: Bytes) -> bytes | Ticket:
    """What can be shuffled in place of `content`. It is compressed unless it stays in memory."""
    workspace = current.get()
    if workspace and (ticket := workspace.hold(content.copy(), len(content))):
        return ticket
    compressed = zstandard.ZstdCompressor(compression_params=_ZSTD).compress(content.data)
    return workspace.spill(compressed) if workspace else compressed


def unstow(stowed: Any) -> Bytes:
    """`stowed` is from `stow`, or can fetch that from wherever it has been put since."""
    content = stowed if isinstance(stowed, bytes) else stowed.fetch()
    return as_bytes(zstandard.decompress(content)) if isinstance(content, bytes) else content


def map_ahead(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """`map` on the cores that are free, with no more results waiting than there are of those."""
    pool = ThreadPoolExecutor(_MOST_THREADS)  # It starts one only if none is idle.
    waiting: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            if cores() == 1 and not waiting:
                yield function(item)
                continue
            waiting.append(pool.submit(copy_context().run, function, item))
            while len(waiting) > (cores() if cores() > 1 else 0):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
