"""A running total neither doubles nor drops a night, whatever happens to the files in between."""

import gzip
import json
import os
import shutil
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from hamcrest import (
    assert_that,
    contains_string,
    equal_to,
    has_length,
    has_properties,
    less_than,
    not_,
)

import pipelines
from tests.commands import FIXTURES, fails, stored_rows, summary, write
from tests.corpora import tar_of

LOG = Path("logs/app.log")
RETRY = has_properties(status=0, err=contains_string("nothing has changed"))
ADDED = has_properties(status=0, err=contains_string("Wrote"))
RELEASED = FIXTURES / "format_2"


@pytest.fixture
def run_night(count, add_up):
    def run(*count_arguments, batch_id=None):
        outcome = count(*count_arguments or ["logs"], "--output=today", "--overwrite")
        assert_that(outcome, ADDED)
        return add_up("today", "--into=total", *[f"--batch_id={batch_id}"] * bool(batch_id))

    return run


def append_line(path=LOG):
    with open(path, "a") as file:
        file.write("late\n")


def rotate():
    LOG.rename("logs/app.log.1")


def rotate_and_compress():
    write("logs/app.log.1.gz", gzip.compress(LOG.read_bytes()))
    LOG.unlink()


def copy_and_truncate():
    shutil.copy(LOG, "logs/app.log-20270108")
    LOG.write_text("")


def move_directory():
    Path("logs").rename("moved")
    Path("logs").mkdir()
    Path("moved").rename("logs/moved")


def replace_with_symlink():
    LOG.rename("target")
    Path("logs/link.log").symlink_to("../target")


def replace_with_longer_copy():
    append_line(shutil.copy(LOG, "download"))
    Path("download").replace(LOG)


def archive():
    write("logs/old.tar", tar_of({"app.log": LOG.read_bytes()}))
    LOG.unlink()


PROVABLE_CHANGES = {
    "rotated": [rotate],
    "compressed": [rotate_and_compress],
    "copied and truncated": [append_line, copy_and_truncate],
    "appended": [append_line],
    "appended and compressed": [append_line, rotate_and_compress],
    "appended and moved": [append_line, move_directory],
    "downloaded with more lines": [replace_with_longer_copy],
    "chmod": [lambda: LOG.chmod(0o600)],
    "moved directory": [move_directory],
    "symlink": [replace_with_symlink],
}
AMBIGUOUS_CHANGES = {"touched": [lambda: os.utime(LOG, (1, 1))], "archived": [archive]}


@pytest.mark.parametrize(
    ("change", "line_count"),
    [
        *product([*PROVABLE_CHANGES, *AMBIGUOUS_CHANGES], [7]),
        *product(["appended", "appended and compressed"], [1, 20_000]),
    ],
)
def test_a_held_file_is_never_added_again(run_night, add_up, change, line_count):
    write(LOG, "".join(f"first {number}\n" for number in range(line_count)))
    run_night()
    before = summary("total")
    for step in (PROVABLE_CHANGES | AMBIGUOUS_CHANGES)[change]:
        step()
    write("logs/new.log", "second\n")
    name = "link.log" if change == "symlink" else "app.log"
    assert_that(run_night(), fails(1, name))
    if change in PROVABLE_CHANGES:
        assert_that(add_up("today", "--into=total", "--batch_id=2"), fails(1, name))
    assert_that(summary("total"), equal_to(before))


@pytest.mark.parametrize(
    ("text", "held_length"),
    [
        ("".join(f"request {number} took {number % 7} ms\n" for number in range(2000)), 4096),
        ("".join(f"{number} {'word ' * 200}\n" for number in range(9)), 2500),
        (" ".join(map(str, range(2000))), 1024),
        ("".join(f"line {number}\n" for number in range(9)), 33),
    ],
    ids=["log", "long lines", "one line", "short"],
)
def test_a_file_counted_in_mid_line_is_not_added_again(run_night, text, held_length):
    write(LOG, text[:held_length])
    run_night()
    with open(LOG, "a") as file:
        file.write(text[held_length:])
    assert_that(run_night(batch_id="2"), fails(1, "app.log", "longer"))


