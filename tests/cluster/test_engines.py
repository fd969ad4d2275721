"""One pipeline gives one result, whatever runs it and wherever its files are."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from apache_beam.testing.test_pipeline import TestPipeline
from apache_beam.testing.util import assert_that as assert_collection
from apache_beam.testing.util import matches_all
from hamcrest import assert_that, calling, contains_string, equal_to, matches_regexp, raises

from pipelines import count as count_function
from runners import pipeline_options
from tests import reference
from tests.commands import MERGE, execute, parts, stored_rows, succeeds, summary, write
from tools import distributions
from transforms import CountWords, ReadText, WordCountError, WriteCounts

ENGINES = ["flink-embedded", "spark-embedded", "flink-cluster", "spark-cluster"]


@pytest.mark.parametrize("storage", ["local", pytest.param("hdfs", marks=pytest.mark.smoke)])
@pytest.mark.parametrize("engine", ["direct", *ENGINES])
def test_parts_are_byte_identical(cluster, engines, corpus, lines, here, hdfs, engine, storage):
    root, output = corpus, "out"
    if storage == "hdfs":
        cluster.shell("-put", corpus, hdfs)
        root, output = hdfs, f"{hdfs}/out"
    flags = [f"--stop_words={root}/stop.txt", "--lowercase", "--num_shards=3"]
    assert_that(execute(engines[engine], f"{root}/in", output, *flags), succeeds())
    if storage == "hdfs":
        cluster.shell("-get", output, here / "out")

    expected = dict.fromkeys((f"part-r-0000{shard}" for shard in range(3)), b"")
    for word, count in reference.count(lines, lowercase=True, stop_words=["the", "w1"]):
        expected[f"part-r-0000{reference.hadoop_shard(word, 3)}"] += f"{word}\t{count}\n".encode()
    assert_that(parts("out"), equal_to(expected))
    assert_that(summary("out")["totals"]["files"], equal_to(2))


@pytest.mark.parametrize("engine", ["flink-cluster", "spark-cluster"])
def test_corpus_features(engines, lines, count, engine):
    records = "".join(json.dumps({"text": line}) + "\n" for line in lines[:5000]) + "bad\n"
    write("in/a.jsonl.zst", zstandard.compress(records.encode()))
    pq.write_table(pa.table({"text": lines[5000:9000]}), "in/b.parquet", row_group_size=500)
    flags = ["--ngrams=2", "--document_frequency", "--stop_words=lang:en", "--skip_bad_records"]
    shutil.copytree("in", "copy")
    count("copy", "here", *flags, "--output_format=jsonl", "--compression=gzip")
    there = [*flags, "--output_format=parquet", "--num_shards=2", "--report=report.html"]
    outcome = execute(engines[engine], "in", "there", *there)
    assert_that(outcome, succeeds())
    tracking = r"Tracking URL: http://\S+:\d+" if "flink" in engine else "application: app-"
    assert_that(outcome.err, matches_regexp(tracking))
    assert_that(summary("there")["totals"], equal_to(summary("here")["totals"]))
    assert_that(Path("report.html").read_text(), contains_string("w0 w0"))

    layout = ["--sort=count", "--num_shards=3", "--min_documents=4", "--top=500"]
    execute(engines[engine], "here", "there", "--output=sum", *layout, command=MERGE)
    twice = reference.count(lines[:9000] * 2, 2, True, ["the", "The", "don't"])
    ranked = sorted((row for row in twice if row[2] >= 4), key=lambda row: -row[1])
    assert_that(stored_rows("sum", 2), equal_to(ranked[:500]))


@pytest.mark.parametrize("engine", ENGINES)
def test_top_words_are_printed(engines, here, engine):
    outcome = execute(engines[engine], write("in.txt", "b a b\nc"), "--document=file", "--ngrams=3")
    assert_that(outcome.rows, equal_to([("a b c", 1), ("b a b", 1)]))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("preset", ENGINES[:2])
def test_a_preset_runs_a_programmers_own_pipeline_quietly(preset, caplog, tmp_path):
    with TestPipeline(options=pipeline_options(preset)) as p:
        counts = p | beam.Create(["a b", "b the"]) | CountWords(stop_words=["the"])
        _ = counts | WriteCounts(tmp_path / "out")
        assert_collection(counts, matches_all([equal_to(("a", 1)), equal_to(("b", 2))]))
    assert_that(summary(tmp_path / "out")["totals"]["skipped"], equal_to(1))
    complaints = [r.message for r in caplog.records if r.name.startswith("apache_beam")]
    assert_that(complaints, equal_to([]))


def test_spark_opens_the_parts(count):
    count(write("in.txt", "b a b"), "jsonl", "--output_format=jsonl", "--compression=gzip")
    count("in.txt", "parquet", "--output_format=parquet", "--num_shards=3")
    program = (
        "from pyspark.sql import SparkSession as S\n"
        "read = S.builder.master('local').config('spark.ui.enabled', 'false').getOrCreate().read\n"
        "for rows in read.json('jsonl'), read.parquet('parquet'):\n"
        "    print(sorted(map(tuple, rows.select('word', 'count').collect())))"
    )
    shown = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | distributions.pyspark_environment()
    )
    assert_that(shown.decode(), equal_to("[('a', 1), ('b', 2)]\n" * 2))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("runner", ["FlinkRunner", "SparkRunner"])
def test_the_function_on_an_engine(here, capfd, runner):
    result = count_function(texts=["b a b"], runner=runner, workers=1)
    assert_that(result.to_polars().rows(), equal_to([("b", 2), ("a", 1)]))
    p = beam.Pipeline(options=pipeline_options(runner=runner))
    _ = p | ReadText(write("bad.txt", b"\xff")) | CountWords() | WriteCounts("out")
    assert_that(capfd.readouterr(), equal_to(("", "")))
    assert_that(calling(p.run), raises(WordCountError, r"\A/\S*bad.txt is not valid.*replace\Z"))
