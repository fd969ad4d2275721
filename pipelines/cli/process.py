"""Settings for a process that runs one command and ends."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
from typing import Any

_BEGAN = time.monotonic() - time.process_time()  # Python has done nothing but compute so far.
_AMPLE_BYTES = 3 << 30
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class Stop(threading.Event):
    """Set by the first signal that asks us to end, which also raises `KeyboardInterrupt`."""

    number: int = signal.SIGINT
    _is_armed = True

    def disarm(self) -> None:
        """From now on the outcome stands, whatever signal comes."""
        self._is_armed = False

    def handle(self, number: int, _frame: Any) -> None:
        if self._is_armed:
            self.disarm()  # A second signal must not cut the clean-up short.
            self.number = number
            self.set()
            raise KeyboardInterrupt


def seconds() -> float:
    return time.monotonic() - _BEGAN


def prepare(stop: Stop) -> None:
    sys.unraisablehook = lambda _: None  # A signal in a finalizer still stops the job, by `stop`.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop.handle)
    _hold_closed_streams()
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Unused, and its threads spin at import.
    # Arrow's own allocator reserves 1 GB, which counts against `ulimit`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(2_000_000)  # Importing makes many objects and no garbage.


def _hold_closed_streams() -> None:
    """Else a file of ours would take their place. Each is opened the wrong way, so it fails."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDONLY if number else os.O_WRONLY), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))


def tune_allocator(free_memory: int) -> None:
    """Has glibc hand what one thread frees to the next, as fresh pages are slow to touch.

    If memory is scarce, it gives back large blocks at once instead.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        is_scarce = free_memory < _AMPLE_BYTES
        mallopt(_M_ARENA_MAX, 1 if is_scarce else max((os.cpu_count() or 1) // 4, 1))
        mallopt(_M_MMAP_THRESHOLD, (2 if is_scarce else 32) << 20)
        mallopt(_M_TRIM_THRESHOLD, (16 if is_scarce else 256) << 20)
