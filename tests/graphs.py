"""Builds and checks small pipelines."""

import apache_beam as beam
from apache_beam.testing.test_pipeline import TestPipeline
from apache_beam.testing.util import assert_that as assert_collection
from apache_beam.testing.util import matches_all
from apache_beam.transforms import window
from hamcrest import equal_to

from runners import pipeline_options


def new_pipeline(**options):
    return TestPipeline(options=pipeline_options("direct", **options))


def expect(collection, *elements):
    assert_collection(collection, matches_all([equal_to(element) for element in elements]))


def timed(pipeline, elements, windows):
    stamped = pipeline | beam.Create(elements) | beam.MapTuple(window.TimestampedValue)
    return stamped | beam.WindowInto(windows)


def with_window_start(element, window=beam.DoFn.WindowParam):
    return element, int(window.start)
