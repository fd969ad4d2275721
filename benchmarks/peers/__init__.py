"""The same counts in other tools. Each is a process: `python -m benchmarks.peers`."""
