"""Paired runs of us and our peers, with the results compared."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.measure import Contender, Run, TooSlowError, ordered_digest, warm

HEADINGS = ["Work", "Ours, s", "GB", "Fastest peer", "Its s", "Ratio"]


@dataclass(frozen=True)
class Race:
    entries: dict[str, Contender]
    """Our runs, by the title of their row. They share the peers' runs."""
    peers: Sequence[Contender]
    source: Path
    digest: Callable[[Path], str] = ordered_digest
    check: Callable[[], None] | None = None
    """If the peers count other words than we do, what checks our results instead."""

    def run(self, rounds: int) -> list[list[str]]:
        warm(self.source)
        rival, first = self._fastest_peer()
        rival_runs = [first]
        runs: dict[str, list[Run]] = {title: [] for title in self.entries}
        for number in range(rounds):
            rival_runs += [rival.run(self.digest)] if number else []
            for title, entry in self.entries.items():
                runs[title].append(entry.run(self.digest))

        for title, own in runs.items():
            digests = {run.digest for run in own}
            if len(digests) > 1 or not (self.check or digests == {first.digest}):
                raise SystemExit(f"{title}: the results differ")
        if self.check:
            self.check()
        return [_row(title, own, rival.name, rival_runs) for title, own in runs.items()]

    def _fastest_peer(self) -> tuple[Contender, Run]:
        """Each peer runs once, and is stopped when it can no longer be the fastest."""
        fastest = self.peers[0], self.peers[0].run(self.digest)
        for peer in self.peers[1:]:
            with suppress(TooSlowError):
                fastest = peer, peer.run(self.digest, limit=fastest[1].seconds)
        return fastest


def _row(title: str, own: list[Run], rival: str, theirs: list[Run]) -> list[str]:
    ratio = median(other.seconds / run.seconds for run, other in zip(own, theirs, strict=True))
    memory = max(run.peak_bytes for run in own) / 1e9
    return [title, _seconds(own), f"{memory:.2f}", rival, _seconds(theirs), f"{ratio:.2f}x"]


def _seconds(runs: list[Run]) -> str:
    return f"{median(run.seconds for run in runs):.1f}"
