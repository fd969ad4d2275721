"""Beam's counters, for an engine's dashboard. A retried task adds to them again."""

from apache_beam.metrics import Metrics

NAMESPACE = "wordcount"
_MOST = 1 << 53  # Beam's counters must not overflow, even when it adds them up.


def report(**numbers: int) -> None:
    for name, number in numbers.items():
        if number:
            Metrics.counter(NAMESPACE, name).inc(min(number, _MOST))
