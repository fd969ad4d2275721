"""The commit where there is no atomic rename, as on an object store.

The new result is first made whole in `STAGING/result`, and stays there until the output is whole
too. A verdict, which can be written only once, decides between publishing and withdrawing. After
`publish` there is no way back: every attempt, and the client too, copies until it is done.
"""

import os
from dataclasses import replace

from transforms.inputs.own_outputs import SUCCESS_NAME
from transforms.model.errors import WordCountError
from transforms.results.commit.staging import Staging, hidden_siblings, remove_result
from transforms.results.summary import Summary
from transforms.storage import Location

_PUBLISH, _WITHDRAW = b"publish", b"withdraw"


class Copying(Staging):
    def directories(self) -> list[Location]:
        return [self.work, self._result]

    def recover(self) -> None:
        """Only refuses: a delete cannot be fenced off, so no job may take over from another."""
        for rival in self._rivals():
            if rival._read_verdict() == _PUBLISH:
                raise WordCountError(
                    f"another job is writing {self.target.location}, or was killed at it. Its "
                    f"result is whole at {rival._result}. To start afresh, delete the output and "
                    f"{rival.location}"
                )

    def publish(self, files: dict[str, Location], summary: Summary) -> None:
        try:
            if not self._verdict.entry():
                self._prepare(files, summary)
            if self._decide(_PUBLISH) != _PUBLISH:
                raise self._withdrawn()
            self._copy_out()
        except WordCountError:
            if self.claim.entry():
                raise
        if not self.claim.entry():
            self.clear()  # Writing in a store makes directories again.
            if self.target.summary() != summary:
                self.claim.require_visible()

    def fence(self) -> bool:
        try:
            if self.claim.entry() and self._decide(_WITHDRAW) == _WITHDRAW:
                return not self.claim.entry()
            self._copy_out()
        except WordCountError:
            if self.claim.entry():  # Or else an attempt has finished, and cleared up.
                raise
        return True

    def clear(self) -> None:
        self.claim.remove()
        self.work.remove()
        remove_result(self._result)
        self.location.remove()
        # SeaweedFS goes on listing a directory that a late write created, once it is empty.
        for directory in (*self.directories(), self.location):
            directory.remove_if_empty()

    @property
    def _result(self) -> Location:
        return self.location / "result"

    @property
    def _verdict(self) -> Location:
        return self.location / "verdict"

    @property
    def _done(self) -> Location:
        return self.location / "done"

    def _decide(self, verdict: bytes) -> bytes:
        self._verdict.write_once(verdict)
        return self._verdict.read()

    def _read_verdict(self) -> bytes | None:
        return self._verdict.read() if self._verdict.entry() else None

    def _rivals(self) -> list["Copying"]:
        """The other jobs that have begun to commit to this output, and have not finished."""
        others = [
            place for place in hidden_siblings(self.target.location) if place != self.location
        ]
        stagings = (replace(self, location=place) for place in others)
        started = (each for each in stagings if each._plan.entry() and each._is_unfinished())
        return [each for each in started if each._is_for(self.target.location)]

    def _is_unfinished(self) -> bool:
        """A role that may not delete leaves its claim behind, so `done` ends a job too."""
        # In this order, as `clear` deletes the claim before `done`.
        return not self._done.entry() and bool(self.claim.entry())

    def _require_unfinished(self) -> None:
        if not self._is_unfinished():
            raise WordCountError(f"another attempt has written {self.target.location}")

    def _is_for(self, output: Location) -> bool:
        """Long names that begin alike share the names of their siblings."""
        return bool(self.claim.entry()) and self.claim.read() == os.fsencode(output.name)

    def _prepare(self, files: dict[str, Location], summary: Summary) -> None:
        for name, file in self._agree_on(files, summary).items():
            file.copy(self._result / name)
        try:
            self._require_sole_writer()
            if self.target.check() and self.target.summary():
                self._require_delete_permission()
        except WordCountError:
            if self._decide(_WITHDRAW) == _WITHDRAW:  # Or else another attempt is ahead.
                raise

    def _require_delete_permission(self) -> None:
        """Before the verdict, as `publish` cannot be taken back."""
        probe = self._note(b"")
        try:
            probe.remove()
        except WordCountError as error:
            raise WordCountError(
                f"overwriting {self.target.location} needs the permission to delete: {error}"
            ) from error

    def _require_sole_writer(self) -> None:
        """Each job writes its plan before it looks for another's, so two cannot both pass."""
        self.recover()
        for rival in self._rivals():
            if rival._read_verdict() != _WITHDRAW:
                raise WordCountError(
                    f"another job is about to write {self.target.location}: "
                    f"if it was killed, delete {rival.location}"
                )

    def _copy_out(self) -> None:
        try:
            if self._is_unfinished():
                self._replace_output()
        except WordCountError as error:
            raise WordCountError(f"{error}. The new result is whole at {self._result}") from error

    def _replace_output(self) -> None:
        output, summary = self.target.location, Summary.read(self._result)
        names = set(self._result.names())
        replaceable = self.target.get_result_names() if self.target.overwrite else set()
        stale = replaceable.intersection(output.names()) - names
        if not self._is_unfinished():  # So nothing was being cleared away while we looked.
            return
        output.make_directory()
        (output / SUCCESS_NAME).remove()
        try:
            for name in stale:
                self._require_unfinished()
                (output / name).remove()
            for name in [*sorted(names - {SUCCESS_NAME}), SUCCESS_NAME]:
                self._require_unfinished()
                (self._result / name).copy(output / name)
        except WordCountError:
            if self._is_unfinished() or self.target.summary() != summary:
                raise
            (output / SUCCESS_NAME).write(b"")  # A faster attempt had finished: we took its mark.
        self._done.write(b"")
