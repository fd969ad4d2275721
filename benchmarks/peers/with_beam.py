"""Beam's own word count. It stays in one process, as Beam's other modes open ports."""

import re

import apache_beam as beam

from benchmarks.work import Work


def count(work: Work, target: str) -> None:
    split = re.compile(f"[^ \r{work.blanks}]+").findall
    run(work, target, beam.FlatMap(split) | beam.combiners.Count.PerElement())


def run(work: Work, target: str, counter: beam.PTransform) -> None:
    with beam.Pipeline("FnApiRunner", argv=[]) as pipeline:
        counts = pipeline | _reader(work) | counter
        _ = counts | beam.ParDo(_WriteFn(target))


def _reader(work: Work) -> beam.PTransform:
    if work.input_format == "ReadText":
        from transforms import ReadText

        return ReadText(work.input)
    return beam.io.ReadFromText(work.input)


class _WriteFn(beam.DoFn):
    """Beam's own writer costs microseconds a row, and writing is not what we compare."""

    def __init__(self, target: str) -> None:
        self._target = target

    def start_bundle(self) -> None:
        self._rows: list[tuple[str, int]] = []

    def process(self, row: tuple[str, int]) -> None:
        self._rows.append(row)

    def finish_bundle(self) -> None:
        with open(self._target, "a", encoding="utf-8") as file:
            file.writelines(f"{word}\t{count}\n" for word, count in self._rows)
