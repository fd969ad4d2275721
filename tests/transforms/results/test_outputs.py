"""What a result holds, and that it appears whole or not at all."""

import bz2
import gzip
import os
import signal
import zlib
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hamcrest import assert_that, equal_to, has_entries

from tests.commands import fails, finish, names, parts, spawn, stored_rows, summary, wait_for, write
from transforms.storage import Location

ROWS = [("a", 2), ("b", 3), ("c", 1), ("d", 2)]


@pytest.fixture
def text(here):
    return write("in.txt", "d b a\nb c a\nd b\n")


def test_a_result_is_laid_out_as_hadoop_does(count, text):
    count(text, "out", "--num_shards=3")
    # Text.hashCode() of one letter is 31 plus its code.
    expected = [b"b\t3\n", b"c\t1\n", b"a\t2\nd\t2\n"]
    assert_that(parts("out"), equal_to({f"part-r-0000{n}": p for n, p in enumerate(expected)}))
    assert_that(names("out"), equal_to(["_SUCCESS", "_summary.json", *parts("out")]))
    assert_that(Path("out/_SUCCESS").read_bytes(), equal_to(b""))
    assert_that(
        summary("out"),
        has_entries(
            format_version=1,
            settings=has_entries(tokenizer="words", lowercase=False, num_shards=3),
            totals=has_entries(files=1, bytes=16, words=8, skipped=0, distinct=4),
        ),
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--min_count=2", "a b d"),
        ("--top=2", "a b"),
        ("--top=3 --sort=count", "b a d"),
        ("--sort=count --num_shards=3", "b a d c"),
        ("--min_count=9", ""),
    ],
)
def test_selection_and_order(count, text, flags, expected):
    count(text, "out", *flags.split())
    assert_that(stored_rows("out"), equal_to([(w, dict(ROWS)[w]) for w in expected.split()]))
    assert_that(summary("out")["totals"], has_entries(words=8, distinct=4))


def test_high_counts_sort_too(count):
    text = write("in.txt", "a " * 65_534 + "b " * 65_535 + "c " * 70_000 + "d " * 65_536)
    assert_that([word for word, _ in count(text).rows], equal_to(["c", "d", "b", "a"]))


@pytest.mark.parametrize(
    ("flags", "suffix", "decompress"),
    [
        ("--compression=gzip", ".gz", gzip.decompress),
        ("--compression=bzip2", ".bz2", bz2.decompress),
        ("--compression=zstd", ".zst", lambda b: pa.decompress(b, 16, "zstd", asbytes=True)),
        ("-Dmapreduce.output.fileoutputformat.compress=true", ".deflate", zlib.decompress),
        (
            "-Dmapred.output.compress=true"
            " -Dmapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec",
            ".gz",
            gzip.decompress,
        ),
    ],
)
def test_compression(count, text, flags, suffix, decompress):
    count(text, "out", *flags.split())
    stored = parts("out")[f"part-r-00000{suffix}"]
    assert_that(decompress(stored), equal_to(b"a\t2\nb\t3\nc\t1\nd\t2\n"))


@pytest.mark.parametrize(
    ("output_format", "read"),
    [
        ("jsonl", lambda: pd.read_json("out/part-r-00000.jsonl", lines=True).values.tolist()),
        ("jsonl", lambda: pl.read_ndjson("out/part-*").rows()),
        ("jsonl", lambda: duckdb.sql("from read_json('out/part-*')").fetchall()),
        ("parquet", lambda: pd.read_parquet("out").values.tolist()),
        ("parquet", lambda: pl.read_parquet("out/part-*").rows()),
        ("parquet", lambda: duckdb.sql("from read_parquet('out/part-*')").fetchall()),
    ],
)
def test_other_tools_open_the_parts(count, text, output_format, read):
    count(text, "out", "--output_format", output_format)
    assert_that(list(map(tuple, read())), equal_to(ROWS))


def test_an_existing_output_is_refused_before_any_work(count, text):
    count(text, "out")
    assert_that(count("missing.txt", "out"), fails(1, "already exists", "--overwrite"))


def test_overwrite_replaces_a_whole_result(count, text):
    count(text, "out", "--num_shards=3")
    count(write("new.txt", "new"), "out", "--overwrite")
    assert_that(parts("out"), equal_to({"part-r-00000": b"new\t1\n"}))
    assert_that(names(), equal_to(["in.txt", "new.txt", "out"]))


def test_overwrite_spares_all_else(count, text):
    count(text, "out")
    assert_that(count("out", "out", "--overwrite"), fails(1, "holds the input"))
    os.symlink("out/part-r-00000", "link")
    assert_that(count("link", "out", "--overwrite"), fails(1, "holds the input"))
    assert_that(count(text, "--output", text, "--overwrite"), fails(1, "not a directory"))
    write("out/notes.txt", "mine")
    assert_that(count(text, "out", "--overwrite"), fails(1, "notes.txt"))
    assert_that(stored_rows("out"), equal_to(ROWS))


def test_a_failed_job_keeps_the_old_result(count, text):
    count(text, "out")
    assert_that(count(write("bad.txt", b"\xff"), "out", "--overwrite"), fails(1, "bad.txt"))
    assert_that(stored_rows("out"), equal_to(ROWS))
    assert_that(names(), equal_to(["bad.txt", "in.txt", "out"]))


@pytest.mark.parametrize("failing_rename", [1, 2, 3])
def test_a_commit_that_breaks_off_keeps_the_old_result(count, text, monkeypatch, failing_rename):
    count(text, "out")
    rename, calls = Location.rename, iter(range(1, 99))

    def flaky_rename(source, target):
        rename(source, Location("/dev/null/x") if next(calls) == failing_rename else target)

    monkeypatch.setattr(Location, "rename", flaky_rename)
    assert_that(count(write("new.txt", "new"), "out", "--overwrite"), fails(1, "cannot create"))
    assert_that(stored_rows("out"), equal_to(ROWS))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_job_that_is_stopped_leaves_the_old_result(count, text, here, number):
    count(text, "out")
    endless = write("endless.gz", gzip.compress(b"word " * 10_000_000) * 400)
    process = spawn(endless, "out", "--overwrite")
    wait_for(lambda: list(here.glob(".out.*/work/claimed")))
    process.send_signal(number)
    outcome = finish(process, timeout=20)
    assert_that(stored_rows("out"), equal_to(ROWS))
    if number != signal.SIGKILL:
        assert_that(outcome, fails(128 + number))
        assert_that(names(), equal_to(["endless.gz", "in.txt", "out"]))


@pytest.mark.parametrize(
    ("codec", "decompress"),
    [("gzip", gzip.decompress), ("bzip2", bz2.decompress), ("deflate", zlib.decompress)],
)
def test_a_part_that_several_threads_compress(count, add_up, text, monkeypatch, codec, decompress):
    monkeypatch.setattr("transforms.storage.compression._MEMBER_BYTES", 5)
    count(text, "out", "--compression", codec)
    assert_that(decompress(*parts("out").values()), equal_to(b"a\t2\nb\t3\nc\t1\nd\t2\n"))
    assert_that(sorted(add_up("out").rows), equal_to(ROWS))
