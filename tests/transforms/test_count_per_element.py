import apache_beam as beam
import numpy as np
import pytest
from apache_beam.runners.portability.fn_api_runner import translations
from hamcrest import assert_that, has_item, matches_regexp

from tests.commands import write
from tests.graphs import expect, new_pipeline
from transforms import (
    CountPerElement,
    CountWords,
    ReadText,
    Unpack,
)
from transforms.counting.elements import Bag
from transforms.counting.kernel.strings import Strings


def test_count_per_element_counts_any_strings():
    with new_pipeline() as p:
        counts = p | beam.Create(["a", "", "b\nc", "a"] + ["hot"] * 70_000) | CountPerElement()
        expect(counts, ("a", 2), ("", 1), ("b\nc", 1), ("hot", 70_000))


def test_counts_pass_two_to_the_thirty_second():
    bag = Bag(Strings.of(["the", "the"]), np.full((2, 1), 2**31 + 1))
    with new_pipeline() as p:
        bags = p | beam.Create([bag] * 3).with_output_types(Bag)
        expect(bags | CountPerElement() | Unpack(), ("the", 6 * (2**31 + 1)))


def test_the_combiner_is_lifted_into_the_stage_that_reads(here):
    p = new_pipeline()
    _ = p | ReadText(write("in.txt", "a"), packed=True) | CountWords()
    _, stages = p.runner.create_stages(p.to_runner_api())
    fused = [
        " ".join(f"{step.unique_name}:{step.spec.urn}" for step in stage.transforms)
        for stage in stages
    ]
    precombine = translations.common_urns.combine_components.COMBINE_PER_KEY_PRECOMBINE.urn
    assert_that(fused, has_item(matches_regexp(f"(?=.*ExtractWords/Tally)(?=.*{precombine})")))


@pytest.mark.parametrize("elements", [(1, 2), (("a", 1), ("a", 2)), (b"a", b"b"), ("a", None)])
def test_anything_else_is_counted_as_beam_would(elements):
    first, second = elements
    with new_pipeline() as p:
        expect(p | beam.Create([first, first, second]) | CountPerElement(), (first, 2), (second, 1))
