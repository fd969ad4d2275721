import random
from collections import Counter

import numpy as np
from hamcrest import assert_that, equal_to
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import items_of, keys, strings_of
from transforms.counting.kernel.table import Table


@given(st.lists(keys, max_size=4))
def test_a_table_counts_and_numbers_any_bytes(batches):
    table, expected = Table(), Counter()
    for batch in batches:
        ids = table.add(strings_of(batch))
        expected.update(batch)
        assert_that(items_of(table.keys()[ids]), equal_to(batch))
    found, counts = table.take()
    assert_that(list(zip(items_of(found), counts, strict=True)), equal_to(list(expected.items())))


def test_a_table_keeps_its_ids_as_it_grows_and_is_used_again():
    table, chance = Table(), random.Random(0)
    for _ in range(2):
        items = [b"%d" % n * (n % 13) for n in chance.choices(range(40_000), k=100_000)]
        ids = table.add(strings_of(items), np.full(len(items), 3))
        found, counts = table.take()
        assert_that(items_of(found[ids]), equal_to(items))
        assert_that(counts.tolist(), equal_to([3 * n for n in Counter(items).values()]))
