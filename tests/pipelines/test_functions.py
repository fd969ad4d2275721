"""`count` and `open_result`, as people call them from their own programs."""

import _thread
import gzip
import inspect
import itertools
import os
import queue
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hamcrest import assert_that, calling, contains_string, equal_to, has_entries, not_, raises
from jupyter_client.manager import start_new_kernel

from pipelines import UsageError, WordCountError, count, open_result
from pipelines.cli import flags
from tests.commands import names, wait_for, write

TEXTS = ["b A b", None, "", "c\nb a"]
ROWS = [("b", 3), ("a", 2), ("c", 1)]


def rows(result):
    return [tuple(row.values()) for row in result.to_arrow().to_pylist()]


@pytest.fixture(autouse=True)
def scratch(here, monkeypatch):
    os.mkdir("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(here / "scratch"))


@pytest.mark.parametrize(
    "shape",
    [
        list,
        iter,
        np.array,
        pd.Series,
        lambda texts: pd.Series(texts, dtype=object).fillna(np.nan),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pd.Series(texts, dtype="string[python]").array,
        pl.Series,
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        lambda texts: pa.array(["cut", *texts])[1:],
        lambda texts: pa.chunked_array([texts[:1], [], texts[1:]], pa.string()),
    ],
)
def test_texts_of_any_shape(shape):
    result = count(texts=shape(TEXTS), lowercase=True, document_frequency=True)
    assert_that(rows(result), equal_to([("b", 3, 2), ("a", 2, 2), ("c", 1, 1)]))
    assert_that(result.summary["totals"], has_entries(documents=4, words=6))
    assert_that(names("scratch"), equal_to([]))


@pytest.mark.parametrize("texts", [[], [None], pd.Series([np.nan]), pl.Series([], dtype=str)])
def test_no_text_gives_no_rows(texts):
    assert_that(count(texts=texts).to_pandas().shape, equal_to((0, 2)))


def test_a_large_column_is_counted_whole():
    column = pl.int_range(600_000, eager=True).cast(str) + " x"
    assert_that(count(texts=column).summary.totals, has_entries(words=1_200_000, distinct=600_001))


@pytest.mark.parametrize("output", [None, "out"])
def test_other_libraries_take_a_result(output):
    count(texts=TEXTS, lowercase=True, output="stored", sort="count", num_shards=2)
    result = open_result("stored") if output else count(texts=TEXTS, lowercase=True)
    assert_that(list(result.to_pandas().itertuples(index=False)), equal_to(ROWS))
    assert_that(result.to_polars().rows(), equal_to(ROWS))
    assert_that(pa.table(result), equal_to(result.to_arrow()))
    assert_that(duckdb.sql("from result").fetchall(), equal_to(ROWS))


def test_files_and_stop_words(here):
    write("in/1.txt", "the cat and a hat")
    paths = [here / "in" / "1.txt", "in/*.txt"]
    stop_file = write("stop.txt", "the\na")
    assert_that(rows(count(paths, stop_words=stop_file, top=np.int64(1))), equal_to([("and", 2)]))
    assert_that(rows(count(*paths, stop_words={"cat", "lang:en"})), equal_to([("hat", 2)]))
    assert_that(
        rows(count(input="in", stop_words=["lang:en"], top="all")),
        equal_to([("cat", 1), ("hat", 1)]),
    )


def test_its_options_are_the_commands_flags():
    own = {action.dest for action in flags.wordcount_parser()._actions}
    only_there = {"help", "version", "quiet", "print_options", "input"}
    only_here = {"texts", "progress", "cancel", "others"}
    assert_that(set(inspect.signature(count).parameters) - only_here, equal_to(own - only_there))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, UsageError, "no input"),
        ({"texts": "one string"}, UsageError, "not a str"),
        ({"texts": pd.DataFrame({"a": ["x"]})}, UsageError, "not a DataFrame"),
        ({"texts": ["a", 1]}, UsageError, "must be strings"),
        ({"texts": pd.Series([1])}, UsageError, "must be strings"),
        ({"texts": [b"a"]}, UsageError, "must be strings"),
        ({"texts": ["\ud83d"]}, WordCountError, "not valid Unicode"),
        ({"texts": [], "lower_case": True}, UsageError, "did you mean lowercase"),
        ({"texts": [], "ngrams": 2.0}, UsageError, "must be an int"),
        ({"texts": [], "into": "total"}, UsageError, "not an option of this function"),
        ({"texts": [], "runner": "FlnkRunner"}, UsageError, "FlinkRunner"),
        ({"inputs": "x"}, UsageError, "no option inputs; did you mean input"),
        ({"texts": [], "layout": "x"}, UsageError, "no option layout"),
        ({"texts": [], "groups": []}, UsageError, "no option groups"),
        ({"paths": "x"}, UsageError, "paths is not an option"),
        ({"texts": [], "overwrite": "false"}, UsageError, "overwrite must be True or False"),
        ({"texts": [], "progress": "no"}, UsageError, "progress must be True or False"),
        ({"texts": [], "streaming": "false"}, UsageError, "streaming must be True or False"),
        ({"texts": [], "output": 5}, UsageError, "output must be a string"),
        ({"texts": [], "encoding": b"utf-8"}, UsageError, "encoding must be a string"),
        ({"texts": [], "flink_master": ["x"]}, UsageError, "flink_master must be a string"),
        ({"texts": [], "parallelism": "2"}, UsageError, "parallelism must be an int"),
        ({"texts": [], "cancel": True}, UsageError, "threading.Event"),
        ({"texts": [], "stop_words": pd.Series(["a"])}, UsageError, "stop_words is a column"),
        ({"texts": [], "stop_words": {"a", np.nan}}, UsageError, "stop_words must hold strings"),
        ({"texts": ["a"], "group_by": {"x"}}, UsageError, "group_by must be a list.* not a set"),
        ({"texts": ["a"], "group_by": {"a": "x"}}, UsageError, "not a dict"),
        ({"texts": ["a"], "group_by": [1 << 70]}, UsageError, "values of one type"),
        ({"texts": {"a"}, "group_by": ["x"]}, UsageError, "texts must be a list.* not a set"),
        ({"input": "gone.txt"}, WordCountError, "no such file"),
        ({"input": sys.executable}, WordCountError, r"a program.*--exclude\Z"),
    ],
)
def test_it_raises_our_own_errors(options, error, message):
    assert_that(calling(count).with_args(**options), raises(error, message))
    assert_that(names("scratch"), equal_to([]))


