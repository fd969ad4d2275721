"""Beam's own word count, with `CountWords` between its reading and its writing."""

from benchmarks.peers.with_beam import run
from benchmarks.work import Work
from transforms import CountWords


def count(work: Work, target: str) -> None:
    run(work, target, CountWords(tokenizer=work.tokenizer))
