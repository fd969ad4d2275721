"""Jobs that lose a process end exactly, and jobs that cannot go on say why and leave nothing."""

import ipaddress
import os
import re
import shlex
import shutil
import signal
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests
from hamcrest import (
    assert_that,
    contains_string,
    equal_to,
    greater_than,
    has_entries,
    has_length,
    is_in,
)

from runners.engines.job_server import reserve_port
from tests import reference
from tests.commands import (
    execute,
    fails,
    finish,
    names,
    spawn,
    stored_rows,
    succeeds,
    summary,
    wait_for,
    write,
)

COPIES = 200
EMBEDDED = ["--runner=FlinkRunner", "--runner=SparkRunner"]
SERVERS = {"flink-cluster": "taskmanager", "spark-cluster": "spark-worker"}


@pytest.fixture(scope="session")
def large(tmp_path_factory, lines):
    return write(tmp_path_factory.mktemp("large") / "in.txt", ("\n".join(lines) + "\n") * COPIES)


def assert_exact(lines, large):
    expected = [(word, COPIES * count) for word, count in reference.count(lines)]
    assert_that(stored_rows("out"), equal_to(expected))
    totals = {"files": 1, "bytes": large.stat().st_size, "words": sum(n for _, n in expected)}
    assert_that(summary("out")["totals"], has_entries(totals))


def reader_of(path, parent):
    """The process at or under `parent` that has `path` open."""
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.Error, OSError):
            if any(file.path == str(path) for file in process.open_files()):
                return process
    return None


def listening(process):
    return [c.laddr for c in process.net_connections("tcp") if c.status == psutil.CONN_LISTEN]


def ports_of(process):
    """Those on which it listens. psutil would look in our own network namespace."""
    own = Path(f"/proc/{process.pid}")
    files = {os.path.realpath(file).rpartition("/")[2] for file in (own / "fd").iterdir()}
    lines = [line for table in own.glob("net/tcp*") for line in table.read_text().splitlines()]
    sockets = [row for row in map(str.split, lines) if f"socket:[{row[9]}]" in files]
    return [int(row[1].rpartition(":")[2], 16) for row in sockets if row[3] == "0A"]


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("victim", ["python", "jvm"])
@pytest.mark.parametrize("engine", SERVERS)
def test_a_killed_worker(cluster, engines, large, lines, here, engine, victim):
    job = spawn(engines[engine], large, "out")
    server = cluster.process(f"{SERVERS[engine]}-1")
    worker = wait_for(lambda: reader_of(large, server))
    (worker if victim == "python" else worker.parent()).kill()
    if (engine, victim) == ("flink-cluster", "jvm"):
        cluster.start("taskmanager-1")  # As a service manager would: the job needs its two slots.
    assert_that(finish(job), succeeds())
    assert_exact(lines, large)


@pytest.mark.parametrize("retries", [0, 1])
def test_flink_keeps_to_the_limit_on_retries(cluster, engines, here, retries):
    limit = f"--number_of_execution_retries={retries}"
    outcome = execute(engines["flink-cluster"], limit, write("bad.txt", b"\xff"))
    assert_that(outcome, fails(1, "bad.txt is not valid utf-8"))
    job_id = re.search(r"running/(\w+)", outcome.err)[1]
    job = f"http://{cluster.flink_master}/jobs/{job_id}"
    wait_for(lambda: requests.get(job).json()["state"] in ("FAILED", "CANCELED"), 60)
    failures = requests.get(f"{job}/exceptions").json()["exceptionHistory"]["entries"]
    # Flink's answers are up to 3 s old, so it may get a few tries further.
    assert_that(len(failures), is_in(range(retries + 1, retries + 6) if retries else [1]))


@pytest.mark.parametrize("protocol", ["hdfs", "webhdfs"])
def test_a_killed_datanode(cluster, large, lines, hdfs, here, protocol):
    cluster.shell("-put", large, hdfs)
    web = f"webhdfs://{cluster.webhdfs}/{hdfs.rpartition('/')[2]}"
    url = hdfs if protocol == "hdfs" else web
    nodes = [cluster.process(f"datanode-{number}") for number in (1, 2)]
    hosts = zip(nodes, cluster.hosts.workers, strict=True)
    places = {(host.address, port): node for node, host in hosts for port in ports_of(node)}
    job = spawn(url, f"{url}-out")

    def serving():
        links = psutil.Process(job.pid).net_connections("tcp")
        return next((places[link.raddr] for link in links if link.raddr in places), None)

    wait_for(serving).kill()
    assert_that(finish(job), succeeds())
    cluster.revive()
    assert_that(cluster.shell("-stat", "%r", f"{hdfs}-out/part-r-00000"), equal_to("2\n"))
    cluster.shell("-get", f"{hdfs}-out", here / "out")
    assert_exact(lines, large)


@pytest.mark.parametrize("engine", SERVERS)
def test_one_file_is_read_by_every_worker(cluster, engines, large, here, engine):
    job, readers = spawn(engines[engine], large, "out"), set()
    servers = [cluster.process(f"{SERVERS[engine]}-{number}") for number in (1, 2)]
    while job.poll() is None and len(readers) < 2:
        readers |= {server for server in servers if reader_of(large, server)}
    outcome = finish(job)
    assert_that(outcome, succeeds())
    assert_that(readers, has_length(2))
    assert_that("Tracking URL" in outcome.err, equal_to(engine == "flink-cluster"), "Spark's page")


