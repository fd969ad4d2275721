"""Several threads on one stream of text. They read in turn, and each counts in its own tally."""

import queue
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from transforms.counting.elements import Bag, Text
from transforms.counting.kernel.arrays import Bytes
from transforms.counting.kernel.rows import Rows
from transforms.counting.tallies import Tallying
from transforms.counting.tokenizers import make_tokenizer
from transforms.model.totals import Totals

_POLL_SECONDS = 0.02


def tally_together(tallying: Tallying, text: Text, threads: int) -> Iterator[Bag]:
    read = Totals()
    turns = _Turns(text.blocks(make_tokenizer(tallying.terms).cut, tallying.needs_order, read))
    full: queue.Queue[Bag] = queue.Queue(1)

    def hand_over(bag: Bag) -> None:
        while not turns.is_stopped:
            with suppress(queue.Full):
                full.put(bag, timeout=_POLL_SECONDS)
                return

    def count() -> None:
        tally = tallying.new_tally()
        for bag in tally.add(turns):
            hand_over(bag)
        for bag in tally.take():
            hand_over(bag)

    with ThreadPoolExecutor(threads) as pool:
        try:
            crew = [pool.submit(copy_context().run, count) for _ in range(threads)]
            while crew or not full.empty():
                with suppress(queue.Empty):
                    yield full.get(timeout=_POLL_SECONDS)
                crew = [member for member in crew if not member.done() or member.result()]
        finally:
            turns.is_stopped = True
    yield Bag.of(Rows.empty(), read)


class _Turns(Text):
    def __init__(self, blocks: Iterator[Bytes]) -> None:
        self._blocks, self._turn = blocks, threading.Lock()
        self.is_stopped = False

    def blocks(self, cut: bytes | None, ordered: bool, totals: Totals) -> Iterator[Bytes]:
        while True:
            with self._turn:
                block = self._next()
                # A document stays with one thread, which keeps its turn until that has ended.
                while ordered and block is not None and block[-1] != ord("\n"):
                    yield block
                    block = self._next()
            if block is None:
                return
            yield block

    def _next(self) -> Bytes | None:
        return None if self.is_stopped else next(self._blocks, None)
