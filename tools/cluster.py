"""A real HDFS, Flink and Spark, for tests. On loopback: `python -m tools.cluster up|down|fs`."""

import argparse
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners import FlinkRunner
from runners.engines.job_server import reserve_port
from tools import distributions
from tools.hdfs import SHELL, Hdfs
from tools.hosts import Hosts
from tools.servers import Commands

_FLINK = "org.apache.flink.runtime"
_SPARK = "org.apache.spark.deploy"
_SCALA = {distributions.SPARK: "2.12", distributions.SPARK_4: "2.13"}
_USUAL_PORTS = (8020, 9870, 8081, 7077, 8080)


@dataclass(frozen=True)
class Cluster(Hdfs):
    flink_port: int = field(default_factory=reserve_port)
    spark_port: int = field(default_factory=reserve_port)
    spark_web_port: int = field(default_factory=reserve_port)
    flink_has_beam: bool = True
    """Whether Beam's jars are in Flink's library. If not, each job uploads them."""
    flink_release: str = distributions.FLINK
    spark_release: str = distributions.SPARK

    @property
    def flink_master(self) -> str:
        return f"{self.hosts.master.name}:{self.flink_port}"

    @property
    def spark_master(self) -> str:
        return f"spark://{self.hosts.master.name}:{self.spark_port}"

    def revive(self) -> None:
        super().revive()
        self._await(f"http://{self.flink_master}/overview", lambda reply: reply["taskmanagers"])
        spark_page = f"http://{self.hosts.master.name}:{self.spark_web_port}/json/"
        self._await(spark_page, lambda reply: reply["aliveworkers"])

    def flink(self, main_class: str, *arguments: str) -> list[str]:
        jars = sorted((distributions.flink(self.flink_release) / "lib").glob("*.jar"))
        beam = distributions.job_server("flink", self.flink_release)
        if self.flink_has_beam:
            jars += [jar for jar in beam if jar.name.startswith(FlinkRunner.task_jars)]
        command = self._java(jars, main_class, *arguments)
        return ["env", f"FLINK_CONF_DIR={self.home / 'flink'}", *command]

    def _spark(self, address: str, main_class: str, *arguments: str) -> list[str]:
        home = distributions.spark(self.spark_release)
        distributions.job_server("spark", self.spark_release)
        variables = [f"SPARK_HOME={home}", f"SPARK_SCALA_VERSION={_SCALA[self.spark_release]}"]
        variables += [f"SPARK_LOCAL_IP={address}", f"JAVA_HOME={self.home / 'java'}"]
        jars = sorted((home / "jars").glob("*.jar"))
        return ["env", *variables, *self._java(jars, main_class, *arguments)]

    def _set_up(self) -> None:
        self._configure_flink()
        self._configure_spark()
        super()._set_up()

    def _commands(self) -> Commands:
        commands, master = super()._commands(), self.hosts.master
        flink_conf = ("--configDir", str(self.home / "flink"))
        session = f"{_FLINK}.entrypoint.StandaloneSessionClusterEntrypoint"
        commands["jobmanager"] = master, self.flink(session, *flink_conf)
        flags = f"--host {master.name} --port {self.spark_port} --webui-port {self.spark_web_port}"
        spark_master = self._spark(master.address, f"{_SPARK}.master.Master", *flags.split())
        commands["spark-master"] = master, spark_master
        for number, host in enumerate(self.hosts.workers, 1):
            task_manager = f"{_FLINK}.taskexecutor.TaskManagerRunner"
            own = [*flink_conf, f"-Dtaskmanager.host={host.name}"]
            commands[f"taskmanager-{number}"] = host, self.flink(task_manager, *own)
            own = f"--host {host.name} --cores 1 --memory 4g --webui-port 0".split()
            own += ["--work-dir", str(self.home / f"spark-work-{number}"), self.spark_master]
            spark_worker = self._spark(host.address, f"{_SPARK}.worker.Worker", *own)
            commands[f"spark-worker-{number}"] = host, spark_worker
        return commands

    def _configure_flink(self) -> None:
        # Flink's start scripts would work these sizes out, but its PyPI package has none.
        memory = {"task.heap.size": "768m", "task.off-heap.size": "256m", "managed.size": "256m"}
        memory |= {"framework.heap.size": "128m", "framework.off-heap.size": "128m"}
        memory |= {"network.min": "256m", "network.max": "256m", "jvm-metaspace.size": "512m"}
        memory |= {"jvm-overhead.min": "256m", "jvm-overhead.max": "256m"}
        addresses = ("jobmanager.rpc.address", "rest.address")
        settings: dict[str, Any] = dict.fromkeys(addresses, self.hosts.master.name)
        settings |= {f"taskmanager.memory.{key}": size for key, size in memory.items()}
        settings |= {"rest.port": self.flink_port, "jobmanager.rpc.port": reserve_port()}
        settings |= {"taskmanager.cpu.cores": 1, "taskmanager.numberOfTaskSlots": 1}
        write_flink_settings(self.home / "flink", settings)

    def _configure_spark(self) -> None:
        """Workers start executors with `$JAVA_HOME/bin/java`."""
        java = self.home / "java" / "bin" / "java"
        java.parent.mkdir(parents=True)
        java.write_text(f'#!/bin/sh\nexec {shlex.join(self.java)} "$@"\n')
        java.chmod(0o755)


def write_flink_settings(directory: Path, settings: dict[str, Any]) -> None:
    directory.mkdir()
    lines = (f"{key}: {value}\n" for key, value in settings.items())
    (directory / "config.yaml").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("up", "down", "fs"), help="fs is `hadoop fs`")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    flags = parser.parse_args()
    cluster = Cluster(Path(__file__).parents[1] / "build" / "cluster", Hosts(), *_USUAL_PORTS)
    if flags.action == "down":
        cluster.down()
    elif flags.action == "fs":
        sys.exit(subprocess.call(cluster.hadoop(SHELL, *flags.arguments)))
    else:
        cluster.up()
        print(_first_steps(cluster))


def _first_steps(cluster: Cluster) -> str:
    programs = os.path.relpath(Path(sys.executable).parent)
    hdfs = f"hdfs://{cluster.namenode}"
    count = f"{programs}/wordcount {hdfs}/sample.txt"
    return (
        "# HDFS, Flink and Spark are up. Put a file into HDFS, and count it on each engine:\n"
        f"{programs}/python -m tools.cluster fs -put -f pipelines/sample.txt /\n"
        f"{count} {hdfs}/by-flink --overwrite --flink_master={cluster.flink_master}\n"
        f"{count} {hdfs}/by-spark --overwrite --spark_master_url={cluster.spark_master}\n"
        f"{programs}/wordcount-merge {hdfs}/by-spark --top 5\n"
        f"# HDFS is also webhdfs://{cluster.webhdfs}/, "
        f"and its HADOOP_CONF_DIR is {cluster.hadoop_conf}"
    )


if __name__ == "__main__":
    main()
