"""Turns the kernel's Python into machine code, on first use.

Compiled functions release the GIL and never allocate: their callers pass in the arrays to fill.
Their annotations are binding. Integers are all int64, because Numba turns a mix of signed and
unsigned into floats. Numba itself is imported only when the cache lacks a function.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_args

from transforms.counting.kernel.compiler import cache, linking
from transforms.counting.kernel.compiler.definitions import Definition

Function = TypeVar("Function", bound=Callable[..., Any])

_LOADING = threading.Lock()


def compiled(function: Function) -> Function:
    """Marks a function that Python calls, with arrays, integers and named tuples of them."""
    return cast(Function, _Compiled(function))


def inlined(function: Function) -> Function:
    """Marks a helper that only compiled functions call."""
    return cast(Function, Definition("helper", function))


def instruction(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a helper that writes LLVM's code itself, with the `Emitter` that it gets first."""
    return cast(Callable[..., Any], Definition("instruction", emit))


class _Compiled:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._definition = Definition("entry", function)
        self._entry: Callable[..., int] | None = None
        self._returns = function.__annotations__["return"]
        self._results = ctypes.c_int64 * max(len(get_args(self._returns)), 1)

    def __call__(self, *arguments: Any) -> Any:
        results = self._results()
        if (self._entry or self._load())(arguments, results):
            raise IndexError(f"{self._definition.name} reached outside an array")
        if self._returns is None:
            return None
        return tuple(results) if len(results) > 1 else results[0]

    def _load(self) -> Callable[..., int]:
        with _LOADING:
            if self._entry is None:
                self._entry = linking.link(cache.machine_code(self._definition))
            return self._entry
