from hamcrest import assert_that, equal_to
from hypothesis import given
from hypothesis import strategies as st

from tests import reference
from tests.strategies import resized, rules, sizes, texts
from transforms.counting.tokenizers import make_tokenizer
from transforms.inputs.blocks import cut_blocks
from transforms.model.options import Terms
from transforms.storage.streams import Chunks


@given(texts, rules, st.booleans(), st.lists(st.integers(1, 200), max_size=8), sizes)
def test_ranges_meet_exactly_and_harm_no_word(text, rule, whole_lines, edges, constants):
    data, cut = text.encode(), make_tokenizer(Terms(**rule)).cut
    edges = sorted({edge for edge in edges if edge < len(data)})
    blocks = []
    with resized(constants):
        for start, stop in zip([0, *edges], [*edges, None], strict=True):
            chunks = [data[at : at + 3] for at in range(start, len(data), 3)]
            found = cut_blocks(
                Chunks(chunks), "", cut, start=start, stop=stop, whole_lines=whole_lines
            )
            blocks += [bytes(block).decode() for _, block in found]
    assert_that("".join(blocks), equal_to(text))
    assert_that(reference.count(blocks, **rule), equal_to(reference.count([text], **rule)))
