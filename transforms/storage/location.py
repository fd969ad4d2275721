"""A path on any filesystem."""

import math
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Self

from transforms.model.errors import WordCountError
from transforms.storage.permissions import Access
from transforms.storage.seekable import SeekableReader
from transforms.storage.streams import Chunks, Stream

CHUNK_BYTES = 1 << 20
SPOOL_BYTES = 32 << 20
"""How much of a file that is yet to be sent may wait in memory."""
URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://[^/]*")
S3_SCHEMES = ("s3", "s3a", "s3n")
_CLIENTS = {"local": "local", "hdfs": "hdfs", "webhdfs": "webhdfs", "swebhdfs": "webhdfs"}
_CLIENTS |= dict.fromkeys(S3_SCHEMES, "s3")
_REMOVAL_TRIES = 100
_VERSION_KEYS = ("modification_time", "modificationTime", "ETag", "generation")


class Entry(NamedTuple):
    location: "Location"
    kind: str
    """`file`, `directory` or `other`, after following links."""
    size: int
    version: Any = None
    """Changes when the file is written to or replaced."""
    modified: Any = None
    """When it was last written to. Unlike `version`, this survives `mv` and `chmod`."""
    inode: int | None = None


@dataclass(frozen=True, slots=True)
class Location:
    url: str
    """A URL or an absolute local path, so that it means the same on every worker."""

    @classmethod
    def of(cls, path: "str | os.PathLike[str]") -> Self:
        path = re.sub(r"^file:(//)?(?=/)", "", os.fspath(path))
        path = re.sub(r"^(hdfs|viewfs):/(?!/)", r"\1:///", path)
        if not path:
            raise WordCountError("a path is empty")
        if re.search(r"(?:^|,)s3[an]?://[^/,]*[:@]", path):
            raise WordCountError(
                "an S3 path must not hold credentials: set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY instead"
            )
        if (root := URL.match(path)) and (root[0] == "hdfs://" or root[1] == "viewfs"):
            from transforms.storage.hadoop_paths import qualified

            path = qualified(root[0], path[root.end() :] or "/")
            root = URL.match(path)
        if root:
            return cls(root[0] + (path[root.end() :].rstrip("/") or "/"))
        return cls(str(Path(os.path.expanduser(path)).absolute()))

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url.removesuffix('/')}/{name}")

    @property
    def root(self) -> str:
        """The scheme and the host, or nothing for a local path."""
        match = not self.url.startswith("/") and URL.match(self.url)
        return match[0] if match else ""

    @property
    def path(self) -> str:
        return self.url[len(self.root) :]

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location.of(self.url.rpartition("/")[0] + "/")

    @property
    def has_renames(self) -> bool:
        """Whether a directory can be moved in one step."""
        return hasattr(_connect(self.root), "rename_atomically")

    def resolved(self) -> "Location":
        """The same place without links, `.` or `..` in its path."""
        if self.root:
            return Location(self.root + os.path.normpath(self.path))
        return Location(os.path.realpath(self.url))

    def entry(self) -> Entry | None:
        with self._filesystem("read") as filesystem:
            try:
                info = filesystem.info(self.url)
            except (FileNotFoundError, NotADirectoryError):
                return None
        return _entry(self, info)

    def find_entries(self) -> list[Entry]:
        """Return all that has this path: in an object store, that can be a file and a directory."""
        if not (entry := self.entry()):
            return []
        with self._filesystem("list") as filesystem:
            is_prefix = getattr(filesystem, "is_visible_prefix", None)
            if entry.kind == "file" and is_prefix and is_prefix(self.url):
                return [entry, Entry(self, "directory", 0)]
        return [entry]

    def find_entry_if_permitted(self) -> Entry | None:
        """For a path that the user did not name. S3 may deny a request for a missing key."""
        try:
            return self.entry()
        except WordCountError as error:
            if not isinstance(error.__cause__, PermissionError):
                raise
        return None

    def require_visible(self) -> Entry:
        """For a worker, about a path that the command has seen."""
        if not (entry := self.entry()):
            raise WordCountError(
                f"a worker cannot see {self}: either it has gone, or a cluster needs input, output "
                "and --temp_location on HDFS, on S3 or on a mount that all its machines share"
            )
        return entry

    def children(self) -> list[Entry]:
        """The entries of this directory, by name. A link that leads nowhere is `other`.

        In an object store, a file and a directory can have the same name.
        """
        with self._filesystem("list") as filesystem:
            listing = filesystem.ls(self.url, detail=True)
        named = {(_name(info), info["type"]): info for info in listing}
        return [_entry(self / name, named[name, kind]) for name, kind in sorted(named)]

    def names(self, prefix: str = "") -> list[str]:
        """Those in this directory that begin with `prefix`. If it is missing, there are none."""
        with self._filesystem("list") as filesystem, suppress(FileNotFoundError):
            if hasattr(filesystem, "names"):
                return sorted(filesystem.names(self.url, prefix))
            names = map(_name, filesystem.ls(self.url, detail=True))
            return sorted(name for name in names if name.startswith(prefix))
        return []

    def reader(self, start: int = 0, stop: int | None = None) -> Stream:
        """The bytes from `start` up to `stop` or the end of the file."""
        filesystem = _connect(self.root)
        if not hasattr(filesystem, "reader"):
            return Chunks(self._chunks(start, stop))
        try:
            return filesystem.reader(self, start, stop)
        except OSError as error:
            raise self.failure("read", error) from error

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        with self.reader(start, stop) as reader:
            size = CHUNK_BYTES if stop is None else stop - start
            return b"".join(iter(partial(reader.read, size), b""))

    @contextmanager
    def open_for_arrow(self) -> Iterator[Any]:
        """A file that can seek, and that Arrow reads without the GIL where it can."""
        with self._filesystem("read") as filesystem:
            if hasattr(filesystem, "open_for_arrow"):
                with filesystem.open_for_arrow(self.url) as file:
                    yield file
            else:
                with filesystem.open(self.url) as file:
                    yield SeekableReader.wrap_file(file)

    @contextmanager
    def create(self, access: Access | None = None, durable: bool = False) -> Iterator[Any]:
        """A durable file is synced when it is closed."""
        with self._filesystem("write") as filesystem:
            create = getattr(filesystem, "create", None) or partial(filesystem.open, mode="wb")
            create = getattr(filesystem, "create_durable", create) if durable else create
            if access:  # So that nobody else can open it before `access` applies.
                create = getattr(filesystem, "create_private", create)
            with create(self.url) as file:
                if not self.root:
                    self.grant(access)
                yield file
        if self.root:  # Elsewhere, a file is only there once it is closed.
            self.grant(access)

    def write(self, content: bytes) -> None:
        with self.create() as file:
            file.write(content)

    def write_once(self, content: bytes) -> None:
        """Does nothing if the file exists. Of several writers at once, one wins."""
        try:
            if self.has_renames:
                draft = Location(f"{self}.{uuid.uuid4().hex}")
                draft.write(content)
                draft.rename(self)
            elif not self.entry():
                with self._filesystem("write") as filesystem:
                    filesystem.pipe_file(self.url, content, mode="create")
        except WordCountError:
            if not self.entry():
                raise

    def sync(self) -> None:
        """Waits until a file, or a directory's list of names, would survive a power cut."""
        with self._filesystem("write") as filesystem:
            if hasattr(filesystem, "sync"):
                filesystem.sync(self.url)

    def access(self) -> Access | None:
        """None where the storage has no permissions of this kind."""
        with self._filesystem("read") as filesystem:
            return filesystem.get_access(self.url) if hasattr(filesystem, "get_access") else None

    def grant(self, access: Access | None) -> None:
        """Gives just these permissions. If we may not give the group, no other gets its rights."""
        with self._filesystem("protect") as filesystem:
            if access is None or not hasattr(filesystem, "set_mode"):
                return
            try:
                if access.group not in (None, filesystem.get_access(self.url).group):
                    filesystem.set_group(self.url, access.group)
            except (OSError, RuntimeError):
                access = access.drop_group()
            filesystem.set_mode(self.url, access)

    def require_policies_kept(self, new_file: "Location") -> None:
        """Refuse to replace this path if files like `new_file` would lack one of its policies."""
        with self._filesystem("replace") as filesystem:
            find_conflict = getattr(filesystem, "find_policy_conflict", None)
            conflict = find_conflict and find_conflict(self.url, new_file.url)
        if conflict:
            raise WordCountError(f"will not overwrite {self}: {conflict}")

    def make_directory(self) -> None:
        with self._filesystem("create") as filesystem:
            filesystem.makedirs(self.url, exist_ok=True)

    def rename(self, target: "Location", replace: bool = False) -> None:
        """Needs `has_renames`. With `replace`, a file may be there already."""
        if not replace and target.entry():  # Some filesystems would move us into it.
            raise WordCountError(f"cannot create {target}: it already exists")
        with target._filesystem("create") as filesystem:
            try:
                filesystem.rename_atomically(self.url, target.url, replace)
            except RuntimeError as error:  # As HDFS's clients report whatever Java raised.
                if re.search("already exists|not found|not exist", str(error)):
                    kind = FileExistsError if "already" in str(error) else FileNotFoundError
                    raise kind(str(error)) from error
                raise

    def exchange(self, other: "Location") -> bool:
        """Swaps two local directories in one step. Returns whether the system can."""
        with other._filesystem("replace") as filesystem:
            return filesystem.exchange(self.url, other.url)

    def identity(self) -> int | None:
        """A number that a local file keeps when it is moved. Other files have none."""
        with self._filesystem("read") as filesystem:
            return filesystem.identity(self.url) if hasattr(filesystem, "identity") else None

    def copy(self, target: "Location") -> None:
        """Copies a file within an object store."""
        with target._filesystem("write") as filesystem:
            filesystem.cp_file(self.url, target.url)

    def remove(self) -> None:
        """Deletes this file or tree, if it exists. Another process may be deleting it too."""
        for _ in range(_REMOVAL_TRIES):
            if not (entry := self.entry()):
                return
            with self._filesystem("remove") as filesystem, suppress(FileNotFoundError):
                if entry.kind == "file":  # `rm` would also match a glob, or a prefix of keys.
                    filesystem.rm_file(self.url)
                else:
                    filesystem.rm(self.url, recursive=True)
                return
        if self.entry():
            raise WordCountError(
                f"cannot remove {self}: it is still there after {_REMOVAL_TRIES} tries, "
                "as its files keep changing"
            )

    def remove_if_empty(self) -> None:
        with suppress(WordCountError), self._filesystem("remove") as filesystem:
            filesystem.rmdir(self.url)

    def failure(self, action: str, error: Exception) -> WordCountError:
        cause = getattr(_connect(self.root), "explain", lambda _: None)(error)
        cause = cause or getattr(error, "strerror", None) or str(error).partition("\n")[0]
        return WordCountError(f"cannot {action} {self}: {cause}")

    def _chunks(self, start: int, stop: int | None) -> Iterator[bytes]:
        with self._filesystem("read") as filesystem:
            if hasattr(filesystem, "stream"):
                yield from filesystem.stream(self.url, start, stop)
                return
            with filesystem.open(self.url, "rb") as file:
                file.seek(start)
                while chunk := file.read(min(CHUNK_BYTES, (stop or math.inf) - file.tell())):
                    yield chunk

    @contextmanager
    def _filesystem(self, action: str) -> Iterator[Any]:
        filesystem = _connect(self.root)
        try:
            yield filesystem
        except (OSError, RuntimeError) as error:
            raise self.failure(action, error) from error


def _name(info: dict[str, Any]) -> str:
    return info["name"].rstrip("/").rpartition("/")[2]


def _entry(location: Location, info: dict[str, Any]) -> Entry:
    version = info.get("version") or next(filter(None, map(info.get, _VERSION_KEYS)), None)
    modified = info.get("modified") or version
    return Entry(location, info["type"], info["size"], version, modified, info.get("inode"))


@cache
def _connect(root: str) -> Any:
    scheme = root.partition(":")[0] or "local"
    client = _CLIENTS.get(scheme)
    if client == "s3" and not find_spec("boto3"):
        raise WordCountError(f"{scheme}:// paths need the `s3` extra: pip install '.[s3]'")
    try:
        if client:
            return import_module(f"transforms.storage.{client}").connect(root)
        return import_module("fsspec").url_to_fs(root, use_listings_cache=False)[0]
    except (ImportError, ValueError, OSError) as error:
        raise WordCountError(f"cannot use {scheme}:// paths: {error}") from error


os.register_at_fork(after_in_child=_connect.cache_clear)  # A client's sockets cannot be shared.
