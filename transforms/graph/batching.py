"""Collects plain elements into batches, as the packed core has its price for each call."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.utils.windowed_value import WindowedValue

from transforms.counting.kernel.arrays import Integers
from transforms.counting.stop_list import StopList
from transforms.graph import metrics
from transforms.graph.flow import TOTALS_TAG, Flow
from transforms.model.totals import Totals

BATCH_SIZE = 1 << 20
_ELEMENT_SIZE = 16  # Added to each element's length, so that empty ones fill a batch too.

Packer = Callable[[list[Any]], Any]
Mapper = Callable[[list[str], StopList | None], tuple[list[str], Integers, Totals]]
"""From strings and any stop words to new strings, the index of each one's source, and totals."""


def pack(flow: Flow, packer: Packer, kind: type, size: Callable[[Any], int] = len) -> Flow:
    """Makes one element of each batch. A batch holds elements of one window."""
    is_global = flow.collection.windowing.is_default()
    batcher = (_GlobalPackFn if is_global else _PackFn)(packer, size)
    return flow.then("Pack" >> beam.ParDo(batcher), kind)


def map_strings(flow: Flow, mapper: Mapper, stop_words: beam.PCollection | None = None) -> Flow:
    """Applies `mapper` to batches. Each new string keeps the time and window of its source."""
    side = None if stop_words is None else beam.pvalue.AsList(stop_words)
    return flow.then_with_totals("MapBatches", beam.ParDo(_MapFn(mapper), side), str)


class StopListCache:
    """Beam hands a step the same list for each element of a window."""

    _words: list[str] | None = None

    def get(self, words: list[str]) -> StopList:
        if words is not self._words:
            self._words, self._stop_list = words, StopList(words)
        return self._stop_list


class _BatchFn(beam.DoFn, ABC):
    """Keeps a batch for each key, and lets go of all when together they are large."""

    def start_bundle(self) -> None:
        self._batches: dict[Any, list[Any]] = defaultdict(list)
        self._room = BATCH_SIZE

    def add(self, key: Any, item: Any, size: int) -> Any:
        self._batches[key].append(item)
        self._room -= size + _ELEMENT_SIZE
        return self.finish_bundle() if self._room <= 0 else None

    def finish_bundle(self) -> Iterator[Any]:
        batches = self._batches
        _BatchFn.start_bundle(self)
        for key, batch in batches.items():
            yield from self.emit(key, batch)

    @abstractmethod
    def emit(self, key: Any, batch: list[Any]) -> Iterable[Any]: ...


class _PackFn(_BatchFn):
    def __init__(self, packer: Packer, size: Callable[[Any], int]) -> None:
        self._packer, self._size = packer, size

    def process(self, element: Any, window: Any = beam.DoFn.WindowParam) -> Any:
        return self.add(window, element, self._size(element))

    def emit(self, window: Any, batch: list[Any]) -> Iterator[Any]:
        window = window or beam.window.GlobalWindow()
        yield WindowedValue(self._packer(batch), window.max_timestamp(), (window,))


class _GlobalPackFn(_PackFn):
    """Beam takes longer to pass a window than we take to count a line."""

    def process(self, element: Any) -> Any:  # type: ignore[override]
        return self.add(None, element, self._size(element))


class _MapFn(_BatchFn):
    def __init__(self, mapper: Mapper) -> None:
        self._mapper, self._cache = mapper, StopListCache()

    def process(
        self,
        element: Any,
        stop_words: Any,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Any:
        stop_list = None if stop_words is None else self._cache.get(stop_words)
        return self.add(stop_list, WindowedValue(element, timestamp, (window,), pane), len(element))

    def emit(self, stop_list: StopList | None, batch: list[WindowedValue]) -> Iterator[Any]:
        strings, sources, totals = self._mapper([element.value for element in batch], stop_list)
        for string, source in zip(strings, sources.tolist(), strict=True):
            yield batch[source].with_value(string)
        metrics.report(**totals.numbers)
        yield beam.TaggedOutput(TOTALS_TAG, batch[0].with_value(totals))
