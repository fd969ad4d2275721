"""Imports Beam without the libraries that no command uses, which would be a third of its start."""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

# Beam and Arrow do without these if they are missing.
_HIDDEN = (
    *("apache_beam.io.aws.s3filesystem", "apache_beam.io.gcp.bigquery"),
    *("bson", "cffi", "pandas", "pymongo"),
)
# Beam insists on these. Each is imported on first use, or when one of these functions is called.
_DEFERRED = {
    "beartype.door": ["is_subhint"],
    "beartype.roar": [],
    "cryptography.fernet": ["Fernet"],
    "fastavro": ["parse_schema", "schemaless_reader", "schemaless_writer"],
    "fastavro.read": ["block_reader"],
    "fastavro.write": ["Writer"],
    "httplib2": [],
    "yaml": [],
}


def import_beam() -> None:
    if "apache_beam" in sys.modules:
        return
    sys.meta_path.insert(0, _Hider())
    stand_ins = {name: _StandIn(name) for name in _DEFERRED if name not in sys.modules}
    if "beartype.roar" in stand_ins:
        vars(stand_ins["beartype.roar"])["BeartypeDoorException"] = Exception
    sys.modules.update(stand_ins)
    try:
        import_module("apache_beam")
    finally:
        for name in stand_ins:
            sys.modules.pop(name, None)


class _Hider:
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name in _HIDDEN:
            raise ModuleNotFoundError(name, name=name)


class _StandIn(ModuleType):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        vars(self).update({function: self._deferred(function) for function in _DEFERRED[name]})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._module(), name)

    def _deferred(self, name: str) -> Callable[..., Any]:
        return lambda *arguments, **options: getattr(self._module(), name)(*arguments, **options)

    def _module(self) -> ModuleType:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return import_module(self.__name__)
