"""Writes texts as the records of one file, in each shape that we measure."""

import csv
import gzip
import io
import json
import tarfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tests.corpora import wet_of

GROUPS = {"few": 10, "many": 100_000}
"""Fields to group by, and how many values each has."""
_TEXTS_A_MEMBER = 10
_TURNS = ("user", "assistant")


def write_records(path: Path, texts: list[str], first_id: int) -> None:
    """The name's first suffix tells the shape."""
    shape, numbered = path.suffixes[0], list(enumerate(texts, first_id))
    rows = [
        {"id": n, **{k: f"g{n % size}" for k, size in GROUPS.items()}, "text": text}
        for n, text in numbered
    ]
    if shape == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=10_000)
    elif shape == ".wet":
        path.write_bytes(
            wet_of([(f"http://example.org/{n}", "eng", text) for n, text in numbered], True)
        )
    elif shape == ".tar":
        _write_tar(path, texts)
    else:
        with io.TextIOWrapper(create(path), "utf-8", newline="") as out:
            _write_text(out, shape, rows)


def create(path: Path) -> Any:
    """Compresses by suffix, and for gzip at the level that its command takes."""
    return gzip.open(path, "wb", 6) if path.suffix == ".gz" else pa.output_stream(path)


def _write_text(out: Any, shape: str, rows: list[dict[str, Any]]) -> None:
    if shape == ".txt":
        out.writelines(row["text"] for row in rows)
    elif shape == ".csv":
        csv.writer(out).writerows([rows[0], *map(dict.values, rows)])
    elif shape == ".json":
        json.dump(rows, out, ensure_ascii=False, indent=1)
    else:
        records = map(_chat, rows) if shape == ".chat" else rows
        out.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _chat(row: dict[str, Any]) -> dict[str, Any]:
    text = row["text"]
    middle = text.find("\n", len(text) // 2) + 1
    turns = zip(_TURNS, (text[:middle], text[middle:]), strict=True)
    return {"id": row["id"], "messages": [{"role": role, "content": part} for role, part in turns]}


def _write_tar(path: Path, texts: list[str]) -> None:
    with create(path) as file, tarfile.open(fileobj=file, mode="w|") as archive:
        for first in range(0, len(texts), _TEXTS_A_MEMBER):
            content = "".join(texts[first : first + _TEXTS_A_MEMBER]).encode()
            member = tarfile.TarInfo(f"text/{first}.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
