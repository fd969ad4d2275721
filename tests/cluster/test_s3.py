"""S3, on a real server."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hamcrest import assert_that, contains_string, equal_to, greater_than, less_than, not_

from runners.engines.job_server import reserve_port
from tests import reference
from tests.cluster.relay import relay_to
from tests.commands import MERGE, execute, fails, parse_rows, parts, succeeds, write
from tests.commits import CommitTests
from transforms.storage import Location


def through(relay):
    return os.environ | {"AWS_ENDPOINT_URL": relay.url}


def assert_same_as_local(s3, corpus, count, *flags):
    files = ["in/packed.gz", "in/plain.txt", "stop.txt"]
    for name in files:
        s3.put(name, (corpus / name).read_bytes())
    paths = [f"{s3}/in", f"{s3}/out", f"--stop_words={s3}/stop.txt", f"--report={s3}/r.html"]
    outcome = execute(*paths, "--num_shards=2", *flags)
    assert_that(outcome, succeeds())
    count(corpus / "in", "out", f"--stop_words={corpus}/stop.txt", "--num_shards=2")
    assert_that({name: s3.get(f"out/{name}") for name in parts("out")}, equal_to(parts("out")))
    written = [f"out/{name}" for name in ("_SUCCESS", "_summary.json", *parts("out"))]
    assert_that(sorted(s3.keys()), equal_to(sorted([*files, *written, "r.html"])))
    for text in (outcome.err, s3.get("out/_summary.json").decode(), s3.get("r.html").decode()):
        assert_that(text, not_(contains_string(os.environ["AWS_SECRET_ACCESS_KEY"])))


@pytest.mark.parametrize(
    "runner", [pytest.param("DirectRunner", marks=pytest.mark.smoke), "FlinkRunner", "SparkRunner"]
)
def test_input_stop_words_output_and_report(s3, corpus, count, runner):
    assert_same_as_local(s3, corpus, count, f"--runner={runner}")


@pytest.mark.parametrize(
    "engine", ["flink-cluster", pytest.param("spark-cluster", marks=pytest.mark.smoke)]
)
def test_a_clusters_workers_use_their_own_credentials(engines, store, s3, corpus, count, engine):
    keys = f"[default]\naws_access_key_id={store.key}\naws_secret_access_key={store.secret}\n"
    own = [
        f"AWS_SHARED_CREDENTIALS_FILE={write('credentials', keys).absolute()}",
        f"AWS_ENDPOINT_URL={store.endpoint}",
        "AWS_EC2_METADATA_DISABLED=true",
    ]
    variables = f"--environment_option=process_variables={','.join(own)}"
    assert_same_as_local(s3, corpus, count, engines[engine], variables)


@pytest.mark.smoke
def test_overwriting_and_merging(s3, count, add_up):
    s3.put("in.txt", b"a b a")
    flags = [f"{s3}/in.txt", f"{s3}/out", f"--report={s3}/r.html"]
    assert_that(count(*flags, "--num_shards=3"), succeeds())
    assert_that(count(*flags), fails(1, "already exists"))
    s3.put("in.txt", b"a c")
    assert_that(count(*flags, "--overwrite", "--output_format=parquet"), succeeds())
    count(write("more.txt", "c"), "more")
    assert_that(
        add_up(f"{s3}/out".replace("s3:", "s3a:"), "more", f"--output={s3}/sum"), succeeds()
    )
    assert_that(parse_rows(s3.get("sum/part-r-00000").decode()), equal_to([("a", 1), ("c", 2)]))
    assert_that(execute(f"{s3}/sum", command=MERGE).rows, equal_to([("c", 2), ("a", 1)]))


def test_an_object_that_is_uploaded_again_needs_a_batch_id(s3, count, add_up):
    def run_night():
        count(f"{s3}/in.txt", "today", "--overwrite")
        return add_up("today", "--into=total")

    s3.put("in.txt", b"a")
    run_night()
    assert_that(run_night().err, contains_string("nothing has changed"))
    time.sleep(1.1)  # S3 keeps modification times in seconds.
    s3.put("in.txt", b"a")
    assert_that(run_night(), fails(1, "in.txt", "--batch_id"))
    assert_that(add_up("today", "--into=total", "--batch_id=2"), succeeds())
    assert_that(parts("total"), equal_to({"part-r-00000": b"a\t2\n"}))


def test_markers_are_not_files_and_listings_are_fresh_and_paged(s3, count):
    for marker in ("in/", "in/empty/", "in/deep_$folder$"):
        s3.put(marker, b"")
    s3.put("in/deep/a b+%é.txt", b"a")
    assert_that(count(f"{s3}/in").rows, equal_to([("a", 1)]))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: s3.put(f"in/{number}", b"b"), range(1010)))
    assert_that(len(Location.of(f"{s3}/in").children()), greater_than(1010))
    assert_that(count(f"{s3}/in/{{99?,deep}}").rows, equal_to([("b", 10), ("a", 1)]))


@pytest.mark.parametrize("name", ["in.txt", "in.parquet"])
def test_little_more_is_downloaded_than_is_read(store, s3, here, lines, name):
    write("in.txt", "\n".join(lines * 7))
    pq.write_table(pa.table({"text": lines * 7}), "in.parquet", row_group_size=5000)
    s3.put(name, content := (here / name).read_bytes())
    with relay_to(store.server) as relay:
        outcome = execute(f"{s3}/{name}", "--top=1", env=through(relay))
    assert_that(outcome.rows, equal_to([("the", 7 * dict(reference.count(lines))["the"])]))
    assert_that(relay.downloaded / len(content), less_than(1.2))


def test_throttling_and_broken_connections_are_retried(store, s3, lines):
    s3.put("in.txt", "\n".join(lines).encode())

    def fault(number, method):
        return "throttle" if number % 11 == 0 else method == "GET" and number % 7 == 0 and "cut"

    with relay_to(store.server, fault) as relay:
        assert_that(execute(f"{s3}/in.txt", f"{s3}/out", env=through(relay)), succeeds())
    assert_that(parse_rows(s3.get("out/part-r-00000").decode()), equal_to(reference.count(lines)))


def test_a_download_goes_on_where_it_broke(store, s3, monkeypatch):
    s3.put("file", content := os.urandom(5_000_000))
    with relay_to(store.server, lambda number, _: number < 3 and "cut") as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        assert_that(Location.of(f"{s3}/file".replace("s3:", "s3n:")).read() == content)
    assert_that(relay.requests, equal_to(3))


def test_a_file_that_is_sent_and_copied_in_parts(s3):
    file, content = Location.of(f"{s3}/file"), os.urandom(1_000_000) * 70
    file.write(content)
    file.copy(file.parent / "moved")
    file.remove()
    assert_that(s3.get("moved") == content)
    assert_that(s3.keys(), equal_to(["moved"]))


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "does not accept the credentials"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "no AWS credentials"),
        ({"AWS_PROFILE": "absent"}, "absent"),
        ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{reserve_port()}"}, "S3 does not answer"),
    ],
)
def test_a_bad_setting(store, s3, variables, cause):
    s3.put("in.txt", b"a")
    outcome = execute(f"{s3}/in.txt", env=os.environ | variables)
    assert_that(outcome, fails(1, cause))
    assert_that(outcome.err, not_(contains_string(store.key)))


def test_missing_things(s3, count):
    assert_that(count(f"{s3}/gone"), fails(1, "/gone", "no such file"))
    assert_that(count("s3://absent/in"), fails(1, "no such bucket"))
    assert_that(count(write("in.txt", "a"), "s3://not_valid!/out"), fails(1, "bucket name"))


class TestTheCommit(CommitTests):
    changes_only = True

    @pytest.fixture
    def root(self, s3):
        return Location.of(str(s3))
