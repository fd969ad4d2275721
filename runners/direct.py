"""The runner for one machine."""

import threading
from functools import partial
from typing import Any

from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from runners import machine, patches
from runners.errors import OptionsError, RunnerError, as_raised
from runners.options import MemoryOptions, parse_size
from runners.supervision import Supervisor
from runners.workspace import LEAST_WORKER_BYTES, Workspace

# For Beam, the stacks of threads, libraries that load later and, on a first run, the compiler.
_LEAST_RESERVE, _MOST_RESERVE = 160 << 20, 400 << 20
_LAST_BYTES = 16 << 20


class DirectRunner(FnApiRunner):
    """Beam's in-process runner, which fails at its first error and keeps within a limit on memory.

    Beam's own `DirectRunner` would first try to download another engine.
    """

    cancel: threading.Event | None = None
    """Stops the job, as Ctrl-C does."""

    def run_pipeline(self, pipeline: Any, options: Any) -> Any:
        direct, limit = options.view_as(DirectOptions), options.view_as(MemoryOptions).memory_limit
        self._limit = None if limit is None else parse_size(limit)
        self._supervisor = Supervisor(self.cancel)
        self._workspace = Workspace(self._usable(), direct.direct_num_workers or machine.cores())
        direct.direct_num_workers = self._workspace.workers
        work = partial(super().run_pipeline, pipeline, options)
        with self._workspace:
            try:
                return self._supervisor.run(work, self._check)
            except Exception as error:
                cause = as_raised(error)
                # Libraries have many ways to say that they got no memory.
                if isinstance(cause, MemoryError) or self._free() < _LAST_BYTES:
                    raise RunnerError(
                        "this job needs more memory than it may have, even though counts spill "
                        "to disk: give it more, or fewer --workers"
                    ) from cause
        raise cause

    def _free(self) -> int:
        return machine.free_memory(self._limit)

    def _usable(self) -> int:
        usable = self._free() - min(max(self._free() // 3, _LEAST_RESERVE), _MOST_RESERVE)
        if (
            self._limit is not None
            and usable < LEAST_WORKER_BYTES
            and self._free() < machine.free_memory()
        ):
            least = self._limit + LEAST_WORKER_BYTES - usable
            raise OptionsError(f"memory_limit must be at least {(least >> 20) + 16}M here")
        return max(usable, LEAST_WORKER_BYTES // 2)

    def _check(self) -> None:
        # Beam collects its workers' results in order, so an error would wait for all before it.
        if self._supervisor.failures:
            raise self._supervisor.failures[0]
        if self._free() < _LAST_BYTES:
            raise MemoryError

    def _get_bundle_manager(self, context: Any) -> Any:
        for handler in context.worker_handlers:
            if hasattr(handler, "worker"):
                patches.wrap_bundles(handler.worker, self._process_bundle)
        return patches.deal_bundles(super()._get_bundle_manager(context))

    def _process_bundle(self, *arguments: Any) -> Any:
        with self._workspace.lend():
            return self._supervisor.process_bundle(*arguments)
