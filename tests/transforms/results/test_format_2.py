"""Results that commit 47ac47d wrote still open, merge and can be overwritten."""

import json
import shutil
from collections import Counter
from typing import NamedTuple

import pytest
from hamcrest import assert_that, close_to, contains_exactly, equal_to, has_entries, has_item

from pipelines import open_result
from tests import reference
from tests.commands import FIXTURES, fails, stored_rows, succeeds, summary, write
from transforms import read_stop_words

RESULTS = FIXTURES / "format_2"
INPUTS = RESULTS / "inputs"
RESULT_NAMES = sorted(path.parent.name for path in RESULTS.glob("*/_SUCCESS"))


def read_lines(*paths):
    return [line for path in paths for line in (INPUTS / path).read_text("utf-8").splitlines()]


def read_files_by_name(*paths):
    return [(f"inputs/{path}", (INPUTS / path).read_text("utf-8")) for path in paths]


def read_rows(path):
    """Return the sorted rows, without the column `n`, which follows from the term."""
    table = open_result(path).to_arrow()
    table = table.select([name for name in table.column_names if name != "n"])
    return sorted(tuple(row.values()) for row in table.to_pylist())


def are_close_to(expected_rows):
    """Match sorted rows, allowing for rounding in their scores."""
    return contains_exactly(
        *(
            contains_exactly(*(close_to(v, 1e-9) if isinstance(v, float) else v for v in row))
            for row in sorted(expected_rows)
        )
    )


BOOK_PATHS = ["books/fox.txt", "books/mill.txt"]
LOG_PATHS = ["logs/2027-01-06.log", "logs/2027-01-07.log"]
BOOKS = read_lines(*BOOK_PATHS)
REVIEWS = [(r["author"] or "", r["text"]) for r in map(json.loads, read_lines("reviews.jsonl"))]
STOP_WORDS = read_lines("stop.txt")
NEW_TEXT = "The red hen, and l'eau du café"


class Count(NamedTuple):
    """How a fixture was counted."""

    documents: list
    """Strings, or `(group, string)` pairs if `flags` has `--group_by`."""
    flags: list[str]
    options: dict
    """The equivalent of `flags` for the reference implementation."""

    def compute_rows(self, new_group=None):
        """With `new_group`, `NEW_TEXT` is one more document."""
        if isinstance(self.documents[0], tuple):
            new_documents = [(new_group, NEW_TEXT)] if new_group else []
            return sorted(reference.count_groups(self.documents + new_documents, **self.options))
        new_documents = [NEW_TEXT] if new_group else []
        return sorted(reference.count(self.documents + new_documents, **self.options))


BY_AUTHOR = Count(REVIEWS, ["--group_by=author"], {})
COUNTS = {
    "groups": BY_AUTHOR,
    "groups_jsonl": BY_AUTHOR,
    "separator": BY_AUTHOR,
    "groups_parquet": Count(
        REVIEWS,
        ["--group_by=author", "--ngrams=1-2", "--document_frequency"],
        {"ngrams": "1-2", "document_frequency": True},
    ),
    "file_groups": Count(
        read_files_by_name(*BOOK_PATHS),
        ["--group_by=@file", "--document=file", "--document_frequency"],
        {"document_frequency": True},
    ),
    "lengths": Count(BOOKS, ["--ngrams=1-3"], {"ngrams": "1-3"}),
    "stop_words": Count(
        BOOKS,
        ["--ngrams=1-2", "--lowercase", f"--stop_words={INPUTS}/stop.txt", "--document_frequency"],
        {"ngrams": "1-2", "lowercase": True, "stop_words": STOP_WORDS, "document_frequency": True},
    ),
    "only": Count(BOOKS, [f"--only={INPUTS}/phrases.txt"], {"only": read_lines("phrases.txt")}),
    "language": Count(
        read_lines("french.txt"),
        ["--language=fr", "--lowercase"],
        {"language": "fr", "lowercase": True},
    ),
    "fold": Count(
        read_lines("french.txt"),
        ["--fold=accents", "--fold=compatibility"],
        {"fold": ["accents", "compatibility"]},
    ),
    "within_phrases": Count(
        BOOKS, ["--ngrams=2", "--within_phrases"], {"ngrams": 2, "within_phrases": True}
    ),
    "night_1": Count(read_lines(LOG_PATHS[0]), [], {}),
    "night_2": Count(read_lines(LOG_PATHS[1]), [], {}),
    "total": Count(read_lines(*LOG_PATHS), [], {}),
    "grouped_night_1": Count(read_files_by_name(LOG_PATHS[0]), ["--group_by=@file"], {}),
    "grouped_night_2": Count(read_files_by_name(LOG_PATHS[1]), ["--group_by=@file"], {}),
    "grouped_total": Count(read_files_by_name(*LOG_PATHS), ["--group_by=@file"], {}),
}


def compute_keywords(target_documents, reference_documents):
    sides = [
        Counter(dict(reference.count(documents)))
        for documents in (target_documents, reference_documents)
    ]
    sizes = [side.total() for side in sides]
    counts = {word: [side[word] for side in sides] for word in sides[0] + sides[1]}
    return [(word, *pair, *reference.keyness(*pair, *sizes)) for word, pair in counts.items()]


@pytest.mark.parametrize("name", COUNTS)
def test_a_count_opens_with_its_rows(name):
    assert_that(read_rows(RESULTS / name), equal_to(COUNTS[name].compute_rows()))


