import pytest
from hamcrest import assert_that, equal_to
from hypothesis import assume, given
from hypothesis import strategies as st

from tests import reference
from tests.strategies import groups, prose, resized, sizes, spellings, texts
from transforms.counting.columns import to_tuples
from transforms.counting.kernel.rows import Rows
from transforms.counting.phrases import Phrases
from transforms.counting.tallies import Tallying
from transforms.counting.tokenizers import TOKENIZERS
from transforms.inputs.batches import Documents
from transforms.model.options import Terms
from transforms.model.schema import Schema


def tallied(documents, options, names=None, only=None):
    terms = Terms(**options)
    tally = Tallying(terms, names is not None, only and Phrases(Documents(only), terms)).new_tally()
    bags = [*tally.add(Documents(documents, names)), *tally.take()]
    rows = Rows.merge([rows.sorted() for bag in bags for rows in bag.rows()])
    schema = Schema.of(terms.document_frequency, names is not None)
    return list(to_tuples(rows, schema)) if len(rows) else []


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(st.lists(texts, max_size=3), st.booleans(), st.integers(1, 3), st.booleans(), sizes)
def test_a_tally_agrees_with_the_reference(
    tokenizer, documents, lowercase, ngrams, document_frequency, constants
):
    options = {"tokenizer": tokenizer, "lowercase": lowercase, "ngrams": ngrams}
    options["document_frequency"] = document_frequency
    with resized(constants):
        assert_that(tallied(documents, options), equal_to(reference.count(documents, **options)))


@given(st.lists(texts, max_size=3), spellings, st.booleans(), st.sampled_from([1, 2, "1-3"]), sizes)
def test_spelling_and_phrases_agree_with_the_reference(
    documents, spelling, lowercase, ngrams, constants
):
    options = spelling | {"lowercase": lowercase, "ngrams": ngrams}
    with resized(constants):
        assert_that(tallied(documents, options), equal_to(reference.count(documents, **options)))


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(
    st.lists(st.tuples(groups, texts | prose), max_size=5), st.integers(1, 3), st.booleans(), sizes
)
def test_groups_are_counted_apart(tokenizer, pairs, ngrams, document_frequency, constants):
    options = {"tokenizer": tokenizer, "ngrams": ngrams, "document_frequency": document_frequency}
    with resized(constants):
        found = tallied([text for _, text in pairs], options, [name for name, _ in pairs])
    assert_that(found, equal_to(reference.count_groups(pairs, **options)))


@given(
    st.lists(prose, max_size=3),
    st.lists(st.lists(st.sampled_from("aaabé"), max_size=9).map(" ".join), max_size=20),
    st.fixed_dictionaries(dict.fromkeys(["lowercase", "within_phrases"], st.booleans())),
    sizes,
)
def test_listed_phrases_of_any_lengths_are_found(documents, only, options, constants):
    assume(any(only))
    options["document_frequency"] = True
    expected = [row for row in reference.count(documents, only=only, **options) if row[1]]
    with resized(constants):
        assert_that(tallied(documents, options, only=only), equal_to(expected))
