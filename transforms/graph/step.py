"""The base of the public transforms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

import apache_beam as beam

from transforms.graph.flow import Flow

Options = TypeVar("Options")


@dataclass_transform(eq_default=False)
class Step(beam.PTransform, ABC):
    """A transform whose options are its fields, as in a dataclass, and that maps flow to flow."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)

    @abstractmethod
    def apply(self, flow: Flow) -> Flow: ...

    def expand(self, collection: Any) -> beam.PCollection:
        is_source = isinstance(collection, beam.pvalue.PBegin)
        return self.apply(Flow(collection) if is_source else Flow.of(collection)).release()

    def options(self, kind: type[Options]) -> Options:
        """Those of the fields that make up `kind`, which checks them."""
        names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        return kind(**{name: getattr(self, name) for name in names})
