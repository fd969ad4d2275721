"""Time and memory without a peer: start-up, growth, cores and hostile shapes."""

import json
import resource
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.corpora import Corpora
from benchmarks.measure import Contender, ours, warm
from pipelines.cli.arguments import SAMPLE

HEADINGS = ["Work", "Seconds", "GB", "Words", "Distinct"]
_CAPPED = ("timeout", "120", "prlimit", f"--data={6 << 30}")
_SAMPLES_A_SECOND = 500
_MILLION = 1_000_000


def start(_corpora: Corpora) -> Iterator[list[str]]:
    helping = Contender("help", [sys.executable, "-m", "pipelines.wordcount", "--help"])
    yield ["`--help`", f"{median(helping.run().seconds for _ in range(9)):.2f}", "", "", ""]
    yield _row("the sample", ours(SAMPLE), 9)


def growth(corpora: Corpora) -> Iterator[list[str]]:
    text = corpora.prose_times(10)
    warm(text)
    for title, copies in (("prose10", 1), ("prose10 ten times, 11 GB", 10)):
        job = ours(*[text] * copies, "--tokenizer=whitespace")
        yield _row(f"{title}, one core", _under(("taskset", "--cpu-list", "0"), job))
        yield _row(f"{title}, all cores", job)


def hostile(corpora: Corpora) -> Iterator[list[str]]:
    """Each shape at two sizes, under a cap on time and memory."""

    def numbered(prefix: bytes, millions: int) -> Iterator[bytes]:
        for first in range(0, millions * _MILLION, _MILLION):
            yield b"".join(b"%s%d\n" % (prefix, n) for n in range(first, first + _MILLION))

    for size in (1, 4):
        line = b"to be or not to be, " * (_MILLION // 20)
        shapes = {
            f"one word, {250 * size} MB.txt": [b"word\n" * (_MILLION // 5)] * 250 * size,
            f"one line, {250 * size} MB.txt": [line] * 250 * size,
            f"{10 * size} million distinct words.txt": numbered(b"w", 10 * size),
            f"{size} million words that share 200 bytes.txt": numbered(b"x" * 200, size),
            f"{size} GB from {size} MB of gzip.gz": [b"a " * (_MILLION // 2)] * 1000 * size,
        }
        for name, chunks in shapes.items():
            path = corpora.write(name, chunks.__iter__)
            yield _row(path.stem, _under(_CAPPED, ours(path)), 1)
            path.unlink()
    path = corpora.make("one member of 2 GB, in a zip.zip", _fill_zip)
    yield _row(path.stem, _under(_CAPPED, ours(path)), 1)


def memory(corpora: Corpora) -> Iterator[list[str]]:
    trigrams = corpora.code(), "--tokenizer=whitespace", "--ngrams=3"
    warm(corpora.code())
    yield _row("code, trigrams", ours(*trigrams))
    yield _row("the same, `--memory_limit 1G`", ours(*trigrams, "--memory_limit=1G"))
    yield _row(
        "the same, `ulimit -d` of 1 GB", _under(("prlimit", f"--data={10**9}"), ours(*trigrams))
    )
    for engine in ("Flink", "Spark"):
        flags = ["--job_server_jvm_properties=-Xmx3g", "--runner", engine]
        yield _row(f"the same, embedded {engine}", ours(*trigrams, *flags), 1)


def function(corpora: Corpora) -> Iterator[list[str]]:
    command = [sys.executable, "-m", "benchmarks.in_process", str(corpora.prose())]
    for line in subprocess.check_output(command, text=True).splitlines():
        yield [*line.split("\t"), "", "", ""]


def gil(corpora: Corpora) -> Iterator[list[str]]:
    """How long the GIL is held outside imports, and what share of the CPU time that is."""
    jobs: dict[str, list[object]] = {
        "prose10": [corpora.prose_times(10)],
        "prose50": [corpora.prose_times(50)],
        "code as jsonl": [corpora.records(corpora.code(), "jsonl")],
        "code, bigrams": [corpora.code(), "--ngrams=2"],
    }
    for title, arguments in jobs.items():
        job = ours(*arguments, "--tokenizer=whitespace")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        job.run()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        held = _gil_seconds(job)
        yield [
            f"{title}: GIL held for {held / cpu:.1%} of {cpu:.1f} s of CPU",
            f"{held:.2f}",
            "",
            "",
            "",
        ]


SUITES = {suite.__name__: suite for suite in (start, function, growth, memory, gil, hostile)}


def _fill_zip(path: Path) -> None:
    archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED)
    with archive, archive.open("words.txt", "w", force_zip64=True) as member:
        member.writelines([b"word\n" * (_MILLION // 5)] * 2000)


def _gil_seconds(job: Contender) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        spy = [f"{sysconfig.get_path('scripts')}/py-spy", "record", "--gil", "--nonblocking"]
        spy += [f"--rate={_SAMPLES_A_SECOND}", "--format=raw", f"--output={scratch}/stacks", "--"]
        subprocess.run([*spy, *job.command, f"{scratch}/out"], capture_output=True)
        stacks = Path(scratch, "stacks").read_text().splitlines()
    samples = sum(int(stack.rpartition(" ")[2]) for stack in stacks if "importlib" not in stack)
    return samples / _SAMPLES_A_SECOND


def _under(wrapper: tuple[str, ...], job: Contender) -> Contender:
    return replace(job, command=[*wrapper, *job.command])


def _row(title: str, job: Contender, rounds: int = 3) -> list[str]:
    def totals(output: Path) -> str:
        found = json.loads((output / "_summary.json").read_text())["totals"]
        return f"{found['words']:,} {found['distinct']:,}"

    runs = [job.run(totals) for _ in range(rounds)]
    seconds, peak = median(run.seconds for run in runs), max(run.peak_bytes for run in runs)
    return [title, f"{seconds:.2f}", f"{peak / 1e9:.2f}", *runs[0].digest.split()]
