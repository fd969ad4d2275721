"""Prints the tables of docs/performance.md, in Markdown. Run nothing else meanwhile."""

import argparse
import compileall
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from benchmarks import race, scale, suites
from benchmarks.corpora import Corpora


def main() -> None:
    known = [*suites.SUITES, *scale.SUITES]
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("--text", type=Path, help="race on this UTF-8 file instead")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--one_peer", action="store_true", help="skip DuckDB and Polars")
    parser.add_argument("--corpora", type=Path, default=Path("build/corpora"))
    flags = parser.parse_args()
    if unknown := set(flags.suites) - set(known):
        parser.error(f"there is no suite {unknown.pop()}")

    for package in ("pipelines", "runners", "transforms"):  # As pip does when it installs them.
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    subprocess.run([sys.executable, "-m", "pipelines.worker", "--warm"], check=True)
    if flags.text:
        races = suites.own_text(flags.text)
        _print(race.HEADINGS, (row for each in races for row in each.run(flags.rounds)))
        return
    corpora = Corpora(flags.corpora.absolute())
    for name in flags.suites:
        print(f"\n{name}\n")
        if name in scale.SUITES:
            _print(scale.HEADINGS, scale.SUITES[name](corpora))
        else:
            races = suites.SUITES[name](corpora)
            if flags.one_peer:
                races = (replace(each, peers=each.peers[:1]) for each in races)
            _print(race.HEADINGS, (row for each in races for row in each.run(flags.rounds)))


def _print(headings: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


main()
