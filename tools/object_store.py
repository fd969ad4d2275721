"""A real S3 server, for tests: SeaweedFS."""

import json
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from runners.engines.job_server import reserve_port
from tools import distributions

BUCKET, PUBLIC_BUCKET = "words", "public"
_START_SECONDS = 90


class ObjectStore:
    def __init__(self, address: str) -> None:
        self.address, self.port = address, reserve_port()
        self.key, self.secret = f"KEY{secrets.token_hex(8)}", secrets.token_hex(20)
        self.server = f"{address}:{self.port}"
        self.endpoint = f"http://{self.server}"
        config = Config(retries={"total_max_attempts": 1}, signature_version="s3v4")
        self.client: Any = boto3.Session(self.key, self.secret, region_name="us-east-1").client(
            "s3", endpoint_url=self.endpoint, config=config
        )

    @contextmanager
    def running(self, home: Path) -> Iterator[None]:
        credentials = [{"accessKey": self.key, "secretKey": self.secret}]
        user = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
        public_actions = [f"Read:{PUBLIC_BUCKET}", f"List:{PUBLIC_BUCKET}"]
        anonymous = {"name": "anonymous", "actions": public_actions}
        (home / "users.json").write_text(json.dumps({"identities": [user, anonymous]}))
        with (home / "log").open("w") as log:
            server = subprocess.Popen(self._command(home), cwd=home, stdout=log, stderr=log)
        try:
            self._await(home)
            yield
        finally:
            server.kill()
            server.wait()

    def _command(self, home: Path) -> list[str]:
        ports = {f"{part}.port": reserve_port() for part in ("master", "volume", "filer")}
        ports["s3.port"] = self.port
        ports |= {f"{name}.grpc": reserve_port() for name in ports}
        settings = {
            "dir": home,
            "ip": self.address,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 100,
            "filer.localSocket": "filer.socket",
            "s3.localSocket": "s3.socket",
            "s3.config": home / "users.json",
            "s3.port.iceberg": 0,
        }
        flags = (f"-{name}={value}" for name, value in (settings | ports).items())
        return [str(distributions.seaweedfs()), "server", "-s3", *flags]

    def _await(self, home: Path) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            with suppress(BotoCoreError, ClientError):
                self.client.create_bucket(Bucket=BUCKET)
            with suppress(BotoCoreError, ClientError):
                self.client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")
                return
            time.sleep(0.3)
        raise SystemExit(f"SeaweedFS did not start: see {home / 'log'}")
