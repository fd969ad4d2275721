"""Stored results: earlier ones still open, and damaged ones never give a count."""

import json
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hamcrest import assert_that, calling, equal_to, has_entries, raises
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines import WordCountError, open_result
from pipelines import count as count_function
from tests import reference
from tests.commands import FIXTURES, fails, parts, stored_rows, succeeds, summary, write

TEXT = FIXTURES / "text.txt"
LINES = reference.lines(TEXT.read_text())
FORMATS = ["tsv", "jsonl", "parquet"]


def rows_of(path):
    return sorted(tuple(row.values()) for row in open_result(path).to_arrow().to_pylist())


def as_before_checksums(directory):
    """Makes a changed result look as whole as one of commit 9d8df8a could."""
    stated = summary(directory)
    del stated["checksums"]
    stated["parts"] = {name: len(content) for name, content in parts(directory).items()}
    write(f"{directory}/_summary.json", json.dumps(stated))


@pytest.mark.parametrize("name", FORMATS)
def test_format_1_opens_merges_and_is_overwritten(count, add_up, name):
    shutil.copytree(FIXTURES / "format_1" / name, "old")
    assert_that(rows_of("old"), equal_to(sorted(reference.count(LINES))))
    count(TEXT, "new")
    add_up("old", "new", FIXTURES / "format_1" / "merged", "--output=sum")
    assert_that(stored_rows("sum"), equal_to(reference.count(LINES * 4)))
    assert_that(summary("sum")["totals"], has_entries(files=4))
    assert_that(count(write("in.txt", "x"), "old", "--overwrite"), succeeds())
    assert_that(stored_rows("old"), equal_to([("x", 1)]))


def test_format_1_keeps_its_settings(count, add_up):
    count(TEXT, "new", "--ngrams=2", "--document_frequency", "--lowercase", "--stop_words=iso:de")
    add_up(FIXTURES / "format_1" / "bigrams", "new", "--output=sum")
    twice = reference.count(LINES * 2, 2, True, ["über", "dem"], lowercase=True)
    assert_that(stored_rows("sum", 2), equal_to(twice))
    top = FIXTURES / "format_1" / "top"
    assert_that(rows_of(top), equal_to([("2", 2), ("cat", 2), ("the", 4)]))
    assert_that(add_up(top), fails(1, "pruned by top=3"))


def test_bigrams_that_do_not_say_so_are_not_added_to_words(add_up):
    old = FIXTURES / "format_1"
    assert_that(add_up(old / "tsv", old / "library_bigrams"), fails(1, "library_bigrams", "spaces"))


@pytest.mark.parametrize("tokenizer", ["hadoop", "whitespace", "space", "boundary"])
def test_parts_equal_hadoops(count, add_up, tokenizer):
    golden = FIXTURES / "hadoop" / tokenizer
    count(TEXT, "out", "--tokenizer", tokenizer, "--num_shards=2")
    expected = {name: re.sub(rb"\A\t\d+\n", b"", part) for name, part in parts(golden).items()}
    assert_that(parts("out"), equal_to(expected))
    add_up(golden, "out", "--output=sum")
    assert_that(stored_rows("sum"), equal_to(reference.count(LINES * 2, tokenizer=tokenizer)))


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize(
    ("output_format", "old", "new"),
    [
        ("jsonl", b":10}", b":-1}"),
        ("jsonl", b":10}", b":11}"),
        ("jsonl", b'{"word":"b","count":1}', b"null".ljust(22)),
        ("tsv", b"\t10", b"\t19"),
        ("tsv", b"a\t10\n", bytes(5)),
    ],
)
def test_a_damaged_part_is_named(count, add_up, output_format, old, new, has_checksums):
    count(write("in.txt", "a " * 10 + "b"), "day", "--output_format", output_format)
    ((name, content),) = parts("day").items()
    write(f"day/{name}", content.replace(old, new))
    if not has_checksums:
        as_before_checksums("day")
    assert_that(add_up("day", "--output=sum"), fails(1, f"day/{name}"))
    assert_that(Path("sum").exists(), equal_to(False))
    assert_that(calling(rows_of).with_args("day"), raises(WordCountError, name))


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_checksum_covers_a_part_that_workers_share(count, add_up, output_format):
    text = write("in.txt", " ".join(f"w{number}x" for number in range(400_000)))
    count(text, "day", "--output_format", output_format)
    assert_that(add_up("day", "--top=1").rows, equal_to([("w0x", 1)]))
    ((name, content),) = parts("day").items()
    at = content.index(b"x", len(content) // 2)
    write(f"day/{name}", content[:at] + b"y" + content[at + 1 :])
    assert_that(add_up("day"), fails(1, f"day/{name}"))


@pytest.mark.parametrize(
    "columns",
    [
        {"word": ["a"], "count": [-1]},
        {"word": ["a"], "count": [1.0]},
        {"word": ["a"], "count": pa.array([None], pa.int64())},
        {"word": pa.array([b"\xff"], pa.large_binary()).view(pa.large_string()), "count": [1]},
        {"word": ["a"]},
    ],
)
def test_no_odd_value_comes_out_of_parquet(count, add_up, columns):
    count(write("in.txt", "a"), "day", "--output_format=parquet")
    words = pa.array(columns["word"], pa.large_string())
    pq.write_table(pa.table(columns | {"word": words}), "day/part-r-00000.parquet")
    as_before_checksums("day")
    assert_that(add_up("day"), fails(1, "part-r-00000.parquet is damaged"))


def test_totals_stay_exact_past_64_bits(add_up):
    for name in "abc":
        write(f"{name}/part-00000", f"{name}\t{2**63 - 1}\n")
        write(f"{name}/_SUCCESS", "")
    add_up("a", "b", "c", "--output=sum")
    add_up("sum", "--output=top", "--top=1")
    assert_that(summary("top")["totals"]["words"], equal_to(3 * (2**63 - 1)))


@cache
def whole_result(output_format):
    with tempfile.TemporaryDirectory() as root:
        count_function(
            TEXT, output=f"{root}/r", output_format=output_format, document_frequency=True
        )
        return {path.name: path.read_bytes() for path in Path(root, "r").iterdir()}


@pytest.mark.parametrize("output_format", FORMATS)
@settings(max_examples=5 * settings().max_examples)
@given(
    st.booleans(),
    st.booleans(),
    st.lists(
        st.tuples(
            st.integers(0, 10_000),
            st.binary(min_size=1, max_size=4)
            | st.sampled_from([b"-", b"9" * 20, b"null", b"\n", b'"', b"[", b"1e999", b"\\ud800"]),
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_any_damage_is_refused_or_leaves_sound_rows(output_format, in_summary, is_old, changes):
    files = whole_result(output_format)
    (name,) = (n for n in files if n.startswith("_summary" if in_summary else "part"))
    content = bytearray(files[name])
    for at, new in changes:
        at %= len(content)
        content[at : at + len(new)] = new[: len(content) - at]
    with tempfile.TemporaryDirectory() as root:
        for each, stored in (files | {name: bytes(content)}).items():
            write(Path(root, each), stored)
        if is_old and not in_summary:
            as_before_checksums(root)
        try:
            table = open_result(root).to_arrow()
        except WordCountError:
            return
    table.validate(full=True)
    expected = reference.count(LINES, document_frequency=True)
    assert_that(sum(table["count"].to_pylist()), equal_to(sum(row[1] for row in expected)))
    if not is_old:
        assert_that([tuple(row.values()) for row in table.to_pylist()], equal_to(expected))
