"""A directory that carries a new result to the output, and the old one away."""

from collections.abc import Callable
from dataclasses import dataclass

from transforms.inputs.own_outputs import SUCCESS_NAME, SUMMARY_NAME
from transforms.results.commit.staging import remove_result
from transforms.results.commit.target import Target
from transforms.storage import Location

_SWAP = "swap-"
_RESULT_PREFIXES = ("_", "part-")
"""Tell a result's files from one that was put there after `Target.check`."""


@dataclass(frozen=True)
class Parcel:
    """Each change to the output is a rename into or out of here.

    So whoever renames a parcel stops its last holder, and can tell from it how far that one came.

    Where two directories cannot be exchanged, the output directory is moved here, has its files
    replaced, and is moved back. It thus keeps its quotas, policies, owner and ACL, not all of which
    a client can read or set.
    """

    location: Location

    @property
    def result(self) -> Location:
        """The new result, until it is published."""
        return self.location / "result"

    @property
    def previous(self) -> Location:
        """The old output directory, while it holds none of the new files."""
        return self.location / "previous"

    @property
    def replaced(self) -> Location:
        """The old files, once they have left the output directory."""
        return self.location / "replaced"

    @property
    def label(self) -> Location:
        """Holds the encoded `Target`, so that any job can deliver the parcel."""
        return self.location / "label"

    def deliver(self, target: Target, sync: Callable[[Location], None]) -> None:
        self._end_swap()
        if self._is_published():
            return
        output = target.location
        if not self.previous.entry() and not self._refilled.entry():
            if not target.check():
                self.result.rename(output)
                return
            if self._swap(output):
                return
            output.rename(self.previous)
        if self.previous.entry():
            self._move_result(self.previous, self.replaced)
            self.previous.rename(self._refilled)
        self._move_result(self.result, self._refilled)
        sync(self._refilled)
        self._refilled.rename(output)

    def put_back(self, output: Location) -> None:
        """Restores an old result that nothing has replaced, and files that were not part of it."""
        self._end_swap()
        if self._is_published():
            self.result.remove()
            self._return_foreign_files(output)
            return
        if self._refilled.entry():
            self._move_result(self._refilled, self.result)
            self._refilled.rename(self.previous)
        if self.previous.entry():
            self._move_result(self.replaced, self.previous)
            self.previous.rename(output)

    def remove(self) -> None:
        for result in (self.result, self.previous, self.replaced):
            remove_result(result)
        self.location.remove()

    @property
    def _refilled(self) -> Location:
        """The old output directory, while it holds none of the old files."""
        return self.location / "refilled"

    def _is_published(self) -> bool:
        return not self._refilled.entry() and not self.result.names()

    def _return_foreign_files(self, output: Location) -> None:
        for name in self.previous.names():
            is_foreign = not name.startswith(_RESULT_PREFIXES)
            if is_foreign and output.entry() and not (output / name).entry():
                (self.previous / name).rename(output / name)

    def _move_result(self, source: Location, destination: Location) -> None:
        """Move a result's files. This can be resumed or reversed after any step.

        `_SUCCESS` waits outside both directories, so that it never marks a partial result.
        """
        names = [name for name in source.names() if name.startswith(_RESULT_PREFIXES)]
        marker = self.location / "success-marker"
        if SUCCESS_NAME in names:
            names.remove(SUCCESS_NAME)
            (source / SUCCESS_NAME).rename(marker)
        for name in names:
            (source / name).rename(destination / name)
        if marker.entry():
            marker.rename(destination / SUCCESS_NAME)

    def _swap(self, output: Location) -> bool:
        """Publishes with no moment between old and new, if the storage can."""
        if (identity := (self.result / SUMMARY_NAME).identity()) is None:
            return False
        self.result.grant(output.access())
        # An exchange changes no name, so the name must tell which of the two is the new one.
        swap = self.location / f"{_SWAP}{identity}"
        self.result.rename(swap)
        is_swapped = swap.exchange(output)
        self._end_swap()
        return is_swapped

    def _end_swap(self) -> None:
        for name in self.location.names(_SWAP):
            swap = self.location / name
            is_new = name == f"{_SWAP}{(swap / SUMMARY_NAME).identity()}"
            swap.rename(self.result if is_new else self.previous)
