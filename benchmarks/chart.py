"""Draws the README's chart from the table in docs/performance.md: `python -m benchmarks.chart`."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
ROWS = {
    "prose10": "Words between spaces, 1.1 GB",
    "prose10, `words`, lower case": "Unicode words, lower case",
    "code": "12 million distinct words, 1.3 GB",
    "code as jsonl.zst": "The same, from JSONL in zstd",
    "code, bigrams": "Their bigrams",
    "prose as jsonl, 5-grams, `--min_count 5`": "Frequent 5-grams, 0.1 GB",
}


def main() -> None:
    lines = (DOCS / "performance.md").read_text().splitlines()
    table = {cells[0]: cells for line in lines if (cells := line.strip("| ").split(" | "))}
    ours = [float(table[row][1]) for row in ROWS]
    peers = [float(table[row][4]) for row in ROWS]
    axes = Figure((8, 3.4)).subplots()
    for shift, seconds, label, color in (
        (-0.2, ours, "wordcount", "#2b6cb0"),
        (0.2, peers, "ClickHouse", "#a0aec0"),
    ):
        bars = axes.barh([n + shift for n in range(len(ROWS))], seconds, 0.4, color=color)
        bars.set_label(label)
        axes.bar_label(bars, fmt="%.1f s", padding=3)
    axes.set_yticks(range(len(ROWS)), list(ROWS.values()))
    axes.set(xticks=[], ylim=(len(ROWS) - 0.5, -0.5))
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        axes.figure.figure.savefig(DOCS / "speed.svg", bbox_inches="tight", metadata={"Date": None})


if __name__ == "__main__":
    main()
