import os
import signal
import subprocess

import pytest
from hamcrest import assert_that, equal_to

from runners.engines.job_server import reserve_port
from tests.commands import MERGE, execute, fails, succeeds, write
from tests.commits import RenamingTests
from tools.hdfs import write_hadoop_xml
from transforms.results.commit import renaming
from transforms.storage import Location


@pytest.fixture(params=["hdfs", "webhdfs"])
def root(request, cluster, hdfs, here):
    """A directory that Hadoop's own client has filled, by either protocol."""
    write("data/in/a [1].txt", "a b")
    write("data/in/deep/b?#%41.txt", "b " * 1_000_000)
    write("data/in/_hidden", "hidden")
    cluster.shell("-put", here / "data", hdfs)
    web = f"webhdfs://{cluster.webhdfs}/{hdfs.rpartition('/')[2]}"
    return hdfs if request.param == "hdfs" else web


def test_hadoops_client_reads_what_we_write(cluster, hdfs, root, count):
    assert_that(count(f"{root}/in/deep", f"{root}/out"), succeeds())
    assert_that(count(f"{root}/in", f"{root}/out"), fails(1, "already exists"))
    assert_that(count(f"{root}/in/{{a*,*/b*}}", f"{root}/out", "--overwrite"), succeeds())
    assert_that(cluster.shell("-cat", f"{hdfs}/out/part-*"), equal_to("a\t1\nb\t1000001\n"))
    listed = cluster.shell("-ls", "-C", hdfs, f"{hdfs}/out").replace(hdfs, "").split()
    expected = ["/in", "/out", "/out/_SUCCESS", "/out/_summary.json", "/out/part-r-00000"]
    assert_that(listed, equal_to(expected))


def test_parquet_is_written_and_read(root, count, add_up):
    count(f"{root}/in", f"{root}/out", "--output_format=parquet")
    assert_that(add_up(f"{root}/out").rows, equal_to([("b", 1_000_001), ("a", 1)]))


def test_a_name_service_from_hadoops_configuration(cluster, hdfs, here):
    cluster.shell("-put", write(here / "in.txt", "a"), hdfs)
    write_hadoop_xml(here / "core-site.xml", {"fs.defaultFS": "hdfs://Prod"})
    service = {"dfs.nameservices": "Prod", "dfs.ha.namenodes.Prod": "dead,live"}
    service["dfs.namenode.rpc-address.Prod.dead"] = f"127.0.0.1:{reserve_port()}"
    service["dfs.namenode.rpc-address.Prod.live"] = cluster.namenode
    write_hadoop_xml(here / "hdfs-site.xml", service)
    name, environment = hdfs.rpartition("/")[2], os.environ | {"HADOOP_CONF_DIR": str(here)}
    outcome = execute(f"--input=hdfs:///{name},hdfs://Prod/{name}", env=environment)
    assert_that(outcome.rows, equal_to([("a", 2)]))


def test_hadoops_generic_options(cluster, hdfs, here):
    cluster.shell("-put", write(here / "in.txt", "a"), hdfs)
    address, _, name = hdfs.rpartition("/")
    ignored = ["-libjars", "a.jar", "-files", "a", "-archives", "a.zip"]
    outcome = execute("-fs", address, *ignored, f"/{name}", f"/{name}-out")
    assert_that(outcome, succeeds())
    assert_that(outcome.err.count("has no effect here"), equal_to(3))

    mounts = {"fs.defaultFS": "viewfs://all", "fs.viewfs.mounttable.all.link./data": "hdfs://Solo/"}
    service = {"dfs.namenode.rpc-address.Solo": "${host}:" + str(cluster.rpc_port)}
    write_hadoop_xml(here / "site.xml", mounts | service | {"host": cluster.hosts.master.name})
    outcome = execute("-conf", "site.xml", f"/data/{name}-out", command=MERGE)
    assert_that(outcome.rows, equal_to([("a", 1)]))