@pytest.mark.parametrize(
    "engine", ["flink-embedded", "spark-embedded", "flink-cluster", "spark-cluster"]
)
def test_a_job_that_cannot_recover_keeps_the_old_result(engines, count, engine):
    count(write("old.txt", "old"), "out")
    outcome = execute(engines[engine], write("bad.txt", b"new \xff"), "out", "--overwrite")
    assert_that(outcome, fails(1, "bad.txt is not valid utf-8 at byte offset 4"))
    assert_that(stored_rows("out"), equal_to([("old", 1)]))
    assert_that(names(), equal_to(["bad.txt", "old.txt", "out"]))


@pytest.mark.parametrize(("engine", "hidden"), [("flink-cluster", "to"), ("spark-cluster", "from")])
def test_workers_that_cannot_see_the_paths(engines, here, engine, hidden):
    write("from/in.txt", "a")
    worker = shutil.which("wordcount-worker", path=sysconfig.get_path("scripts"))
    inside = f'mount -t tmpfs none {here / hidden} && exec {worker} "$@"'
    blind = write("blind", f'#!/bin/sh\nexec unshare -rm sh -c {shlex.quote(inside)} sh "$@"\n')
    blind.chmod(0o755)
    command = f"--environment_option=process_command={here / blind}"
    outcome = execute(engines[engine], command, "from", "to/out")
    assert_that(outcome, fails(1, "a worker cannot see", str(here / hidden)))
    assert_that(names("to"), equal_to([]))


@pytest.mark.parametrize("engine", SERVERS)
def test_a_cluster_without_the_worker_program(engines, here, engine):
    command = f"--environment_option=process_command={here}/absent"
    assert_that(execute(engines[engine], command, write("in.txt", "a")), fails(1, "absent"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("runner", EMBEDDED)
def test_an_embedded_engine_is_private_and_ends_with_the_command(large, here, runner, number):
    job = spawn(runner, large, large, large, "out")
    command = wait_for(lambda: reader_of(large, psutil.Process(job.pid)))
    family = [command, *command.children(recursive=True)]
    addresses = [address.ip for process in family for address in listening(process)]
    job.send_signal(number)
    outcome = finish(job, timeout=20)
    wait_for(lambda: not any(map(is_running, family)), 10)

    assert_that(addresses, has_length(greater_than(3)))
    hosts = [ipaddress.ip_address(address.removeprefix("::ffff:")) for address in addresses]
    assert_that([host for host in hosts if not host.is_loopback], equal_to([]))
    if number == signal.SIGINT:
        assert_that(outcome, fails(130, "interrupted"))
        assert_that(names(), equal_to([]))


@pytest.mark.parametrize("runner", EMBEDDED)
def test_a_job_server_that_dies(large, here, runner):
    job = spawn(runner, large, large, large, "out")
    wait_for(lambda: reader_of(large, psutil.Process(job.pid))).children()[0].kill()
    assert_that(finish(job, timeout=30), fails(1, "job server died"))
    assert_that(names(), equal_to([]))


@pytest.mark.parametrize("flag", ["--flink_master=", "--spark_master_url=spark://"])
def test_an_unreachable_master(count, flag):
    outcome = count(f"{flag}127.0.0.1:{reserve_port()}", write("in.txt", "a"))
    assert_that(outcome, fails(1, "master answers at"))


@pytest.mark.parametrize(
    ("engine", "master", "place"),
    [("flink-cluster", "jobmanager", "/#/job/running/"), ("spark-cluster", "spark-master", "app-")],
)
def test_a_lost_master(cluster, engines, large, here, engine, master, place):
    job = spawn(engines[engine], large, large, "out")
    server = cluster.process(f"{SERVERS[engine]}-1")
    worker = wait_for(lambda: reader_of(large, server))
    worker.suspend()  # So that the job cannot end first.
    cluster.stop(master)
    outcome = finish(job)
    for number in (1, 2):
        cluster.stop(f"{SERVERS[engine]}-{number}")
    with suppress(psutil.NoSuchProcess):
        worker.kill()
    assert_that(outcome, fails(1, "may still be running"))
    assert_that(outcome.err.splitlines()[-1], contains_string(place))
    assert_that(names(), equal_to([]))


def test_spark_passes_on_the_error_of_one_task_among_several(engines, here, lines):
    write("in.txt", "\n".join(lines * 3).encode().replace(b"the", b"\xff"))
    assert_that(execute(engines["spark-cluster"], "in.txt"), fails(1, "in.txt is not valid utf-8"))


def test_embedded_spark_ends_when_a_worker_is_killed(large, here):
    job = spawn("--runner=SparkRunner", "--environment_type=PROCESS", large, "out")
    server = wait_for(lambda: psutil.Process(job.pid).children())[0]
    wait_for(lambda: reader_of(large, server)).kill()
    assert_that(finish(job, timeout=90), fails(1, "the job failed"))
    assert_that(names(), equal_to([]))
