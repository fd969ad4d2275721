"""Beam's external worker pool, with a process for each worker that an engine asks for."""

import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # It would explain a port that is taken at length.

import grpc
from apache_beam.portability.api import beam_fn_api_pb2, beam_fn_api_pb2_grpc

from runners.client_variables import NAMES


def serve(address: str, command: list[str]) -> None:
    """Serves until a signal asks it to end. `command` starts a worker."""
    if not re.fullmatch(r".+:\d{1,5}", address):
        raise OSError(f"a pool's address is HOST:PORT, not {address}")
    pool, is_ended = _Pool(command), threading.Event()
    server = grpc.server(ThreadPoolExecutor(), options=[("grpc.so_reuseport", 0)])
    beam_fn_api_pb2_grpc.add_BeamFnExternalWorkerPoolServicer_to_server(pool, server)
    try:
        port = server.add_insecure_port(address)
    except RuntimeError:
        raise OSError(f"cannot listen on {address}: it is taken, or not this machine's") from None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: is_ended.set())
    server.start()
    print(f"Serving workers at {address.rpartition(':')[0]}:{port}", file=sys.stderr)
    while not is_ended.wait(1):
        pool.forget_ended()
    server.stop(1).wait()
    pool.stop_all()


class _Pool(beam_fn_api_pb2_grpc.BeamFnExternalWorkerPoolServicer):
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._workers: set[subprocess.Popen] = set()

    def StartWorker(self, request: Any, _context: Any) -> Any:
        flags = [
            f"--id={request.worker_id}",
            f"--provision_endpoint={request.provision_endpoint.url}",
        ]
        sent = {name: value for name, value in request.params.items() if name in NAMES}
        try:
            worker = subprocess.Popen([*self._command, *flags], env=os.environ | sent)
        except OSError as error:
            return beam_fn_api_pb2.StartWorkerResponse(error=str(error))
        self._workers.add(worker)
        return beam_fn_api_pb2.StartWorkerResponse()

    def StopWorker(self, _request: Any, _context: Any) -> Any:
        """A worker ends when its engine hangs up. Its id may be that of another job's too."""
        return beam_fn_api_pb2.StopWorkerResponse()

    def forget_ended(self) -> None:
        for worker in self._workers.copy():
            if worker.poll() is not None:
                self._workers.remove(worker)

    def stop_all(self) -> None:
        for worker in self._workers.copy():
            worker.kill()
            worker.wait()
