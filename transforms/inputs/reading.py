"""Reads one source in its format, and makes sure that it is what its name says."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import replace

from transforms.inputs.archives import holds_members
from transforms.inputs.batches import Batch
from transforms.inputs.decoding import Decoder
from transforms.inputs.formats import STRUCTURED, format_of
from transforms.inputs.formats.base import Scan
from transforms.inputs.formats.csv import Csv
from transforms.inputs.own_outputs import has_report_name, has_report_signature
from transforms.inputs.pieces import File, Piece
from transforms.inputs.signatures import describe_byte_order_mark, describe_foreign, describe_nuls
from transforms.model.errors import UsageError, WordCountError
from transforms.model.options import Reading


def validate_table_options(reading: Reading, files: Sequence[File]) -> None:
    """Rejects `column_names` and `quoting` if none of `files` can be CSV or TSV."""
    name = next((name for name in ("column_names", "quoting") if getattr(reading, name)), None)
    if name is None or not files:
        return
    pieces = map(Piece, files)
    if not any(holds_members(each) or isinstance(format_of(each, reading), Csv) for each in pieces):
        format_name = format_of(Piece(files[0]), reading).name
        raise UsageError(
            f"--{name} applies only to CSV and TSV, but {files[0].name} would be read as "
            f"{format_name}: pass --input_format=csv or --input_format=tsv"
        )


def read_source(scan: Scan) -> Iterator[Batch]:
    source, reading, has_text = scan.source, scan.decoder.reading, False
    try:
        for batch in _read(scan):
            has_text |= bool(batch)
            yield batch
    except WordCountError:
        if isinstance(source, Piece) and source.start:
            # Workers race, and the user should hear of the file's first fault.
            _drain(_again(scan, reading, source=Piece(source.file, 0, source.stop)))
        raise
    if source.start == 0 and reading.skip_bad_records and not has_text:
        _require_a_good_record(scan)
    if source.start == 0 and scan.unseen:
        _require_each_field(scan)


def _read(scan: Scan) -> Iterator[Batch]:
    scan.inspect = _inspect
    return format_of(scan.source, scan.decoder.reading).read(scan)


def _inspect(scan: Scan, start: bytes) -> None:
    reading = scan.decoder.reading
    fault = describe_foreign(start)
    is_named = bool(reading.input_format)
    if not (is_named or format_of(scan.source, reading).has_fields):
        if name := STRUCTURED.find(start.removeprefix(codecs.BOM_UTF8)):
            fault = f"looks like {name} but its name does not say so: pass --input_format={name}"
            fault += ", or if it is prose, --input_format=text" * (name == "jsonl")
        elif has_report_signature(start) and not has_report_name(scan.source):
            fault = (
                "is a report of this program: leave it out with --exclude, "
                "or count it with --input_format=text"
            )
    elif (name := STRUCTURED.find(start)) in ("parquet", "arrow"):
        fault = f"is {name}, not text: read it as that, or leave it out with --exclude"
    fault = describe_byte_order_mark(start, reading.encoding) or fault
    if not (is_named and scan.decoder.replaces):
        fault = fault or describe_nuls(start, reading.encoding)
    if fault:
        raise WordCountError(f"{scan.name} {fault}")


def _again(scan: Scan, reading: Reading, source: Piece | None = None) -> Scan:
    """A pass over the whole file, or `source`, that leaves no trace in the totals."""
    whole = source or scan.source.whole
    return Scan(whole, Decoder(reading), scan.cut, scan.whole_lines, group_field=scan.group_field)


def _drain(scan: Scan) -> None:
    for _ in _read(scan):
        pass


def _require_a_good_record(scan: Scan) -> None:
    reading = scan.decoder.reading
    if any(_read(_again(scan, reading))):
        return
    try:
        _drain(_again(scan, replace(reading, skip_bad_records=False)))
    except WordCountError as error:
        fault = str(error).partition(". --skip_bad_records")[0]
        raise WordCountError(f"no record of the file is good, and {fault}") from None


def _require_each_field(scan: Scan) -> None:
    """A record may lack some of the fields, but a name that none has is a mistake."""
    if scan.source.stop is not None:
        scan = _again(scan, scan.decoder.reading)
        for _ in _read(scan):
            if scan.unseen == set():
                break
    if scan.unseen:
        raise WordCountError(f"no record of {scan.name} has the field {min(scan.unseen)!r}")
