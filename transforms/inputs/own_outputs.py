"""Recognizes the results, reports and spreadsheets that any release of this program wrote."""

import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import compress

from transforms.inputs.pieces import File, Source
from transforms.storage import Entry, Location

SUMMARY_NAME = "_summary.json"
SUCCESS_NAME = "_SUCCESS"
RESULT_MARKERS = (SUMMARY_NAME, SUCCESS_NAME)
GENERATOR = "beam-wordcount"
_PART_NAME = re.compile(r"part-r-\d{5}(\.\w+)*")
_REPORT_SUFFIXES = (".html", ".htm")
_SUMMARY_KEYS = {"format_version", "settings", "totals", "parts"}
_REPORT_SIGNATURE = f'<meta name="generator" content="{GENERATOR}">'.encode()
_REPORT_SIGNATURE_BYTES = 200
_MIN_FILE_BYTES = 2048  # A report's template, or an empty workbook, is larger.
_REMOTE_READ_THREADS = 32


def is_result_name(name: str) -> bool:
    return name in RESULT_MARKERS or bool(_PART_NAME.fullmatch(name))


def find_result_files(children: list[Entry]) -> set[str]:
    """The names among a directory's `children` that form a result. Others may be the user's."""
    locations = {child.location.name: child.location for child in children if child.kind == "file"}
    if SUMMARY_NAME not in locations or not any(map(_PART_NAME.fullmatch, locations)):
        return set()
    with suppress(ValueError, TypeError):  # Another program's file has the same name.
        summary = json.loads(locations[SUMMARY_NAME].read())
        if _SUMMARY_KEYS.issubset(summary):
            return {*RESULT_MARKERS, *summary["parts"]}
    return set()


def find_side_files(files: list[File]) -> list[File]:
    """The reports and spreadsheets among `files`, by their signatures."""
    candidates = list(filter(_may_be_side_file, files))
    if not any(file.location.root for file in candidates):
        return list(filter(_is_side_file, candidates))
    pool = ThreadPoolExecutor(_REMOTE_READ_THREADS)
    try:
        return list(compress(candidates, pool.map(_is_side_file, candidates)))
    finally:
        pool.shutdown(cancel_futures=True)


def is_report(location: Location) -> bool:
    return has_report_signature(location.read(0, _REPORT_SIGNATURE_BYTES))


def has_report_signature(start: bytes) -> bool:
    return _REPORT_SIGNATURE in start[:_REPORT_SIGNATURE_BYTES]


def has_report_name(source: Source) -> bool:
    """Whether the listing would have skipped `source` if it were a report and not named."""
    return source.name.lower().endswith(_REPORT_SUFFIXES)


def is_archived_report(member: Source) -> bool:
    return has_report_name(member) and has_report_signature(member.head(_REPORT_SIGNATURE_BYTES))


def is_spreadsheet(location: Location) -> bool:
    with location.open_for_arrow() as file, suppress(zipfile.BadZipFile, KeyError, ValueError):
        return GENERATOR.encode() in zipfile.ZipFile(file).read("docProps/core.xml")
    return False


def _may_be_side_file(file: File) -> bool:
    """Decides from the listing alone, so that most files are not opened."""
    if file.size < _MIN_FILE_BYTES:
        return False
    name = file.location.name.lower()
    return name.endswith((*_REPORT_SUFFIXES, ".xlsx")) or not ("." in name or file.location.root)


def _is_side_file(file: File) -> bool:
    has_signature = is_spreadsheet if file.name.lower().endswith(".xlsx") else is_report
    return has_signature(file.location)
