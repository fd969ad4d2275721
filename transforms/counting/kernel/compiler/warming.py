"""Compiles the whole kernel ahead of its use."""

import pkgutil
from importlib import import_module

import transforms.counting
from transforms.counting.kernel.compiler import _Compiled, cache


def warm() -> int:
    """Returns how many functions there are. It fails if their code cannot be stored."""
    modules = pkgutil.walk_packages(transforms.counting.__path__, "transforms.counting.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    definitions = {value._definition for value in values if isinstance(value, _Compiled)}
    for definition in definitions:
        sealed = cache._sealed(cache.machine_code(definition))
        pattern, directories = f"{definition.name}-*.kernel", cache._directories()
        files = (file for directory in directories for file in directory.glob(pattern))
        if not any(file.read_bytes() == sealed for file in files):
            raise OSError(f"cannot write in {directories[0]}: set NUMBA_CACHE_DIR to where we can")
    return len(definitions)
