"""Finished rows as the columns that people see, and back."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from transforms.counting import marks
from transforms.counting.classes import lengths_of
from transforms.counting.kernel.rows import Rows
from transforms.counting.kernel.strings import Strings
from transforms.model.schema import Schema


def arrow_schema(schema: Schema) -> pa.Schema:
    kinds = dict.fromkeys(schema.keys, pa.large_string()) | dict.fromkeys(
        schema.scores, pa.float64()
    )
    return pa.schema({name: kinds.get(name, pa.int64()) for name in schema.names})


def to_batch(rows: Rows, schema: Schema) -> pa.RecordBatch:
    columns = _columns(rows, schema)
    if schema.has_lengths:
        columns.insert(len(schema.keys), pa.array(lengths_of(marks.terms_of(rows.terms))))
    return pa.record_batch(columns, schema=arrow_schema(schema))


def to_tuples(rows: Rows, schema: Schema) -> Iterator[tuple]:
    for batch in rows.in_batches():
        yield from zip(*(column.to_pylist() for column in _columns(batch, schema)), strict=True)


def from_batch(batch: pa.RecordBatch, schema: Schema) -> Rows:
    keys = Strings.from_arrow(batch["word"])
    if schema.is_grouped:
        keys = marks.joined(marks.labels_of(Strings.from_arrow(batch["group"])), keys)
    numbers = [batch[name].to_numpy().view(np.int64) for name in schema.numbers]
    return Rows(keys, np.column_stack(numbers))


def _columns(rows: Rows, schema: Schema) -> list[pa.Array]:
    keys = [rows.terms]
    if schema.is_grouped:
        labels, groups, terms = marks.split_keys(rows.terms)
        keys = [marks.groups_of(labels)[groups], terms]
    numbers = rows.numbers.T.copy()
    measures, scores = np.split(numbers, [len(schema.measures)])
    return [*map(Strings.to_arrow, keys), *map(pa.array, (*measures, *scores.view(np.float64)))]
