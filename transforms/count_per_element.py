"""The transform that adds up words."""

from dataclasses import KW_ONLY
from typing import Any

import apache_beam as beam

from transforms.counting.elements import Text
from transforms.graph.adapters import as_bags, pack_words, unpack, word_schema
from transforms.graph.combining import DEFAULT_PARTITIONS, add_up
from transforms.graph.flow import Flow
from transforms.graph.step import Step
from transforms.model.errors import require_integer


class CountPerElement(Step):
    """Counts equal elements in each window: `T` -> `(T, count)`, or packed, `Bag` -> `Counts`.

    Strings are packed on the way. Anything else is left to Beam's `Count.PerElement`.

    Args:
        partitions: Into how many parts the vocabulary is hashed. Each must fit in one worker.
        presort: Turn this off if a selection will drop most terms. On one machine, only those
            that it keeps are then sorted.
    """

    _: KW_ONLY
    partitions: int = DEFAULT_PARTITIONS
    presort: bool = True

    def __post_init__(self) -> None:
        require_integer("partitions", self.partitions, 1)

    def apply(self, words: Flow) -> Flow:
        words.refuse("CountPerElement", Text)
        if words.is_packed:
            return add_up(as_bags(words), self.partitions, self.presort)
        if words.kind is str and words.can_pack:
            return unpack(add_up(pack_words(words), self.partitions, self.presort))
        row = beam.typehints.Tuple[words.collection.element_type or Any, int]
        return words.then(beam.combiners.Count.PerElement(), row).specify(schema=word_schema(words))