def test_words_stay_text_in_a_notebook_and_a_terminal():
    result = count(texts=["<script>x \x1b[2J"], tokenizer="space")
    assert_that(result._repr_html_(), contains_string("<td>&lt;script&gt;x</td><td>1</td>"))
    assert_that(repr(result), not_(contains_string("\x1b")))


def test_calls_from_several_threads():
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda number: rows(count(texts=[f"w{number}"] * number)), range(1, 13))
    assert_that(list(found), equal_to([[(f"w{number}", number)] for number in range(1, 13)]))


@pytest.mark.parametrize("by_keyboard", [True, False])
def test_it_stops_and_cleans_up(here, by_keyboard):
    endless = write("endless.gz", gzip.compress(b"word " * 10_000_000) * 200)
    cancel = threading.Event()

    def is_reading():
        stacks = map(traceback.extract_stack, sys._current_frames().values())
        return any(frame.filename.endswith("tallies.py") for stack in stacks for frame in stack)

    def interrupt():
        wait_for(is_reading)
        _thread.interrupt_main() if by_keyboard else cancel.set()

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        count(endless, output="out", cancel=cancel)
    assert_that(is_reading(), equal_to(False))
    assert_that((names(), names("scratch")), equal_to((["endless.gz", "scratch"], [])))
    assert_that(rows(count(texts=["again"])), equal_to([("again", 1)]))


HOST = """
import gc, logging, os, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor
import pandas

def state():
    root, signals = logging.getLogger(), [signal.getsignal(n) for n in signal.valid_signals()]
    # Beam imports boto3 if it is installed, whose copy of six adds a finder for its own modules.
    finders = [finder for finder in sys.meta_path if "six" not in type(finder).__module__]
    hooks = finders, sys.excepthook, threading.excepthook
    return root.level, [*root.handlers], signals, hooks, dict(os.environ), gc.get_threshold()

before = state()
from pipelines import WordCountError, count
list(ThreadPoolExecutor().map(lambda text: count(texts=[text]), "ab"))
try:
    count(sys.executable)
except WordCountError:
    assert state() == before
    print("unchanged")
"""


def test_it_leaves_its_host_alone():
    host = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True)
    assert_that((host.stdout, host.stderr), equal_to(("unchanged\n", "")))


CELLS = [
    "import pandas; from pipelines import count\n"
    "count(texts=pandas.DataFrame({'review': ['b a b', None]})['review'])",
    "import apache_beam as beam; from runners import pipeline_options; import transforms\n"
    "with beam.Pipeline(options=pipeline_options()) as p:\n"
    "    p | beam.Create(['a']) | transforms.CountWords() | beam.Map(print)",
]


def test_a_jupyter_kernel():
    manager, client = start_new_kernel()
    messages = []
    try:
        for cell in CELLS:
            client.execute_interactive(cell, output_hook=messages.append, timeout=120)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    shown = [m["content"] for m in messages if m["msg_type"] not in ("status", "execute_input")]
    assert_that(shown[0]["data"]["text/html"], contains_string("<td>b</td><td>2</td>"))
    assert_that("".join(each["text"] for each in shown[1:]), equal_to("('a', 1)\n"))


