"""`wordcount-worker` as a person runs it."""

import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from hamcrest import assert_that, contains_string, equal_to, has_properties

from runners.engines.job_server import reserve_port
from tests.commands import execute, finish, names, spawn, succeeds, wait_for, write

WORKER = [str(Path(sys.executable).with_name("wordcount-worker"))]


@pytest.mark.parametrize("engine", ["flink-cluster", "spark-cluster"])
def test_a_pool_serves_a_cluster(cluster, engines, hdfs, here, engine):
    cluster.shell("-put", write(here / "in.txt", "b a b"), hdfs)
    path = f"hdfs:///{hdfs.rpartition('/')[2]}"
    address = f"127.0.0.1:{reserve_port()}"
    commands = [host.command(WORKER, here) for host in set(cluster.hosts.workers)]
    pools = [spawn(f"--pool={address}", command=command) for command in commands]
    try:
        for pool in pools:
            assert_that(pool.stderr.readline().decode(), contains_string("Serving workers"))
        flags = ["--environment_type=EXTERNAL", f"--environment_config={address}"]
        site = os.environ | {"HADOOP_CONF_DIR": str(cluster.hadoop_conf)}
        outcome = execute(engines[engine], *flags, path, env=site)
        wait_for(lambda: not any(psutil.Process(pool.pid).children() for pool in pools), 40)
    finally:
        for pool in pools:
            pool.terminate()
    assert_that(outcome.rows, equal_to([("b", 2), ("a", 1)]))
    for pool in pools:
        assert_that(finish(pool), has_properties(status=0))


def test_a_pool_is_on_loopback_unless_told_otherwise():
    with ExitStack() as held:
        with suppress(OSError):  # Any connection may have been given this port already.
            held.enter_context(socket.create_server(("127.0.0.1", 50000)))
        outcome = execute("--pool", command=WORKER)
    message = "wordcount-worker: cannot listen on 127.0.0.1:50000: it is taken"
    assert_that(outcome, has_properties(status=1, err=contains_string(message)))
    assert_that(outcome.err.count("\n"), equal_to(1))


def test_after_warming_nothing_is_compiled(here):
    cache = os.environ | {"NUMBA_CACHE_DIR": str(here / "kernel")}
    assert_that(finish(spawn("--warm", command=WORKER, env=cache), timeout=900).status, equal_to(0))
    warmed = names("kernel")
    write("in.jsonl", '{"text": "b a 北京大学"}')
    flags = ["--ngrams=2", "--document_frequency", "--sort=count", "--num_shards=2"]
    assert_that(execute("in.jsonl", "out", *flags, env=cache), succeeds())
    assert_that(names("kernel"), equal_to(warmed))


def test_warming_fails_if_nothing_can_be_stored(here):
    cache = os.environ | {"NUMBA_CACHE_DIR": str(write("file", "") / "kernel")}
    outcome = execute("--warm", command=WORKER, env=cache)
    assert_that(outcome, has_properties(status=1, err=contains_string("set NUMBA_CACHE_DIR")))
