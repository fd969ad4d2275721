"""Second calls of `count` beside what people call instead: `python -m benchmarks.in_process`."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from pipelines import count

_CHARACTERS = 100_000_000
_LINES_A_TEXT = 10
_WORD = re.compile(r"\w+")


def main(path: Path) -> None:
    lines = path.read_text()[:_CHARACTERS].split("\n")
    texts = [" ".join(lines[at : at + _LINES_A_TEXT]) for at in range(0, len(lines), _LINES_A_TEXT)]
    column = pd.Series(texts)
    vectorizer = CountVectorizer(token_pattern=_WORD.pattern)
    calls: dict[str, Callable[[], object]] = {
        "`count` on three lines": partial(_ours, texts[:3]),
        "`count` on a pandas column": partial(_ours, column),
        "`count` on a list": partial(_ours, texts),
        "`Counter` over `re.findall`": lambda: Counter(_WORD.findall("\n".join(texts).lower())),
        "`CountVectorizer`": lambda: vectorizer.fit_transform(texts).sum(axis=0),
    }
    _ours(column)
    for title, call in calls.items():
        print(f"{title}\t{median(_seconds(call) for _ in range(3)):.2f}")


def _ours(texts: "list[str] | pd.Series") -> object:
    return count(texts=texts, lowercase=True).to_pandas()


def _seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


if __name__ == "__main__":
    main(Path(sys.argv[1]))
