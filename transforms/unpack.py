"""The transform from packed counts to tuples."""

from dataclasses import KW_ONLY

from transforms.counting.counts import Counts
from transforms.counting.elements import Bag
from transforms.graph.adapters import unpack
from transforms.graph.flow import Flow
from transforms.graph.step import Step
from transforms.model.errors import require


class Unpack(Step):
    """`Bag` or `Counts` -> `(word, count)`, or `(word, count, documents)` if they were counted.

    Args:
        documents: Has no effect, as the graph knows the shape of the rows.
    """

    _: KW_ONLY
    documents: bool = False

    def apply(self, packed: Flow) -> Flow:
        require(packed.kind in (Bag, Counts), "Unpack takes packed words or counts")
        return unpack(packed)
