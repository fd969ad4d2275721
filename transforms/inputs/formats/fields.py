"""Tells a user which fields would work."""

from collections.abc import Iterable
from itertools import islice

_MAX_FIELDS = 30
_MAX_NAME = 80


def describe_fields(names: Iterable[str], flag: str = "--text_field") -> str:
    shown = [repr(name[:_MAX_NAME]) for name in islice(dict.fromkeys(names), _MAX_FIELDS + 1)]
    if len(shown) > _MAX_FIELDS:
        shown[-1] = "..."
    return f"{flag} chooses among {', '.join(shown)}" if shown else f"no field suits {flag}"
