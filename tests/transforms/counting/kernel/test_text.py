from hamcrest import assert_that, equal_to
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import strings_of
from transforms.counting.kernel.text import invalid_strings

EDGES = [bytes([byte]) for byte in b"\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xe0\xed\xef\xf0\xf4\xf5"]
PIECES = [*EDGES, b"a", b"a" * 70, *(character.encode() for character in "é北😀")]


def is_text(stored):
    return stored.decode(errors="ignore").encode() == stored


@settings(max_examples=10 * settings().max_examples)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map(b"".join), max_size=4))
def test_utf8_is_what_python_takes_for_it(items):
    expected = [index for index, item in enumerate(items) if not is_text(item)]
    assert_that(invalid_strings(strings_of(items)).tolist(), equal_to(expected))
