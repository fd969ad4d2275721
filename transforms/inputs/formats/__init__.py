"""The formats of input files: one short module each, behind `InputFormat`."""

from transforms.inputs.formats.arrow import Arrow
from transforms.inputs.formats.base import InputFormat
from transforms.inputs.formats.csv import Csv
from transforms.inputs.formats.json import Json
from transforms.inputs.formats.parquet import Parquet
from transforms.inputs.formats.text import PlainText
from transforms.inputs.formats.wet import Wet
from transforms.inputs.pieces import File, Piece, Source
from transforms.inputs.signatures import Signatures
from transforms.model.options import Reading
from transforms.storage.streams import Peeked

FORMATS: dict[str, InputFormat] = {
    each.name: each
    for each in (
        PlainText("text", ()),
        Json("jsonl", (".jsonl", ".ndjson")),
        Json("json", (".json",)),
        Csv("csv", (".csv",)),
        Csv("tsv", (".tsv",)),
        Parquet("parquet", (".parquet",)),
        Arrow("arrow", (".arrow", ".arrows", ".feather")),
        Wet("wet", (".wet", ".warc")),
    )
}
STRUCTURED = Signatures({name: each.signature for name, each in FORMATS.items() if each.signature})
_BY_SUFFIX = {suffix: each for each in FORMATS.values() for suffix in each.suffixes}


def format_of(source: Source, reading: Reading) -> InputFormat:
    if reading.input_format:
        return FORMATS[reading.input_format]
    return _BY_SUFFIX.get(source.suffix, FORMATS["text"])


def unwrapped(file: File) -> File:
    """`df.parquet.gzip` is often plain Parquet, named for the codec of its pages."""
    if ".parquet." in file.name[-20:].lower() and (piece := Piece(file)).codec:
        with piece.open_stored() as stored:
            if Peeked(stored, 4).head == b"PAR1":
                return file._replace(suffixes=".parquet")
    return file
