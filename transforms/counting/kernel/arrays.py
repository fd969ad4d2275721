"""The kinds of array that compiled functions take. Each is contiguous, of one item type."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Bytes = Annotated[NDArray[np.uint8], "uint8", 1]
Flags = Annotated[NDArray[np.bool_], "bool", 1]
Units = Annotated[NDArray[np.uint16], "uint16", 1]
Ids = Annotated[NDArray[np.uint32], "uint32", 1]
Integers = Annotated[NDArray[np.int64], "int64", 1]
Matrix = Annotated[NDArray[np.int64], "int64", 2]

unsigned: Any = np.uint64
"""An unsigned index spares Numba's test for a negative one."""


def as_bytes(buffer: Any) -> Bytes:
    return np.frombuffer(buffer, np.uint8)
