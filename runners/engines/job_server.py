"""Beam's job server, as a child process that listens on loopback and ends with us."""

import hashlib
import ipaddress
import logging
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from runners import machine
from runners.engines.java import Java
from runners.errors import RunnerError

_START_SECONDS = 90
_ARCHIVE_SECONDS = 90


def reserve_port() -> int:
    """Returns a port in the state TIME_WAIT, which a server can bind with SO_REUSEADDR.

    For a minute the kernel assigns it to no other socket, such as that of the artifact service.
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        with socket.create_connection(address):
            connection, _ = server.accept()
            connection.close()  # The side that closes first enters TIME_WAIT.
    return address[1]


class JobServer:
    def __init__(
        self,
        java: Java,
        jars: list[Path],
        jvm_options: list[str],
        arguments: list[str],
        environment: dict[str, str],
        archive_name: str | None,
    ) -> None:
        """Starts the server. `arguments` begin with the main class."""
        self.port = reserve_port()
        self._directory = Path(tempfile.mkdtemp(prefix="wordcount-engine-"))
        self._log = (self._directory / "log").open("a+", errors="replace")
        self._log_read = 0
        classpath = os.pathsep.join(map(str, jars))
        identity = [java.library, classpath, *(p.stat().st_mtime for p in (java.library, *jars))]
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        # Loading classes is most of a JVM's start, and an archive of them halves it.
        self._archive = machine.cache_directory() / "classes" / f"{archive_name}-{digest}.jsa"
        # The JVM makes none with a directory on its classpath.
        is_wanted = archive_name and all(map(Path.is_file, jars)) and not self._archive.exists()
        self._new_archive = self._directory / "classes.jsa" if is_wanted else None
        self._process = subprocess.Popen(
            [
                *java.command,
                "--attached",
                f"-XX:ArchiveClassesAtExit={self._new_archive}"
                if self._new_archive
                else f"-XX:SharedArchiveFile={self._archive}",
                f"-Djava.io.tmpdir={self._directory}",
                *jvm_options,
                *("-cp", classpath),
                *arguments,
                *("--job-host", "127.0.0.1", "--job-port", str(self.port)),
                *("--artifact-port", "0", "--expansion-port", "-1"),
                *("--artifacts-dir", str(self._directory / "artifacts")),
            ],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            cwd=self._directory,
            env=environment | os.environ,
            start_new_session=True,  # Ctrl-C is ours to handle.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        try:
            if kind is None and self._new_archive:
                self._save_archive(self._new_archive)
        finally:
            self._process.kill()
            self._process.wait()
            self._log.close()
            if kind not in (None, KeyboardInterrupt):
                with suppress(OSError):
                    self.failure_log().parent.mkdir(parents=True, exist_ok=True)
                    self.failure_log().touch(mode=0o600)
                    shutil.copyfile(self._log.name, self.failure_log())
            shutil.rmtree(self._directory, ignore_errors=True)

    @staticmethod
    def failure_log() -> Path:
        return machine.cache_directory() / "last-failure.log"

    def wait_until_listening(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            self.check_alive()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self.check_private()
            if time.monotonic() > deadline:
                raise RunnerError(
                    f"the job server did not start in {_START_SECONDS} s; see {self.failure_log()}"
                )
            time.sleep(0.02)

    def check_alive(self) -> None:
        if (status := self._process.poll()) is not None:
            causes = re.findall(
                r"(?m)^.*(?:Error|Exception|Unrecognized).*", self.new_log()[-4000:]
            )
            raise RunnerError(
                f"the job server died with status {status}"
                + (f" ({causes[0].strip()[:200]})" if causes else "")
                + f"; see {self.failure_log()}"
            )

    def check_private(self) -> None:
        """The launcher leans on a JDK internal, so trust only what the system shows."""
        with suppress(psutil.NoSuchProcess):
            for connection in psutil.Process(self._process.pid).net_connections("tcp"):
                host, port = connection.laddr
                if connection.status == "LISTEN" and not ipaddress.ip_address(host).is_loopback:
                    raise RunnerError(
                        f"stopped the job server, as it opened {host}:{port} to other machines"
                    )

    def new_log(self) -> str:
        """The whole lines logged since the last call."""
        size = os.fstat(self._log.fileno()).st_size
        fresh = os.pread(self._log.fileno(), size - self._log_read, self._log_read)
        fresh = fresh[: fresh.rfind(b"\n") + 1]
        self._log_read += len(fresh)
        return fresh.decode(errors="replace")

    def _save_archive(self, new_archive: Path) -> None:
        logging.getLogger("runners").info(
            "Saving the engine's classes, once, so that it starts faster"
        )
        with suppress(OSError, subprocess.TimeoutExpired):  # The job is done, with or without it.
            self._archive.parent.mkdir(parents=True, exist_ok=True)
            self._process.communicate(b"exit\n", timeout=_ARCHIVE_SECONDS)
            if self._process.returncode == 0:
                arriving = self._archive.with_suffix(f".{uuid.uuid4().hex}")
                Path(shutil.move(new_archive, arriving)).replace(self._archive)
