from functools import partial

import apache_beam as beam
import pytest
from hamcrest import assert_that, calling, has_entries, raises

from tests.commands import summary, write
from tests.graphs import expect, new_pipeline
from transforms import (
    CountWords,
    ReadText,
    Unpack,
    WordCountError,
    WriteCounts,
)


def test_read_text_yields_lines_and_records(here):
    write("in/a.txt", "\ufeffone\r\n\rtwo\nthree")
    write("in/b.jsonl", '{"text": "x\\ny"}\n{"text": null}\n')
    with new_pipeline() as p:
        expect(p | ReadText("in"), "one", "", "two", "three", "x\ny", "")


def test_totals_reach_the_summary_through_a_programmers_own_steps(here):
    write("in.jsonl", '{"text": "a"}\nbad\n')
    with new_pipeline() as p:
        lines = p | ReadText("in.jsonl", skip_bad_records=True) | beam.Map(str.upper)
        _ = lines | CountWords() | beam.Filter(any) | WriteCounts("out")
    assert_that(summary("out")["totals"], has_entries(files=1, bad_records=1, words=1))


def replace_by_rename(new):
    write("other.txt", new).rename("in.txt")


@pytest.mark.parametrize("change", [replace_by_rename, partial(write, "in.txt")])
@pytest.mark.parametrize("copies", [900_000, 1_000_000, 1_100_000])
def test_a_file_that_changes_under_the_job_is_an_error(here, change, copies):
    p = new_pipeline()
    _ = p | ReadText(write("in.txt", "old " * 1_000_000), packed=True) | CountWords()
    change("new " * copies)
    assert_that(calling(p.run), raises(WordCountError, "in.txt has changed"))


def test_a_log_may_grow_under_the_job(here):
    with new_pipeline() as p:
        text = p | ReadText(write("in.txt", "old " * 1_000_000), packed=True)
        expect(text | CountWords() | Unpack(), ("old", 1_000_000), ("new", 1))
        with open("in.txt", "a") as log:
            log.write("new")