@pytest.mark.parametrize("change", ["rotated", "chmod", "moved directory", "symlink"])
def test_an_unmodified_file_under_any_name_is_a_retry(run_night, change):
    write(LOG, "first\n")
    run_night(batch_id="1")
    PROVABLE_CHANGES[change][0]()
    assert_that(run_night(), RETRY)
    assert_that(run_night(batch_id="2"), RETRY)
    assert_that(stored_rows("total"), equal_to([("first", 1)]))


def test_the_advice_for_a_held_file_adds_only_the_new_text(run_night):
    write(LOG, "first\n")
    run_night()
    rotate()
    write(LOG, "second\n")
    assert_that(run_night(), fails(1, "app.log.1", "--exclude"))
    assert_that(run_night("logs", "--exclude=app.log.1"), ADDED)
    append_line()
    assert_that(run_night(LOG), fails(1, "app.log", "save its new lines"))
    assert_that(run_night(write("new-lines.log", "late\n")), ADDED)
    assert_that(stored_rows("total"), equal_to([("first", 1), ("late", 1), ("second", 1)]))


def test_the_same_path_and_text_need_a_batch_id(run_night, add_up):
    write(LOG, "ok\n")
    run_night()
    write(LOG, "ok\n")
    assert_that(run_night(), fails(1, "app.log", "--batch_id NAME"))
    assert_that(add_up("today", "--into=total", "--batch_id=2027-01-08"), ADDED)
    write(LOG, "ok\n")
    assert_that(run_night(batch_id="2027-01-08"), RETRY)
    assert_that(run_night(batch_id="2027-01-09"), ADDED)
    assert_that(run_night(batch_id="2027-01-08"), RETRY)
    assert_that(stored_rows("total"), equal_to([("ok", 3)]))


def test_a_held_batch_id_does_not_drop_other_text(run_night):
    write(LOG, "first\n")
    run_night(batch_id="monday")
    write(LOG, "second\n")
    assert_that(run_night(batch_id="monday"), fails(1, "'monday'", "app.log", "another --batch_id"))
    assert_that(run_night(batch_id="tuesday"), ADDED)
    assert_that(stored_rows("total"), equal_to([("first", 1), ("second", 1)]))


@pytest.mark.parametrize("flags", [["--batch_id=1"], ["--into=total", "--batch_id= "]])
def test_a_batch_id_needs_a_total_and_a_name(add_up, flags):
    assert_that(add_up(RELEASED / "night_1", *flags), fails(2, "batch_id"))


def test_texts_in_memory_are_known_by_their_content(here):
    def add_batch(**options):
        pipelines.count(texts=["a"], output="today", overwrite=True)
        return pipelines.merge_results("today", into="total", **options).to_polars().rows()

    add_batch()
    with pytest.raises(pipelines.WordCountError, match="--batch_id"):
        add_batch()
    assert_that(add_batch(batch_id="2"), equal_to([("a", 2)]))


def test_fields_are_added_once_in_any_order(run_night):
    write("logs/a.jsonl", json.dumps({"title": "t", "body": "b", "tags": "g"}))
    title, body, tags = (f"--text_field={name}" for name in ("title", "body", "tags"))
    run_night("logs", title, body)
    assert_that(run_night("logs", body, title), RETRY)
    assert_that(run_night("logs", body, title, tags), fails(1, "a.jsonl", "other fields"))
    assert_that(run_night("logs", "--input_format=text"), fails(1, "a.jsonl"))
    assert_that(run_night("logs", tags), ADDED)
    assert_that(stored_rows("total"), equal_to([("b", 1), ("g", 1), ("t", 1)]))


