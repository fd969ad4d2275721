"""Keeps machine code on disk. A file is named by all that went into it, and ends in a checksum.

So none can be stale, and one that is damaged, or cannot be written, only costs compiling again.
"""

import hashlib
import os
import sys
import uuid
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from transforms.counting.kernel.compiler import linking
from transforms.counting.kernel.compiler.definitions import Definition

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_CODE_GENERATOR = Path(__file__).with_name("generation.py")


def machine_code(definition: Definition) -> bytes:
    key = hashlib.sha256(definition.fingerprint.encode() + _toolchain()).hexdigest()[:24]
    files = [directory / f"{definition.name}-{key}.kernel" for directory in _directories()]
    for file in files:
        with suppress(OSError):
            stored = file.read_bytes()
            if stored == _sealed(stored[:-_CHECKSUM_BYTES]):
                return stored[:-_CHECKSUM_BYTES]

    from transforms.counting.kernel.compiler.generation import generate

    code = generate(definition)
    for file in files:
        if _try_to_write(file, _sealed(code)):
            break
    return code


def _sealed(code: bytes) -> bytes:
    return code + hashlib.sha256(code).digest()


def _try_to_write(file: Path, content: bytes) -> bool:
    draft = file.with_suffix(f".{uuid.uuid4().hex}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(file)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        return False
    return True


def _directories() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    own = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [Path(__file__).with_name("__pycache__"), Path(own, "beam-wordcount", "kernel")]


@cache
def _toolchain() -> bytes:
    """The processor, the versions of Python and Numba, Numba's settings, and how we call it."""
    numba = find_spec("numba")
    assert numba and numba.origin
    settings = {key: value for key, value in os.environ.items() if key.startswith("NUMBA_")}
    settings.pop("NUMBA_CACHE_DIR", None)
    facts = linking.processor(), sys.version, sorted(settings.items())
    sources = Path(numba.origin).with_name("_version.py"), _CODE_GENERATOR
    return repr(facts).encode() + b"".join(map(Path.read_bytes, sources))
