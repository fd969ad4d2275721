"""Text to measure on, built once from Debian's packages. Run `apt-get update` first."""

import gzip
import random
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.shapes import create, write_records

_SHARDS = 8
_LINES_A_RECORD = 50
_SMALL_FILES = 50_000


@dataclass(frozen=True)
class Corpora:
    home: Path

    def make(self, name: str, fill: Callable[[Path], object]) -> Path:
        if not (path := self.home / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.home) as scratch:
                fill(Path(scratch, path.name))
                Path(scratch, path.name).rename(path)
        return path

    def write(self, name: str, chunks: Callable[[], Iterable[bytes]]) -> Path:
        def fill(path: Path) -> None:
            with create(path) as file:
                for chunk in chunks():
                    file.write(chunk)

        return self.make(name, fill)

    def dictionary(self) -> Path:
        return self.write("dictionary.txt", lambda: _packaged(["dict-gcide"], "*.dict.dz"))

    def prose(self) -> Path:
        """A dictionary, two manuals, and manual pages in four more languages."""

        def chunks() -> Iterator[bytes]:
            yield self.dictionary().read_bytes()
            yield from _packaged(["linux-doc-6.1", "python3.11-doc"], "*.rst.txt")
            yield from _packaged([f"manpages-{code}" for code in ("de", "ja", "ru", "zh")], "*.gz")

        return self.write("prose.txt", chunks)

    def prose_times(self, copies: int) -> Path:
        return self.write(f"prose{copies}.txt", lambda: [self.prose().read_bytes()] * copies)

    def code(self) -> Path:
        return self.write("code.txt", lambda: _packaged(["linux-source-6.1"], "linux-*.tar.xz"))

    def packed(self, text: Path, suffix: str) -> Path:
        return self.write(text.name + suffix, lambda: [text.read_bytes()])

    def language(self, code: str) -> Path:
        """100 MB of manual pages without their ASCII, three random lines to a line.

        Chinese and Japanese lose their spaces too, so that hardly any line comes twice.
        """

        def chunks() -> Iterator[bytes]:
            pages = b"".join(_packaged([f"manpages-{code}"], "*.gz")).decode()
            gap, chance = " " if code == "ru" else "", random.Random(0)
            lines = (gap.join(re.findall(r"[^\0-\x7f]+", line)) for line in pages.split("\n"))
            kept = [line for line in lines if line]
            for _ in range(100_000_000 * len(kept) // len("".join(kept).encode()) // 3):
                yield (gap.join(chance.choices(kept, k=3)) + "\n").encode()

        return self.write(f"{code}.txt", chunks)

    def records(self, text: Path, suffix: str) -> Path:
        """A text as records of fifty lines, in eight files."""

        def fill(directory: Path) -> None:
            directory.mkdir()
            with text.open(encoding="utf-8") as file:
                texts = list(iter(lambda: "".join(islice(file, _LINES_A_RECORD)), ""))
            for shard in range(_SHARDS):
                first_id = shard * len(texts) // _SHARDS
                write_records(directory / f"{shard}.{suffix}", texts[shard::_SHARDS], first_id)

        return self.make(f"{text.stem}-{suffix.replace('.', '-')}", fill)

    def quarter(self) -> Path:
        """Of code as records, for work whose result would have 100 million rows."""

        def fill(directory: Path) -> None:
            directory.mkdir()
            for shard in sorted(self.records(self.code(), "jsonl").iterdir())[: _SHARDS // 4]:
                (directory / shard.name).hardlink_to(shard)

        return self.make("code-quarter", fill)

    def phrases(self, text: Path, count: int, lengths: range) -> Path:
        """Random phrases of a text. Every other one is reversed, and so hardly ever occurs."""

        def chunks() -> Iterator[bytes]:
            content, chance = text.read_bytes(), random.Random(0)
            found: dict[bytes, None] = {}
            while len(found) < count:
                start, length = chance.randrange(len(content)), chance.choice(lengths)
                words = content[start : start + 500].split()[1:-1][:length]
                if len(words) == length:
                    found[b" ".join(words[:: (-1) ** len(found)]) + b"\n"] = None
            yield from found

        return self.write(f"{text.stem}-{count}-phrases.txt", chunks)

    def small_files(self) -> Path:
        def fill(directory: Path) -> None:
            directory.mkdir()
            lines = self.prose().read_bytes().splitlines(keepends=True)
            for number in range(_SMALL_FILES):
                share = slice(*(len(lines) * n // _SMALL_FILES for n in (number, number + 1)))
                (directory / f"{number}.txt").write_bytes(b"".join(lines[share]))

        return self.make("small", fill)


def _packaged(packages: list[str], pattern: str) -> Iterator[bytes]:
    """The matching files of Debian packages, unpacked, as valid UTF-8.

    NULs and carriage returns go, as the peers differ on them.
    """
    for package in packages:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), scratch], check=True)
            files = (path for path in Path(scratch).rglob(pattern) if not path.is_symlink())
            for content in (c for path in sorted(files, key=str) for c in _contents(path)):
                yield content.decode(errors="ignore").replace("\0", "").replace("\r", "").encode()


def _contents(path: Path) -> Iterator[bytes]:
    if path.suffix == ".xz":
        with tarfile.open(path, "r|xz") as archive:
            members = (archive.extractfile(member) for member in archive if member.isfile())
            yield from (member.read() for member in members if member)
    else:
        stored = path.read_bytes()
        yield gzip.decompress(stored) if path.suffix in (".gz", ".dz") else stored