@pytest.mark.parametrize("column", [list, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_a_column_of_groups_goes_with_the_texts(column):
    texts = ["a", None, "a " * 600_000, "b"]
    result = count(texts=texts, group_by=column(["x", "y", None, "x"]))
    assert_that(
        result.to_polars().rows(), equal_to([("", "a", 600_000), ("x", "a", 1), ("x", "b", 1)])
    )
    for wrong in (["x"], ["x"] * 5):
        assert_that(
            calling(count).with_args(texts=texts, group_by=column(wrong)), raises(UsageError)
        )


def test_pandas_columns_must_have_the_same_index():
    frame = pd.DataFrame({"text": ["a", "b", "c"], "author": ["x", "y", None]})
    texts, authors = frame["text"][::-1], frame["author"]
    refusal = raises(UsageError, r"group_by.loc\[texts.index\].*group_by.array")
    assert_that(calling(count).with_args(texts=texts, group_by=authors), refusal)
    by_label = count(texts=texts, group_by=authors.loc[texts.index])
    assert_that(rows(by_label), equal_to([("", "c", 1), ("x", "a", 1), ("y", "b", 1)]))
    by_position = count(texts=texts, group_by=authors.array)
    assert_that(rows(by_position), equal_to([("", "a", 1), ("x", "c", 1), ("y", "b", 1)]))


def test_a_failure_within_an_except_block_is_our_own_error():
    try:
        raise KeyError("cache miss")
    except KeyError:
        with pytest.raises(WordCountError, match="not valid utf-8"):
            count(write("bad.txt", b"a \xff"))


FORKING_HOST = """
import multiprocessing
from pipelines import count

def count_text(text):
    return count(texts=[text], output=text if text == "stored" else None)

count_text("parent")
with multiprocessing.get_context("fork").Pool(2) as pool:
    results = pool.map_async(count_text, ["loaded", "stored"]).get(timeout=120)
print(*(result.to_arrow()["word"][0] for result in results))
"""


def test_a_forked_pool_counts_and_returns_results():
    host = subprocess.run([sys.executable, "-c", FORKING_HOST], capture_output=True, text=True)
    assert_that(host.stdout, equal_to("loaded stored\n"), host.stderr)


@pytest.mark.parametrize("is_main_thread", [True, False])
@pytest.mark.parametrize("option", ["texts", "group_by"])
@pytest.mark.parametrize("is_blocked", [True, False])
def test_cancel_stops_an_iterable_that_never_ends(is_main_thread, option, is_blocked):
    cancel = threading.Event()

    def generate_texts():
        yield "first"
        cancel.set()
        for _ in itertools.count():
            queue.SimpleQueue().get(timeout=600) if is_blocked else time.sleep(0.01)
            yield "next"

    def run():
        with pytest.raises(KeyboardInterrupt):
            count(**{"texts": ["a"], option: generate_texts()}, output="out", cancel=cancel)

    run() if is_main_thread else ThreadPoolExecutor().submit(run).result(timeout=120)
    assert_that((names(), names("scratch")), equal_to((["scratch"], [])))


def test_a_cancellable_cursor_is_read_on_the_main_thread():
    cursor = sqlite3.connect(":memory:").execute("values ('a b'), (null), ('b')")
    result = count(texts=(text for (text,) in cursor), cancel=threading.Event())
    assert_that(rows(result), equal_to([("b", 2), ("a", 1)]))


@pytest.mark.parametrize("is_main_thread", [True, False])
def test_a_cancellable_iterable_is_read_whole_and_keeps_its_errors(is_main_thread):
    def run():
        texts = itertools.repeat("a " * 1000, 2000)
        assert_that(rows(count(texts=texts, cancel=threading.Event())), equal_to([("a", 2e6)]))
        with pytest.raises(KeyError):
            count(texts=map({}.__getitem__, "a"), cancel=threading.Event())

    run() if is_main_thread else ThreadPoolExecutor().submit(run).result()


POLARS_HOST = """
import functools, multiprocessing
from pipelines import WordCountError, count

count_letters = functools.partial(count, token_pattern="[a-z]")
count_letters("in.txt")
for start_method in ("fork", "spawn"):
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        try:
            print(pool.apply_async(count_letters, ["in.txt"]).get(120).summary.totals["words"])
        except WordCountError as error:
            print(error)
"""


def test_a_forked_child_that_needs_polars_gets_advice_that_works():
    write("in.txt", "abc")
    host = subprocess.run([sys.executable, "-c", POLARS_HOST], capture_output=True, text=True)
    assert_that(host.stdout, contains_string('get_context("spawn")\n3\n'), host.stderr)
