"""HDFS as a pair of NameNodes, and under Kerberos."""

import os
import shutil
import subprocess

import pytest
from hamcrest import assert_that, contains_string, equal_to, not_

from tests.commands import execute, fails, finish, parts, spawn, succeeds, wait_for
from tools.hosts import Hosts
from tools.sites import SERVICE, Kerberized, Pair
from tools.yarn import Yarn


@pytest.fixture(scope="class")
def pair(tmp_path_factory):
    with Pair(tmp_path_factory.mktemp("pair") / "home", Hosts()).running() as pair:
        yield pair


@pytest.fixture(scope="class")
def kerberized(tmp_path_factory, hosts):
    assert shutil.which("krb5kdc"), "on Debian: apt install krb5-kdc krb5-admin-server krb5-user"
    with Kerberized(tmp_path_factory.mktemp("realm") / "home", hosts).running() as site:
        yield site


def as_client(site, **more):
    return os.environ | site.environment | {"HADOOP_CONF_DIR": str(site.hadoop_conf)} | more


class TestAPair:
    @pytest.mark.parametrize("way", ["swebhdfs", "httpfs"])
    def test_other_ways_in(self, pair, corpus, here, count, way):
        pair.shell("-put", corpus / "in", f"/{way}")
        host = (
            f"swebhdfs://{SERVICE}"
            if way == "swebhdfs"
            else f"webhdfs://127.0.0.1:{pair.httpfs_port}"
        )
        trusting = as_client(pair, REQUESTS_CA_BUNDLE=str(pair.home / "certificate.pem"))
        paths = [f"{host}/{way}", f"{host}/{way}-out", f"--report={host}/{way}.html"]
        assert_that(execute(*paths, "--num_shards=2", env=trusting), succeeds())
        assert_that(execute(*paths, "--overwrite", env=trusting), succeeds())
        pair.shell("-get", f"/{way}-out", here / "there")
        count(corpus / "in", "out")
        assert_that(parts("there"), equal_to(parts("out")))
        assert_that(pair.shell("-ls", "/"), not_(contains_string(".wordcount-")))

    def test_a_certificate_is_checked(self, pair):
        outcome = execute(f"swebhdfs://{SERVICE}/ready", env=as_client(pair))
        assert_that(outcome, fails(1, "not trusted", "REQUESTS_CA_BUNDLE"))

    def test_a_job_outlives_the_active_namenode(self, pair, corpus, here, count):
        """The jobs wait for their standard input, so both are in mid-run when it dies."""
        pair.shell("-put", corpus / "in", "/in")
        jobs = {
            scheme: spawn(
                *("-", f"{scheme}://{SERVICE}/in", f"{scheme}://{SERVICE}/{scheme}/out"),
                env=as_client(pair),
                stdin=subprocess.PIPE,
            )
            for scheme in ("hdfs", "webhdfs")
        }
        wait_for(lambda: pair.shell("-ls", "-R", "/").count("/spool\n") == len(jobs))
        pair.stop("one")
        for job in jobs.values():
            job.stdin.close()
            job.stdin = None
        with pytest.raises(subprocess.TimeoutExpired):  # No NameNode is active for a while.
            jobs["hdfs"].wait(25)
        pair.activate("two")
        count(corpus / "in", "out")
        for scheme, job in jobs.items():
            assert_that(finish(job), succeeds())
            pair.shell("-get", f"/{scheme}/out", here / scheme)
            assert_that(parts(scheme), equal_to(parts("out")))

    @pytest.mark.parametrize("scheme", ["hdfs", "webhdfs"])
    def test_the_sites_limit_on_failover_holds(self, pair, scheme):
        pair.stop("one")
        pair.stop("two")
        limit = "-Ddfs.client.failover.max.attempts=2"
        job = spawn(limit, "--tokenizer=hadoop", f"{scheme}://{SERVICE}/in", env=as_client(pair))
        assert_that(finish(job, timeout=60), fails(1, "does not answer"))


class TestKerberos:
    @pytest.fixture
    def paths(self, kerberized, corpus, here):
        kerberized.shell("-put", corpus / "in", root := f"/{here.name}")
        return [f"hdfs://{kerberized.namenode}{root}", f"hdfs://{root}-out", "--num_shards=2"]

    @pytest.fixture
    def own_ticket(self, kerberized):
        """The flag that tells a cluster's workers where their machine keeps a ticket."""
        names = ("KRB5CCNAME", "KRB5_CONFIG")
        variables = ",".join(f"{name}={kerberized.environment[name]}" for name in names)
        return f"--environment_option=process_variables={variables}"

    @pytest.mark.parametrize("runner", ["DirectRunner", "FlinkRunner", "SparkRunner"])
    def test_on_one_machine(self, kerberized, paths, assert_as_direct, runner):
        assert_that(execute(f"--runner={runner}", *paths, env=as_client(kerberized)), succeeds())
        assert_as_direct(kerberized, paths[1])

    @pytest.mark.parametrize("engine", ["flink-cluster", "spark-cluster"])
    def test_on_a_cluster(self, kerberized, engines, paths, own_ticket, assert_as_direct, engine):
        outcome = execute(engines[engine], own_ticket, *paths, env=as_client(kerberized))
        assert_that(outcome, succeeds())
        assert_as_direct(kerberized, paths[1])

    def test_a_worker_without_a_ticket(self, kerberized, engines, paths):
        realm = f"KRB5_CONFIG={kerberized.environment['KRB5_CONFIG']}"
        flags = [engines["flink-cluster"], f"--environment_option=process_variables={realm}"]
        assert_that(execute(*flags, *paths, env=as_client(kerberized)), fails(1, "kinit"))

    @pytest.mark.parametrize("engine", ["spark", "flink"])
    def test_on_yarn(self, kerberized, several_hosts, paths, here, assert_as_direct, engine):
        """Containers have no ticket, but the tokens that YARN gives them."""
        with Yarn(here / "yarn", several_hosts, kerberized).running() as yarn:
            master = "--spark_master_url=yarn"
            if engine == "flink":
                master = f"--flink_master={yarn.start_flink_session()}"
            assert_that(execute(master, *paths, env=os.environ | yarn.environment), succeeds())
        assert_as_direct(kerberized, paths[1])

    def test_without_a_ticket(self, kerberized, here):
        outcome = execute("hdfs:///ready", env=as_client(kerberized, KRB5CCNAME=f"{here}/none"))
        assert_that(outcome, fails(1, "no valid ticket", "kinit"))

    def test_without_the_sites_configuration(self, kerberized, here):
        path = f"hdfs://{kerberized.namenode}/ready"
        environment = as_client(kerberized, HADOOP_CONF_DIR=str(here))
        longest_pauses = ["-Ddfs.client.failover.sleep.base.millis=15000", "--tokenizer=hadoop"]
        for flags in ([], longest_pauses):
            assert_that(execute(path, *flags, env=environment), fails(1, "kinit"))
