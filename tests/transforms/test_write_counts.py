import apache_beam as beam
import pytest
from apache_beam.transforms import window
from hamcrest import assert_that, equal_to, has_entries

from tests.commands import fails, names, stored_rows, summary, write
from tests.graphs import expect, new_pipeline, timed
from transforms import (
    CountPerElement,
    CountWords,
    ExtractWords,
    ReadCounts,
    ReadText,
    SelectTerms,
    WriteCounts,
)


def test_plain_rows_are_written_and_read_back(here):
    with new_pipeline() as p:
        _ = p | beam.Create([("b", 2), ("a", 1), ("b", 2**40)]) | WriteCounts("out")
    assert_that(stored_rows("out"), equal_to([("a", 1), ("b", 2**40 + 2)]))
    assert_that(names(), equal_to(["out"]))
    with new_pipeline() as p:
        expect(p | ReadCounts("out"), ("a", 1), ("b", 2**40 + 2))


def test_counts_from_several_sources_add_up_before_selection(here):
    with new_pipeline() as p:
        text = p | ReadText(write("in.txt", "a b b"), packed=True)
        both = (text | "One" >> CountWords(), text | "Two" >> CountWords()) | beam.Flatten()
        _ = both | WriteCounts("out", min_count=3)
    assert_that(stored_rows("out"), equal_to([("b", 4)]))
    assert_that(summary("out")["totals"]["distinct"], equal_to(2))


def test_windows_add_up_when_written(here):
    with new_pipeline() as p:
        lines = timed(p, [("a b", 1), ("a", 25)], window.FixedWindows(10))
        _ = lines | CountWords() | WriteCounts("out")
    assert_that(stored_rows("out"), equal_to([("a", 2), ("b", 1)]))


def test_no_rows_still_make_a_whole_result(here):
    with new_pipeline() as p:
        _ = p | beam.Create([]) | WriteCounts("out", num_shards=2)
    assert_that(summary("out")["parts"], equal_to({"part-r-00000": 0, "part-r-00001": 0}))


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (lambda lines: lines | CountWords(ngrams=2), "ngrams="),
        (lambda lines: lines | ExtractWords(lowercase=True) | CountPerElement(), "lowercase="),
        (lambda lines: lines | CountWords(stop_words=["a"]), "stop_words="),
        (lambda lines: lines | CountWords(ngrams=2) | beam.Filter(any), "spaces"),
        (lambda lines: lines | CountWords() | SelectTerms(top=1) | beam.Filter(any), "pruned"),
        (
            lambda lines: [lines | f"{n}" >> CountWords(ngrams=n) for n in (1, 2)] | beam.Flatten(),
            "tokenizer=mixed",
        ),
    ],
)
def test_a_result_says_how_the_graph_made_it(count, add_up, steps, reason):
    count(write("in.txt", "a b"), "words")
    with new_pipeline() as p:
        _ = steps(p | ReadText("in.txt")) | WriteCounts("other")
    assert_that(add_up("words", "other"), fails(1, "other", reason))


def test_a_programmers_own_rows_tell_their_shape(here):
    with new_pipeline() as p:
        _ = p | beam.Create([("a", 3, 2), ("b", 9, 1)]) | WriteCounts("out", min_documents=2)
    assert_that(stored_rows("out", 2), equal_to([("a", 3, 2)]))
    assert_that(summary("out")["schema"]["measures"], equal_to(["count", "documents"]))


def test_selection_is_a_stage_of_its_own(here):
    with new_pipeline() as p:
        counts = p | beam.Create(["a b b c c c"]) | CountWords() | SelectTerms(min_count=2)
        expect(counts, ("b", 2), ("c", 3))
        _ = counts | WriteCounts("out", top=1)
    assert_that(summary("out")["totals"], has_entries(words=6, distinct=3, rows=1))
    assert_that(summary("out")["settings"], has_entries(min_count=2, top=1))