def test_a_missing_path(root, count):
    assert_that(count(f"{root}/gone"), fails(1, "/gone", "no such file"))


def test_permission_denied(cluster, hdfs, root):
    guest = os.environ | {"HADOOP_USER_NAME": "guest"}
    assert_that(execute(f"{root}/in", f"{root}/out", env=guest), fails(1, "denied", "guest"))
    cluster.shell("-chmod", "600", f"{hdfs}/in/a*")
    assert_that(execute(f"{root}/in", env=guest), fails(1, "a [1].txt", "denied", "guest"))


def test_safe_mode(cluster, root, count):
    safe_mode = cluster.hadoop("org.apache.hadoop.hdfs.tools.DFSAdmin", "-safemode")
    subprocess.run([*safe_mode, "enter"], check=True)
    try:
        assert_that(count(f"{root}/in", f"{root}/out"), fails(1, "safe mode"))
    finally:
        subprocess.run([*safe_mode, "leave"], check=True)


@pytest.mark.parametrize("scheme", ["hdfs", "webhdfs"])
def test_a_dead_namenode(count, scheme):
    assert_that(count(f"{scheme}://127.0.0.1:{reserve_port()}/in"), fails(1, "does not answer"))


def test_a_silent_namenode(cluster, hdfs, here):
    cluster.process("namenode").send_signal(signal.SIGSTOP)
    try:
        assert_that(execute(hdfs), fails(1, "NameNode does not answer"))
    finally:
        cluster.process("namenode").send_signal(signal.SIGCONT)


@pytest.mark.smoke
def test_overwriting_keeps_a_result_private(cluster, hdfs, root, count):
    count(f"{root}/in", f"{root}/out")
    cluster.shell("-chmod", "-R", "go-rwx", f"{hdfs}/out")
    assert_that(count(f"{root}/in", f"{root}/out", "--overwrite"), succeeds())
    modes = cluster.shell("-stat", "%a", f"{hdfs}/out", f"{hdfs}/out/part-r-00000")
    assert_that(modes.split(), equal_to(["700", "600"]))


def test_results_obey_the_sites_umask(cluster, hdfs, root, here):
    write_hadoop_xml(here / "core-site.xml", {"fs.permissions.umask-mode": "027"})
    outcome = execute(f"{root}/in", f"{root}/new/out", env=os.environ | {"HADOOP_CONF_DIR": "."})
    assert_that(outcome, succeeds())
    modes = cluster.shell("-stat", "%a", f"{hdfs}/new", f"{hdfs}/new/out", f"{hdfs}/new/out/*")
    assert_that(modes.split(), equal_to(["750", "750", "640", "640", "640"]))


def test_a_file_is_sent_again_if_its_acknowledgement_is_lost(cluster, hdfs, monkeypatch):
    """As when a DataNode dies just then, which `test_a_killed_datanode` hits only by chance."""

    def fail_once(_writer):
        monkeypatch.undo()
        raise RuntimeError('DataTransferError("Datanode connection closed while waiting for ack")')

    monkeypatch.setattr("hdfs_native.FileWriter.close", fail_once)
    with Location.of(hdfs).create() as file:
        file.write(b"whole")
    assert_that(cluster.shell("-cat", hdfs), equal_to("whole"))


def test_two_attempts_at_one_commit(hdfs):
    steps = RenamingTests()
    steps.changes_only = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(renaming, "PATIENCE_SECONDS", 0)
        steps.test_two_attempts_at_once(Location.of(hdfs))


class TestTheCommit(RenamingTests):
    changes_only = True

    @pytest.fixture(params=["hdfs", "webhdfs"])
    def root(self, request, cluster, hdfs):
        web = f"webhdfs://{cluster.webhdfs}/{hdfs.rpartition('/')[2]}"
        return Location.of(hdfs if request.param == "hdfs" else web)
