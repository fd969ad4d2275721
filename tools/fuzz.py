"""Runs the property tests on fresh random input: `python -m tools.fuzz MINUTES`."""

import subprocess
import sys
import time


def main(minutes: float) -> None:
    tests = [
        "tests/transforms",
        "tests/pipelines",
        "-m",
        "hypothesis",
        "--hypothesis-profile=fuzz",
        "--exitfirst",
    ]
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        if status := subprocess.call([sys.executable, "-m", "pytest", "--quiet", *tests]):
            sys.exit(status)


if __name__ == "__main__":
    main(float(sys.argv[1]))
