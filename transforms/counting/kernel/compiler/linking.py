"""Loads machine code into this process."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding as llvm

ENTRY_NAME = "kernel_entry"
"""Takes a tuple of arguments and a place for the results. Returns 1 if a bounds check fails."""
_ENTRY_TYPE = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.py_object, ctypes.c_void_p)


def link(code: bytes) -> Callable[..., int]:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target().create_target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    entry = _ENTRY_TYPE(engine.get_function_address(ENTRY_NAME))
    engine.detach()  # Never freed, as threads may be in the code while Python exits.
    return entry


def export(name: str, function: Any) -> None:
    """Lets compiled code call a function that ctypes has loaded."""
    llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)


def processor() -> tuple[str, ...]:
    return _target().triple, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@cache
def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple())
