"""A real HDFS with two DataNodes, for tests."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runners.engines.job_server import reserve_port
from tools import distributions
from tools.servers import Commands, Servers

SERVER = "org.apache.hadoop.hdfs.server"
SHELL = "org.apache.hadoop.fs.FsShell"


@dataclass(frozen=True)
class Hdfs(Servers):
    rpc_port: int = field(default_factory=reserve_port)
    web_port: int = field(default_factory=reserve_port)

    @property
    def hadoop_conf(self) -> Path:
        return self.home / "hadoop"

    @property
    def namenode(self) -> str:
        return f"{self.hosts.master.name}:{self.rpc_port}"

    @property
    def webhdfs(self) -> str:
        return f"{self.hosts.master.name}:{self.web_port}"

    def revive(self) -> None:
        """Starts each server that is not running, and waits until all have found each other."""
        self._start_missing()
        state = f"http://{self.webhdfs}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
        self._await(state, lambda reply: reply["beans"][0]["NumLiveDataNodes"])

    def hadoop(self, main_class: str, *arguments: str) -> list[str]:
        return self._java([self.hadoop_conf, *distributions.hdfs()], main_class, *arguments)

    def shell(self, *arguments: object) -> str:
        """Runs `hadoop fs`, and returns what it prints."""
        return self._run(self.hadoop(SHELL, *map(str, arguments)))

    def _set_up(self) -> None:
        self._format({}, {"dfs.namenode.http-address": self.webhdfs})
        self.revive()

    def _commands(self) -> Commands:
        commands = {"namenode": (self.hosts.master, self.hadoop(f"{SERVER}.namenode.NameNode"))}
        for number, host in enumerate(self.hosts.workers, 1):
            own = [f"-Ddfs.datanode.data.dir={self.home}/data-{number}"]
            own.append(f"-Ddfs.datanode.hostname={host.name}")
            commands[f"datanode-{number}"] = host, self.hadoop(f"{SERVER}.datanode.DataNode", *own)
        return commands

    def _format(self, core: dict[str, Any], own: dict[str, Any]) -> None:
        self._write_settings({"fs.defaultFS": f"hdfs://{self.namenode}"} | core, own)
        command = self.hadoop(f"{SERVER}.namenode.NameNode", "-format")
        self._run(self.hosts.master.command(command, self.home))

    def _write_settings(self, core: dict[str, Any], own: dict[str, Any]) -> None:
        for application in ("hdfs", "datanode", "static"):
            (self.hadoop_conf / "webapps" / application).mkdir(parents=True)
        interface = "0.0.0.0" if self.hosts.are_separate else "127.0.0.1"
        kinds = ("", "ipc.", "http.", "https.")
        usual: dict[str, Any] = {f"dfs.datanode.{kind}address": f"{interface}:0" for kind in kinds}
        usual["dfs.namenode.name.dir"] = self.home / "names"
        usual["dfs.namenode.safemode.extension"] = 0
        usual["dfs.replication"] = len(self.hosts.workers)
        write_hadoop_xml(self.hadoop_conf / "core-site.xml", core)
        write_hadoop_xml(self.hadoop_conf / "hdfs-site.xml", usual | own)


def write_hadoop_xml(path: Path, settings: dict[str, Any]) -> None:
    rows = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    path.write_text("\n".join(["<configuration>", *rows, "</configuration>\n"]))
