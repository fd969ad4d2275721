"""A job's hidden sibling of its output, and what both ways of publishing do in it."""

import json
import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from transforms.inputs.choice import STAGING_MARK
from transforms.inputs.own_outputs import SUCCESS_NAME, SUMMARY_NAME
from transforms.model.errors import WordCountError
from transforms.results.commit.target import Target
from transforms.results.summary import Summary
from transforms.storage import Location

Answer = TypeVar("Answer")
_TRIES = 5


def sibling(target: Location, ending: str) -> Location:
    return target.parent / f".{target.name[:50]}{STAGING_MARK}{ending}"


def hidden_sibling(target: Location) -> Location:
    return sibling(target, uuid.uuid4().hex[:12])


def hidden_siblings(target: Location) -> list[Location]:
    """Those of every job that writes to `target`, or was killed doing so."""
    return [target.parent / name for name in target.parent.names(sibling(target, "").name)]


@dataclass(frozen=True)
class Staging(ABC):
    location: Location
    target: Target
    is_kept: bool = True

    @property
    def work(self) -> Location:
        return self.location / "work"

    @property
    def claim(self) -> Location:
        """A file that is there from the job's start until it is cleared away."""
        return self.work / "claimed"

    def new_file(self) -> Location:
        return self.work.require_visible().location / uuid.uuid4().hex

    @abstractmethod
    def directories(self) -> list[Location]:
        """Those to make at the start. Nothing makes them again."""

    @abstractmethod
    def recover(self) -> None:
        """Deals with what another job has half published."""

    @abstractmethod
    def publish(self, files: dict[str, Location], summary: Summary) -> None:
        """Several attempts may call this, in turn or at once."""

    @abstractmethod
    def fence(self) -> bool:
        """Ends all attempts to publish, and tells whether one has succeeded."""

    @abstractmethod
    def clear(self) -> None:
        """Deletes the job's files, after `fence`."""

    @property
    def _plan(self) -> Location:
        return self.location / "plan"

    def _agree_on(self, files: dict[str, Location], summary: Summary) -> dict[str, Location]:
        """The files of the first attempt, with `_SUCCESS` last. Two attempts' must not be mixed."""
        if not self._plan.entry():
            notes = {SUMMARY_NAME: self._note(summary.encode()), SUCCESS_NAME: self._note(b"")}
            names = {name: file.name for name, file in (files | notes).items()}
            self._plan.write_once(json.dumps(names).encode())
        return {name: self.work / file for name, file in json.loads(self._plan.read()).items()}

    def _note(self, content: bytes) -> Location:
        file = self.new_file()
        with file.create(durable=self.is_kept) as opened:
            opened.write(content)
        return file

    def _withdrawn(self) -> WordCountError:
        self.target.check()
        return WordCountError(f"the job was stopped before it could write {self.target.location}")


def remove_result(result: Location) -> None:
    """Deletes a result so that what a kill leaves of it never looks complete."""
    (result / SUCCESS_NAME).remove()
    result.remove()


@lru_cache(maxsize=16)  # The commit task and then the client each try to clean up.
def warn_about_leftover(location: Location, cause: str) -> None:
    logging.getLogger("transforms").warning(
        "the temporary path %s remains, and can be deleted: %s", location, cause
    )


def remove_temporary(location: Location, remove: Callable[[], None]) -> None:
    """Call `remove`. If that fails, the outcome of the job stands, so only warn."""
    try:
        remove()
    except WordCountError as error:
        warn_about_leftover(location, str(error).rpartition(": ")[2])


def persist(step: Callable[[], Answer]) -> Answer:
    """Repeats a step that fails if another job's commit happens to cross it."""
    for _ in range(_TRIES - 1):
        try:
            return step()
        except WordCountError as error:
            if not isinstance(error.__cause__, FileNotFoundError | FileExistsError | None):
                raise
    return step()
