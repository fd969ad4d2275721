"""The place of a result, and what may be replaced there."""

import hashlib
import json
from dataclasses import dataclass
from typing import Self

from transforms.inputs.own_outputs import SUCCESS_NAME, SUMMARY_NAME
from transforms.model.errors import WordCountError
from transforms.results.summary import Summary
from transforms.storage import Access, Location
from transforms.storage.permissions import intersect_access


class OutputChangedError(WordCountError):
    """The output is no longer the one that the job set out to replace."""


def fingerprint(summary: Summary | None) -> str:
    content: dict | None = summary
    if summary and isinstance(sources := summary.get("sources"), list):
        # A running total's sources can take tens of megabytes, and only ever gain items.
        content = summary | {"sources": [len(sources), sources[-1:]]}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Target:
    location: Location
    overwrite: bool
    expected: str | None = None
    """The fingerprint of the only summary that may be replaced."""

    @classmethod
    def decode(cls, parent: Location, content: bytes) -> Self:
        name, overwrite, expected = json.loads(content)
        return cls(parent / name, overwrite, expected)

    def encode(self) -> bytes:
        return json.dumps([self.location.name, self.overwrite, self.expected]).encode()

    def check(self) -> bool:
        """Whether the output exists, which is an error unless it may be replaced."""
        exists = self._check_replaceable()
        if self.expected and self.expected != fingerprint(self.summary()):
            raise OutputChangedError(f"another job changed {self.location} while this one ran")
        return exists

    def summary(self) -> Summary | None:
        return Summary.find(self.location)

    def strictest_file_access(self) -> Access | None:
        children = self.location.children() if self.location.entry() else []
        found = list(filter(None, (child.location.access() for child in children)))
        return intersect_access(found) if found else None

    def get_result_names(self) -> set[str]:
        """Return the names that the output's summary accounts for. No others may be deleted."""
        summary = self.summary()
        return {SUCCESS_NAME, SUMMARY_NAME, *summary.parts} if summary else set()

    def require_policies_kept(self, new_file: Location) -> None:
        for location in (self.location, self.location / SUMMARY_NAME):
            if location.entry():
                location.require_policies_kept(new_file)

    def _check_replaceable(self) -> bool:
        output = self.location
        entry = output.entry()
        if entry is None:
            return False
        if entry.kind != "directory":
            raise WordCountError(f"the output {output} already exists, and is not a directory")
        if not self.overwrite:
            raise WordCountError(f"the output {output} already exists: --overwrite replaces it")
        ours = self.get_result_names()
        for child in output.children():
            if child.kind != "file" or child.location.name not in ours:
                raise WordCountError(
                    f"will not overwrite {output}: it holds {child.location.name}, "
                    "which is not output of this program"
                )
        return True