def test_members_of_an_archive_are_added_once_under_any_filter(run_night):
    write("logs/all.tar", tar_of({"a.txt": b"a", "b.txt": b"b"}))
    run_night("logs", "--include=a.txt")
    assert_that(run_night(), fails(1, "all.tar/a.txt"))
    assert_that(run_night("logs", "--include=b.txt"), ADDED)
    assert_that(run_night(), RETRY)
    assert_that(stored_rows("total"), equal_to([("a", 1), ("b", 1)]))


def test_files_without_text_and_common_headers_are_no_repeat(run_night):
    write("logs/empty.log", "")
    write("logs/blank.log", "\n" * 100)
    write("logs/no-rows.csv", "id,text\n")
    for text in ("a", "b b", "c c c"):
        write("logs/rows.csv", f"id,text\n1,{text}\n")
        table = pd.DataFrame({"id": range(10_000), "text": [text] + [""] * 9_999})
        table.to_parquet("logs/rows.parquet", compression=None)
        assert_that(run_night(), ADDED)
    assert_that(stored_rows("total"), equal_to([("a", 2), ("b", 4), ("c", 6)]))


def test_a_plain_merge_adds_equal_files_but_not_a_rotated_one(count, add_up):
    count(write(LOG, "a\n"), "one")
    count(write("logs/other.log", "a\n"), "other")
    rotate()
    count("logs/app.log.1", "rotated")
    assert_that(add_up("one", "other").rows, equal_to([("a", 2)]))
    assert_that(add_up("one", "rotated"), fails(1, "app.log.1", "twice"))
    count(write(LOG, "a\n"), "rewritten")
    assert_that(add_up("one", "rewritten"), fails(1, "app.log", "under another path"))


def test_a_copy_of_a_hadoop_result_is_not_added_in_silence(add_up):
    shutil.copytree(FIXTURES / "hadoop" / "hadoop", "first")
    shutil.copytree("first", "copy")
    add_up("first", "--into=total")
    Path("first").rename("moved")
    assert_that(add_up("moved", "--into=total"), RETRY)
    assert_that(add_up("copy", "--into=total"), fails(1, "part-r-", "--batch_id"))


def test_a_released_total_keeps_its_nights_and_takes_new_ones(run_night, add_up):
    shutil.copytree(RELEASED / "total", "total")
    expected = dict(stored_rows("total")) | {"newcomer": 1}
    flags = ["--lowercase"] * summary("total")["settings"]["lowercase"]
    write(LOG, "newcomer\n")
    assert_that(run_night("logs", *flags, batch_id="3"), ADDED)
    assert_that(run_night("logs", *flags), RETRY)
    for night in ("night_1", "night_2", "total"):
        assert_that(add_up(RELEASED / night, "--into=total"), RETRY)
    assert_that(dict(stored_rows("total")), equal_to(expected))


def test_a_file_is_found_among_sources_without_fingerprints(run_night):
    write(LOG, "first\n")
    run_night()
    released = summary("total")
    keys = ("id", "inputs", "files")
    released["sources"] = [{key: each[key] for key in keys} for each in released["sources"]]
    write("total/_summary.json", json.dumps(released))
    assert_that(run_night(), RETRY)
    write(LOG, "first\n")
    assert_that(run_night(), fails(1, "app.log", "--batch_id"))


def test_a_total_and_a_pruned_result_store_no_file_names(run_night, count):
    for number in range(100):
        write(f"logs/private-{number}.log", f"line {number}\n")
    run_night()
    count("logs", "top", "--top=1")
    for result in ("total", "top"):
        assert_that(json.dumps(summary(result)), not_(contains_string("private")))
    assert_that(json.dumps(summary("total")["sources"]), has_length(less_than(6500)))


def test_the_stored_hash_of_a_file_is_stable(count):
    """Totals that users have stored hold these values."""
    count(write(LOG, "".join(f"line {number}\n" for number in range(5000))), "out")
    (origin,) = pipelines.open_result("out").summary.origins
    assert_that(origin.get_fingerprints()["content"].tolist(), equal_to([4684470697471869547]))
