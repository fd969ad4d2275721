"""HDFS by its own protocol: the hdfs-native client, with streamed reads and bounded waits."""

import ctypes
import os
import queue
import re
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import hdfs_native
from hdfs_native import WriteOptions
from hdfs_native.fsspec import HdfsFileSystem

from transforms.model.errors import WordCountError
from transforms.storage.hadoop import (
    ATTEMPTS,
    TIMEOUT_SECONDS,
    HadoopClient,
    Usage,
    format_action,
    parse_action,
)
from transforms.storage.hadoop_site import Site
from transforms.storage.location import CHUNK_BYTES
from transforms.storage.permissions import Access, AclEntry

_BLOCK_BYTES = 128 << 20
_PORT = 8020
# With no other NameNode to turn to, the client would still spend three minutes on a dead one.
# Its pauses must add up to less than `TIMEOUT_SECONDS`, or a timeout hides the actual error.
_WITHOUT_FAILOVER = {
    "dfs.client.failover.max.attempts": "4",
    "dfs.client.failover.sleep.max.millis": "4000",
}


def connect(root: str) -> Any:
    site, name = Site.load(), urlsplit(root).netloc  # A name service keeps its case.
    namenodes = site.namenodes(name, "rpc", _PORT)
    if len(namenodes) > 1:
        members = ",".join(key.rpartition(f".{name}.")[2] for key in namenodes)
        settings = site | namenodes | {f"dfs.ha.namenodes.{name}": members}
    else:
        (address,), settings = namenodes.values(), site | _WITHOUT_FAILOVER
        name = _as_in_tokens(address, site)
    try:
        client = _Native(
            name, None, **{key: value for key, value in settings.items() if "." in key}
        )
    except (OSError, RuntimeError, ValueError) as error:
        raise WordCountError(f"cannot use {root}/: {error}") from error
    client.site = site
    client.patience += sum(site.failover_pauses()) if len(namenodes) > 1 else 0
    return client


def _as_in_tokens(address: str, site: Site) -> str:
    """A YARN container's token names its NameNode by IP address, and the client compares text."""
    by_number = site.get("hadoop.security.token.service.use_ip", "true").lower() == "true"
    host, _, port = address.rpartition(":")
    if by_number and "HADOOP_TOKEN_FILE_LOCATION" in os.environ:
        with suppress(OSError):  # The client reports a name that is unknown.
            host = socket.gethostbyname(host)
    return f"{host}:{port}"


class _Native(HadoopClient, HdfsFileSystem):
    cachable = False
    patience: float = TIMEOUT_SECONDS

    def info(self, path: str, **_: Any) -> dict:
        """Every job starts here, so here it gives up on a NameNode that has fallen silent."""
        outcomes: queue.SimpleQueue = queue.SimpleQueue()

        def ask() -> None:
            try:
                outcomes.put(HdfsFileSystem.info(self, path))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            outcome = outcomes.get(timeout=self.patience)
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _send(self, path: str, file: Any, size: int, mode: int, attempt: int) -> bool:
        options = WriteOptions(overwrite=True, permission=mode, create_parent=False)
        is_last_resort = attempt >= ATTEMPTS // 5
        if is_last_resort:  # One block on one node, which the NameNode is then asked to copy.
            replication = self.client.get_file_info(path).replication or 1
            options.replication, options.block_size = 1, (size // _BLOCK_BYTES + 1) * _BLOCK_BYTES
        writer = self.client.create(path, options)
        try:
            while chunk := file.read(CHUNK_BYTES):
                writer.write(chunk)
            writer.close()
        except (OSError, RuntimeError) as error:
            # Its finalizer would close it, and wait minutes for the lost block.
            vars(writer)["close"] = lambda: None
            if isinstance(error, OSError) or str(error).startswith("DataTransferError"):
                return False
            raise
        finally:
            if is_last_resort:
                self.client.set_replication(path, replication)
        return True

    def makedirs(self, path: str, exist_ok: bool = False) -> None:
        self.mkdir(path, permission=self.directory_mode)

    def rename_atomically(self, source: str, target: str, replace: bool) -> None:
        self.mv(source, target, overwrite=replace)

    def get_access(self, path: str) -> Access:
        info = self.info(path)
        return Access(info["permission"], info["group"], self._get_acl(self._strip_protocol(path)))

    def set_group(self, path: str, group: str) -> None:
        self.client.set_owner(self._strip_protocol(path), group=group)

    def stream(self, path: str, start: int, stop: int | None) -> Iterator[bytes]:
        path = self._strip_protocol(path)
        file = self.client.read(path)
        if stop is None or stop >= len(file):
            status: Any = self.client.get_file_info(path)
            stop = len(file)
            if stop % status.blocksize == 0:  # The client omits a block that is being written.
                self._require_closed(path, stop, status.replication, status.blocksize)
        if start < stop:
            yield from file.read_range_stream(start, stop - start)

    def _get_acl(self, path: str) -> tuple[AclEntry, ...]:
        try:
            entries = self.client.get_acl_status(path).entries
        except RuntimeError as error:
            if "dfs.namenode.acls.enabled" not in str(error):
                raise
            return ()
        return tuple(
            AclEntry(e.scope == "default", e.type, e.name or "", parse_action(e.permissions))
            for e in entries
        )

    def _set_acl(self, path: str, entries: list[AclEntry]) -> None:
        self.client.set_acl(path, list(map(_convert_acl_entry, entries)))

    def _remove_acl(self, path: str) -> None:
        self.client.remove_acl(path)

    def _set_permission(self, path: str, mode: int) -> None:
        self.client.set_permission(path, mode)

    def _get_usage(self, path: str) -> Usage:
        summary = self.client.get_content_summary(path)
        name_quota, space_quota = (
            ctypes.c_int64(quota).value for quota in (summary.quota, summary.space_quota)
        )
        name_count = summary.file_count + summary.directory_count
        return Usage(name_count, name_quota, summary.space_consumed, space_quota)

    def _is_zone_root(self, path: str, outside_file: str) -> bool:
        """The client cannot query zones, so try a rename to a missing directory, which must fail.

        The NameNode compares the two zones before it looks for the directory.
        """
        if not self.client.get_file_info(path).isdir:
            return False
        try:
            self.client.rename(outside_file, f"{path}/{uuid.uuid4().hex}/probe")
        except FileNotFoundError:
            pass
        except RuntimeError as error:
            if not re.search("can't be moved .* encryption zone", str(error)):
                raise
            return True
        return False

    def _find_lost_policy(self, old_path: str, new_file: str) -> str | None:
        is_lost = self._is_erasure_coded(old_path) and not self._is_erasure_coded(new_file)
        return "erasure-coding policy" if is_lost else None

    def _is_erasure_coded(self, path: str) -> bool:
        """The client cannot query the policy, but an erasure-coded file has only one replica."""
        status: Any = self.client.get_file_info(path)
        if not status.isdir:
            has_parity = self._get_usage(path).consumed_bytes > status.length
            return status.replication <= 1 and has_parity
        if next(self.client.list_status(path), None):
            return False  # Its files are checked instead, so that a result is never modified.
        probe = f"{path}/.{uuid.uuid4().hex}"
        try:
            self.client.create(probe, WriteOptions(replication=2, create_parent=False)).close()
            return self.client.get_file_info(probe).replication != 2
        finally:
            self.client.delete(probe)


def _convert_acl_entry(entry: AclEntry) -> Any:
    scope = "default" if entry.is_default else "access"
    fields: list[Any] = [entry.kind, scope, format_action(entry.bits), entry.name or None]
    return hdfs_native.AclEntry(*fields)
