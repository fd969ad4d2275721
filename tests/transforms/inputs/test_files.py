"""Files as people save them, and paths as they name them."""

import bz2
import gzip
import lzma
import os
import subprocess
import zlib

import pytest
import zstandard
from hamcrest import assert_that, equal_to

from tests.commands import fails, finish, names, spawn, stored_rows, summary, write
from transforms.inputs.blocks import MAX_RUN_BYTES

CODECS = {
    ".gz": gzip.compress,
    ".GZ": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstandard.compress,
    ".deflate": zlib.compress,
}


@pytest.mark.parametrize("saved", ["\ufeffa b\nb a\n", "a b\r\nb a\r\n", "a b\rb a\r", "a b\nb a"])
def test_line_ends_and_marks_change_nothing(count, saved):
    outcome = count(write("in.txt", saved), "--tokenizer=space", "--ngrams=2")
    assert_that(outcome.rows, equal_to([("a b", 1), ("b a", 1)]))


@pytest.mark.parametrize(
    ("encoding", "word", "offset"), [("latin-1", "café", 6), ("gbk", "北京", 3), ("utf-16", "é", 0)]
)
def test_other_encodings_must_be_named(count, encoding, word, offset):
    text = write("in.txt", f"ok {word} ok".encode(encoding))
    assert_that(count(text, "out"), fails(1, "in.txt", f"byte offset {offset} ", "--encoding"))
    assert_that(names(), equal_to(["in.txt"]))
    assert_that(count(text, "--encoding", encoding).rows, equal_to([("ok", 2), (word, 1)]))


def test_undecodable_bytes_can_be_replaced(count):
    outcome = count(write("in.txt", b"a\xffb"), "--encoding_errors=replace", "--tokenizer=space")
    assert_that(outcome.rows, equal_to([("a\ufffdb", 1)]))


def test_the_offset_of_a_bad_byte_counts_from_the_start_of_the_file(count):
    text = write("in.txt", b"word " * 1_000_000 + b"\xff")
    assert_that(count(text), fails(1, "byte offset 5000000 "))


@pytest.mark.parametrize("suffix", CODECS)
def test_every_member_of_an_archive_is_read(count, suffix):
    archive = write(f"in{suffix}", CODECS[suffix](b"one tw") + CODECS[suffix](b"o\n"))
    assert_that(count(archive).rows, equal_to([("one", 1), ("two", 1)]))


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("kept", [-1, 30])
def test_a_truncated_archive_is_an_error(count, suffix, kept):
    whole = CODECS[suffix](" ".join(map(str, range(1000))).encode())
    assert_that(count(write(f"in{suffix}", whole[:kept])), fails(1, f"in{suffix}", "truncated"))


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".deflate"])
def test_a_damaged_or_misnamed_archive_is_an_error(count, suffix):
    whole = CODECS[suffix](" ".join(map(str, range(1000))).encode())
    damaged = write(f"damaged{suffix}", whole[:40] + b"\xff" * 20 + whole[60:])
    assert_that(count(damaged), fails(1, f"damaged{suffix}"))
    assert_that(count(write(f"plain{suffix}", "not compressed")), fails(1, "misnamed"))


def test_a_line_of_200_megabytes(count):
    outcome = count(write("in.txt", b"to be or not to be, " * 10_000_000))
    assert_that(dict(outcome.rows), equal_to({"to": 2e7, "be": 2e7, "or": 1e7, "not": 1e7}))


def test_a_run_without_separators_has_a_limit(count):
    count(write("fits.txt", b"a " + b"x" * MAX_RUN_BYTES + b" a"), "out", "--tokenizer=hadoop")
    assert_that(summary("out")["parts"], equal_to({"part-r-00000": MAX_RUN_BYTES + 7}))
    too_long = write("long.txt", b"a " + b"x" * (MAX_RUN_BYTES + 1) + b" a")
    assert_that(count(too_long), fails(1, "long.txt", "64 MiB"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("in", "a b comma deep notes"),
        ("in/*.txt", "a b comma notes"),
        ("in/{a,b}.txt", "a b"),
        ("in/a.txt,in/sub", "a deep"),
        ("in/*/?/c.txt", "deep"),
        ("in/[!a].txt", "b"),
        ("in/notes [v2].txt", "notes"),
        ("in/a,b.txt", "comma"),
        ("in/_hidden.txt", "hidden"),
    ],
)
def test_paths(count, path, expected):
    files = {"a.txt": "a", "b.txt": "b", "sub/x/c.txt": "deep", "notes [v2].txt": "notes"}
    files |= {"a,b.txt": "comma", "_hidden.txt": "hidden", ".dot.txt": "dot", "_logs/x": "log"}
    for name, text in files.items():
        write(f"in/{name}", text)
    assert_that(count(path).rows, equal_to([(word, 1) for word in expected.split()]))


def test_paths_that_name_nothing_are_errors(count):
    write("in/a.txt", "a")
    assert_that(count("in/*.gz"), fails(1, "no file matches in/*.gz"))
    assert_that(count("in/a.txt,gone"), fails(1, "gone", "no such file"))
    os.symlink("nowhere", "in/broken")
    assert_that(count("in"), fails(1, "broken"))


def test_small_files_stay_apart(count):
    for number in range(2000):
        write(f"in/{number}", "word")
    count("in", "out")
    totals = summary("out")["totals"]
    assert_that([totals[key] for key in ("files", "words", "distinct")], equal_to([2000, 2000, 1]))


def test_an_empty_input_gives_an_empty_result(count):
    os.mkdir("in")
    count("in", write("empty.txt", ""), "out")
    assert_that(summary("out")["parts"], equal_to({"part-r-00000": 0}))


def test_standard_input(here):
    outcome = finish(spawn("-", stdin=subprocess.PIPE), b"b a b")
    assert_that(outcome.rows, equal_to([("b", 2), ("a", 1)]))


@pytest.mark.parametrize(
    ("streams", "is_whole"),
    [("TT", True), ("TETE", True), ("Tj", False), ("TjT", False), ("TEx", False), ("Tc", False)],
)
def test_bzip2_on_several_cores_reads_every_stream_or_fails(count, monkeypatch, streams, is_whole):
    monkeypatch.setattr("transforms.inputs.planning._SHARED_BYTES", 0)
    text = bz2.compress(b"a b a\n" * 50_000, 1)
    pieces = {
        "T": text,
        "E": bz2.compress(b""),
        "j": b"XX" + text[2:],
        "x": b"junk",
        "c": text[:-9],
    }
    outcome = count(write("in.bz2", b"".join(map(pieces.get, streams))), "--workers=4")
    if is_whole:
        assert_that(outcome.rows, equal_to([("a", 200_000), ("b", 100_000)]))
    else:
        assert_that(outcome, fails(1, "cannot decompress"))


def test_small_files_are_read_as_large_ones_are(count):
    for name, text in {"a": "a", "b": "\ufeffa b", "c": "", "d": "a\r"}.items():
        write(f"in/{name}", text)
    count("in", "out", "--tokenizer=space", "--document_frequency")
    assert_that(stored_rows("out", 2), equal_to([("a", 3, 3), ("b", 1, 1)]))
    assert_that(summary("out")["totals"]["documents"], equal_to(3))
    write("in/e", b"a \xff")
    assert_that(count("in"), fails(1, "in/e", "byte offset 2"))
