"""Results, reports and spreadsheets that lie among the input."""

import gzip
import os
import shutil
from pathlib import Path

import fsspec
import openpyxl
import pytest
from hamcrest import assert_that, contains_string, equal_to, has_entries

from tests.commands import FIXTURES, fails, stored_rows, summary, write
from transforms.inputs.listing import Listing
from transforms.storage import Location

ROWS = [("b", 2), ("a", 1)]


@pytest.fixture
def outputs(count):
    write("in.txt", "b a b")
    count(".", "out", "--report=r.html", "--spreadsheet=s.xlsx")


def test_directories_and_globs_skip_our_outputs(count, outputs):
    outcome = count(".")
    assert_that(outcome.rows, equal_to(ROWS))
    assert_that(
        outcome.err, contains_string("distinct, 3 earlier results or reports skipped, from")
    )
    shutil.copy("r.html", "report")
    for arguments in (["*"], ["**"], ["**/*"], [".", "--hidden"], ["in.txt,*.{txt,html}"]):
        assert_that(dict(count(*arguments).rows).keys(), equal_to({"a", "b"}))
    count(".", "out", "--overwrite")
    assert_that(stored_rows("out"), equal_to(ROWS[::-1]))
    assert_that(summary("out")["totals"], has_entries(files=1, results=4, hidden=0))


def test_only_outputs_that_are_named_are_read(count, outputs):
    part_rows = [("1", 1), ("2", 1), ("a", 1), ("b", 1)]
    for path in ("out", "out/*", "out/part-r-00000", "*/part-r-00000"):
        assert_that(count(path).rows, equal_to(part_rows))
    assert_that(dict(count("--input=.", "--input=out").rows), has_entries(a=2, b=3))
    assert_that(dict(count("r.html", "--top=all").rows), has_entries(doctype=1))
    assert_that(count("*.html"), fails(1, "r.html", "name it as an input"))
    assert_that(count("*/part-*"), fails(1, "out is an output", "name it as an input"))


def test_a_report_under_another_suffix_is_refused(count, outputs):
    page = Path("r.html").read_bytes()
    for name, content in {"r.html.bak": page, "r.html.gz": gzip.compress(page)}.items():
        write(name, content)
        assert_that(count("."), fails(1, name, "is a report", "--exclude", "--input_format=text"))
        assert_that(count(".", f"--exclude={name}").rows, equal_to(ROWS))
        named = count(name, "--input_format=text", "--top=all")
        assert_that(dict(named.rows), has_entries(doctype=1))
        os.remove(name)


def test_results_of_earlier_releases_are_skipped(count):
    shutil.copytree(FIXTURES / "format_1", "in")
    assert_that(count("in"), fails(1, "every file in in was skipped"))
    write("in/tsv/notes.txt", "mine")
    assert_that(count("in").rows, equal_to([("mine", 1)]))


@pytest.mark.parametrize("content", ['{"parts": ["part-r-00000"]}', "[{}]", "5", b"\xff"])
def test_other_programs_outputs_are_read(count, content):
    write("in/job/part-r-00000", "part")
    write("in/job/_SUCCESS", "")
    write("in/job/_summary.json", content)
    write("in/page.html", "page " * 1000)
    assert_that(count("in").rows, equal_to([("page", 1000), ("part", 1)]))


def test_another_programs_workbook_is_still_refused(count):
    write("in/a.txt", "a")
    openpyxl.Workbook().save("in/book.xlsx")
    assert_that(count("in"), fails(1, "book.xlsx", "office document"))


def test_our_outputs_are_skipped_on_other_filesystems(outputs, here):
    filesystem = fsspec.filesystem("memory")
    filesystem.put(str(here), "/store/in", recursive=True)
    try:
        listing = Listing.of("memory://store/in")
    finally:
        filesystem.rm("/store", recursive=True)
    assert_that([file.location.name for file in listing.files], equal_to(["in.txt"]))


def test_listing_opens_no_file_whose_name_or_size_rules_it_out(here, monkeypatch):
    for name in ("a.txt", "b.json", "part-r-00000.gz"):
        write(f"in/{name}", "word " * 1000)
    write("in/small.html", "word")
    monkeypatch.delattr(Location, "reader")
    assert_that(len(Listing.of("in").files), equal_to(len(os.listdir("in"))))
