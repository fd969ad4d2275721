import apache_beam as beam
from apache_beam.transforms import window

from tests.graphs import expect, new_pipeline, timed
from transforms import (
    ExtractWords,
)


def test_extract_words_yields_strings():
    with new_pipeline() as p:
        words = p | beam.Create(["Don’t stop, don't", "", "x"]) | ExtractWords(lowercase=True)
        expect(words, "don't", "stop", "don't", "x")


def test_extract_words_keeps_ngrams_within_an_element():
    with new_pipeline() as p:
        expect(p | beam.Create(["a b\nc", "d"]) | ExtractWords(ngrams=2), "a b", "b c")


def test_words_keep_their_timestamps():
    with new_pipeline() as p:
        words = timed(p, [("a b", 3), ("c", 14)], window.FixedWindows(10)) | ExtractWords()
        stamps = words | beam.Map(lambda word, at=beam.DoFn.TimestampParam: (word, int(at)))
        expect(stamps, ("a", 3), ("b", 3), ("c", 14))