@pytest.mark.parametrize("name", COUNTS)
def test_a_count_merges_with_a_new_one(count, add_up, name):
    flags = COUNTS[name].flags
    if "--group_by=author" in flags:
        group = "Ann"
        new_input = write("new.jsonl", json.dumps({"author": group, "text": NEW_TEXT}))
    else:
        group = "new.txt"
        new_input = write(group, NEW_TEXT)
    assert_that(count(new_input, "new", *flags), succeeds())
    assert_that(add_up(RESULTS / name, "new", "--output=sum"), succeeds())
    assert_that(read_rows("sum"), equal_to(COUNTS[name].compute_rows(group)))


@pytest.mark.parametrize("name", RESULT_NAMES)
def test_a_result_can_be_overwritten(count, name):
    shutil.copytree(RESULTS / name, "old")
    assert_that(count(write("in.txt", "x"), "old", "--overwrite"), succeeds())
    assert_that(stored_rows("old"), equal_to([("x", 1)]))


def test_a_range_of_lengths_has_the_length_of_each_term():
    rows = open_result(RESULTS / "lengths").to_arrow().to_pylist()
    assert_that(rows, has_item({"word": "the red hen", "n": 3, "count": 1}))


@pytest.mark.parametrize(
    ("name", "stop_words"), [("per_million", []), ("per_million_stop_words", STOP_WORDS)]
)
def test_per_million_opens_as_stored_and_merges_as_counts(add_up, name, stop_words):
    counts = reference.count(BOOKS, stop_words=stop_words)
    word_count = sum(count for _, count in counts)
    expected = [(word, count, count * 1e6 / word_count) for word, count in counts]
    assert_that(read_rows(RESULTS / name), are_close_to(expected))
    assert_that(add_up(RESULTS / name, "--output=sum"), succeeds())
    assert_that(stored_rows("sum"), equal_to(counts))


def test_a_languages_stop_words_stay_as_they_were_applied(add_up):
    """That commit matched them in lower case only."""
    expected = sorted(reference.count_groups(REVIEWS, stop_words=["the", "and"]))
    assert_that(read_rows(RESULTS / "language_stop_words"), equal_to(expected))
    assert_that(add_up(RESULTS / "language_stop_words", "--output=sum"), succeeds())
    assert_that(read_rows("sum"), equal_to(expected))


def test_a_total_with_a_languages_stop_words_continues_with_the_saved_list(count, add_up):
    shutil.copytree(RESULTS / "language_stop_words", "total")
    night = write("night.jsonl", json.dumps({"author": "Bo", "text": "The the"}))
    count(night, "any-case", "--group_by=author", "--stop_words=lang:en")
    assert_that(add_up("any-case", "--into=total"), fails(1, "stop_words=", "CHANGELOG.md"))
    write("english.txt", "\n".join(read_stop_words("lang:en")))
    count(night, "exact", "--group_by=author", "--stop_words=english.txt")
    assert_that(add_up("exact", "--into=total"), succeeds())
    assert_that(read_rows("total"), has_item(("Bo", "The", 1)))


def test_group_variants_open_as_stored():
    expected = [(" Ann", "hen", 1), (" Ann", "red", 1), ("Ann", "fox", 1), ("Ann", "red", 1)]
    expected += [("Bronte\u0308", "red", 1), ("Bront\u00eb", "red", 1)]
    assert_that(read_rows(RESULTS / "group_variants"), equal_to(expected))


def test_a_pruned_result_opens_and_is_not_merged(add_up):
    expected = [("", "fox", 1), ("Ann", "red", 3), ("Brontë", "the", 2), ("Lee,\tJr", "mill", 2)]
    assert_that(read_rows(RESULTS / "top"), equal_to(expected))
    assert_that(add_up(RESULTS / "top"), fails(1, "pruned by top=1"))


def test_keywords_open_with_their_scores():
    expected = compute_keywords(*map(read_lines, BOOK_PATHS))
    assert_that(read_rows(RESULTS / "keywords"), are_close_to(expected))


def test_grouped_keywords_open_with_their_scores():
    expected = []
    for group in dict(REVIEWS):
        own_texts = [text for author, text in REVIEWS if author == group]
        other_texts = [text for author, text in REVIEWS if author != group]
        expected += [(group, *row) for row in compute_keywords(own_texts, other_texts)]
    assert_that(read_rows(RESULTS / "grouped_keywords"), are_close_to(expected))


def test_collocations_open_with_their_scores():
    bigrams = Counter(dict(reference.count(BOOKS, 2)))
    firsts = Counter(bigram.split()[0] for bigram in bigrams.elements())
    seconds = Counter(bigram.split()[1] for bigram in bigrams.elements())
    expected = []
    for bigram, count in bigrams.items():
        first, second = bigram.split()
        scores = reference.association(count, firsts[first], seconds[second], bigrams.total())
        expected.append((bigram, count, *scores))
    assert_that(read_rows(RESULTS / "collocations"), are_close_to(expected))


@pytest.mark.parametrize("name", ["keywords", "grouped_keywords", "collocations"])
def test_scores_are_not_merged(add_up, name):
    assert_that(add_up(RESULTS / name), fails(1, name, "scores"))


@pytest.mark.parametrize("prefix", ["", "grouped_"])
def test_the_nights_add_up_to_the_stored_total(add_up, prefix):
    add_up(RESULTS / f"{prefix}night_1", RESULTS / f"{prefix}night_2", "--output=sum")
    assert_that(read_rows("sum"), equal_to(read_rows(RESULTS / f"{prefix}total")))
    assert_that(summary("sum")["totals"], has_entries(files=2, words=9))
