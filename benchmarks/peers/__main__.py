"""`python -m benchmarks.peers NAME WORK_AS_JSON OUTPUT` leaves part files in OUTPUT."""

import json
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.work import Work

name, work, output = sys.argv[1:]
Path(output).mkdir()
import_module(f"benchmarks.peers.with_{name}").count(Work(**json.loads(work)), f"{output}/part-0")
