"""What can go wrong before an engine runs. None of these needs Java."""

import hashlib
import http.server
import threading
from functools import partial

import pytest
from hamcrest import assert_that, calling, equal_to, raises

from runners import RunnerError
from runners.engines.jars import Jar, Lock
from tests.commands import fails, names, write

LOCK = Lock("test", [Jar("org/a.jar", 3, hashlib.sha256(b"jar").hexdigest())], {})


@pytest.fixture
def mirror(here):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=here / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_jar_is_downloaded_once(here, mirror):
    served = write("mirror/org/a.jar", "jar")
    LOCK.fetch(mirror, here / "cache")
    served.unlink()
    assert_that([jar.read_text() for jar in LOCK.fetch(mirror, here / "cache")], equal_to(["jar"]))


def test_an_offline_machine_names_a_directory(here):
    write("mirror/org/a.jar", "jar")
    assert_that(LOCK.fetch("mirror", here / "cache")[0].read_text(), equal_to("jar"))


def test_a_jar_that_differs_from_its_pin_is_not_kept(here, mirror):
    write("mirror/org/a.jar", "bad")
    assert_that(calling(LOCK.fetch).with_args(mirror, here), raises(RunnerError, "checksum"))
    assert_that(names("org"), equal_to([]))


def test_a_failed_download_names_the_way_out(here, mirror):
    fetch = calling(LOCK.fetch).with_args(mirror, here)
    assert_that(fetch, raises(RunnerError, "404.*--maven_repository_url"))


@pytest.mark.parametrize("runner", ["FlinkRunner", "SparkRunner"])
def test_missing_java(count, here, monkeypatch, runner):
    monkeypatch.setenv("PATH", str(here))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert_that(count(write("in.txt", "a"), "out", "--runner", runner), fails(1, "needs Java 17"))
    assert_that(names(), equal_to(["in.txt"]))
