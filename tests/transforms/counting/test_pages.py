from collections import Counter

import numpy as np
from hamcrest import assert_that, equal_to
from hypothesis import given
from hypothesis import strategies as st

from tests import reference
from tests.strategies import items_of, keys, resized, sizes, strings_of
from transforms.counting.kernel.rows import Rows
from transforms.counting.kernel.strings import Strings
from transforms.counting.kernel.table import Table
from transforms.counting.pages import depth, paginate, rounds


@given(st.lists(st.text(max_size=80), unique=True), st.integers(1, 50))
def test_partitions_are_hadoops(words, partitions):
    rows = Rows(Strings.of(words), np.ones((len(words), 1), np.int64))
    found = {
        w: number
        for number, own in rows.partitioned(partitions)
        for w in rows.terms[own.indices()].to_list()
    }
    assert_that(found, equal_to({word: reference.hadoop_shard(word, partitions) for word in words}))


@given(st.lists(keys, max_size=8), sizes)
def test_depth_is_the_most_pages_around_one_term(runs, constants):
    with resized(constants):
        rows = (Rows(strings_of(run), np.ones((len(run), 1), np.int64)).sorted() for run in runs)
        pages = [page for run in rows for page in paginate(run.records())]
    around = (sum(p.first <= key <= p.last for p in pages) for run in runs for key in run)
    assert_that(depth(pages), equal_to(max(around, default=0)))


@given(st.lists(keys, max_size=12), sizes)
def test_sorted_runs_merge_into_sums_in_byte_order(runs, constants):
    with resized(constants):
        rows = (Rows(strings_of(run), np.ones((len(run), 1), np.int64)).sorted() for run in runs)
        pages = [page for run in rows for page in paginate(run.records())]
        merged = Rows.concatenate([Rows.merge(group) for group in rounds(pages)])
    expected = sorted(Counter(key for run in runs for key in run).items())
    assert_that(list(zip(items_of(merged.terms), merged.counts, strict=True)), equal_to(expected))


@given(st.lists(st.tuples(st.integers(0, 70), st.text("\0a\x7f", max_size=9)), max_size=200))
def test_terms_that_differ_in_length_or_trailing_nuls_stay_apart_and_sort(shapes):
    items = [b"\xff" * length + end.encode() for length, end in shapes]
    table = Table()
    table.add(strings_of(items))
    terms, counts = table.take()
    rows = Rows(terms, counts.reshape(-1, 1)).sorted()
    found = list(zip(items_of(rows.terms), rows.counts, strict=True))
    assert_that(found, equal_to(sorted(Counter(items).items())))
