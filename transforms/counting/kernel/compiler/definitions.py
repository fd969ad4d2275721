"""A kernel function as it is written, and a fingerprint of all that its machine code rests on."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

import numpy as np


@dataclass(eq=False)
class Definition:
    kind: Literal["entry", "helper", "instruction"]
    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return f"{self.function.__module__.rpartition('.')[2]}.{self.function.__name__}"

    @cached_property
    def fingerprint(self) -> str:
        """Taken from the code in memory, which is what would be compiled, and not from files."""
        return hashlib.sha256(repr((self.kind, _describe(self.function))).encode()).hexdigest()

    def used_globals(self) -> dict[str, Any]:
        return _used_globals(self.function)


def _used_globals(function: Callable[..., Any]) -> dict[str, Any]:
    scope = function.__globals__
    return {name: scope[name] for name in _names(function.__code__) if name in scope}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _describe(value: Any) -> Any:
    match value:
        case Definition():
            return value.fingerprint
        case FunctionType() if value.__module__.startswith("transforms."):
            names = list(_names(value.__code__))
            used = [_reached(each, names) for each in _used_globals(value).values()]
            annotations = list(value.__annotations__.values())
            return _describe([value.__code__, value.__defaults__, annotations, used])
        case CodeType():
            return value.co_code, value.co_names, _describe(value.co_consts)
        case type() if hasattr(value, "_fields"):
            return _describe(list(value.__annotations__.items()))
        case list() | tuple():
            return [_describe(item) for item in value]
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
        case FunctionType() | ModuleType():
            return value.__name__
    return repr(value)


def _reached(value: Any, names: list[str]) -> Any:
    """A global or, of one of our modules, the attributes that the code may name."""
    if isinstance(value, ModuleType) and value.__name__.startswith("transforms."):
        return [getattr(value, name) for name in names if hasattr(value, name)]
    return value
