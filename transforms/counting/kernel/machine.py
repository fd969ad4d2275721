"""The machine operations that Numba has no name for. Each writes LLVM's code for itself."""

from typing import Any, TypeAlias

from llvmlite import ir

from transforms.counting.kernel.compiler import instruction

Emitter: TypeAlias = Any
Value: TypeAlias = Any
Array: TypeAlias = Any
_I1, _I8, _I32, _I64, _I128 = map(ir.IntType, (1, 8, 32, 64, 128))


def _vector(code: Emitter, array: Array, index: Value, item: Any, lanes: int) -> Value:
    return code.load(code.address(array, index, _I64(lanes)), ir.VectorType(item, lanes))


def _first_bytes(code: Emitter, data: Array, index: Value, count: Value, size: int) -> Any:
    """The integers that make up `size` bytes, of which all after the first `count` are cleared."""
    builder, masks = code.builder, code.constant(b"\xff" * size + bytes(size))
    window = builder.gep(masks, [builder.sub(_I64(size), count)])
    address = code.address(data, index, _I64(size))
    places = [_I64(place) for place in range(0, size, 8)]
    loaded = (
        [code.load(builder.gep(at, [place]), _I64) for at in (address, window)] for place in places
    )
    return [builder.and_(*pair) for pair in loaded]


def _repeated(code: Emitter, value: Value, like: Value) -> Value:
    """A vector with `value` in every lane."""
    item = code.builder.trunc(value, like.type.element)
    first = code.builder.insert_element(like.type(None), item, _I32(0))
    return code.builder.shuffle_vector(first, first, ir.VectorType(_I32, like.type.count)(None))


def _bits(code: Emitter, comparison: str, left: Value, right: Value) -> Value:
    """A comparison of two vectors as one integer, with the first lane in its lowest bit."""
    lanes = code.builder.icmp_unsigned(comparison, left, right)
    return code.builder.zext(code.builder.bitcast(lanes, ir.IntType(left.type.count)), _I64)


@instruction
def byte_swap(code: Emitter, value: Value) -> int:
    return code.builder.bswap(value)


@instruction
def reverse_bits(code: Emitter, value: Value) -> int:
    return code.builder.bitreverse(value)


@instruction
def count_ones(code: Emitter, value: Value) -> int:
    return code.builder.ctpop(value)


@instruction
def trailing_zeros(code: Emitter, value: Value) -> int:
    return code.builder.cttz(value, _I1(0))


@instruction
def shift_right(code: Emitter, value: Value, bits: Value) -> int:
    """A shift that brings in zeros, whatever the sign."""
    return code.builder.lshr(value, bits)


@instruction
def fold_multiply(code: Emitter, left: Value, right: Value) -> int:
    """The two halves of a 128-bit product, XORed: a whole hash round in one multiplication."""
    builder = code.builder
    product = builder.mul(builder.zext(left, _I128), builder.zext(right, _I128))
    return builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), _I64)


@instruction
def prefetch(code: Emitter, array: Array, index: Value) -> None:
    """Starts loading an item into the cache. Any index is harmless."""
    address = code.address(array, index)
    code.call("llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))


@instruction
def pack_64_flags(code: Emitter, flags: Array, index: Value) -> int:
    """`flags[index : index + 64]` as the bits of one integer, the first flag lowest."""
    loaded = _vector(code, flags, index, _I8, 64)
    return _bits(code, "!=", loaded, loaded.type(None))


@instruction
def match_16(code: Emitter, items: Array, index: Value, mask: Value, value: Value) -> int:
    """A bit for each 32-bit item of `items[index : index + 16]`: whether `item & mask == value`."""
    loaded = _vector(code, items, index, _I32, 16)
    masked = code.builder.and_(loaded, _repeated(code, mask, loaded))
    return _bits(code, "==", masked, _repeated(code, value, loaded))


@instruction
def count_below_16(code: Emitter, items: Array, value: Value) -> int:
    """How many of the first 16 integers of `items` are below `value`, all taken as unsigned."""
    loaded = _vector(code, items, _I64(0), _I64, 16)
    return code.builder.ctpop(_bits(code, "<", loaded, _repeated(code, value, loaded)))


@instruction
def equal_64(code: Emitter, data: Array, index: Value, byte: Value) -> int:
    """A bit for each of `data[index : index + 64]`: whether it is `byte`."""
    loaded = _vector(code, data, index, _I8, 64)
    return _bits(code, "==", loaded, _repeated(code, byte, loaded))


@instruction
def below_64(code: Emitter, data: Array, index: Value, byte: Value) -> int:
    """A bit for each of `data[index : index + 64]`: whether it is less than `byte`."""
    loaded = _vector(code, data, index, _I8, 64)
    return _bits(code, "<", loaded, _repeated(code, byte, loaded))


@instruction
def differ_32(code: Emitter, left: Array, left_at: Value, right: Array, right_at: Value) -> int:
    """A bit for each of 32 bytes: whether the two arrays differ there."""
    ours, theirs = _vector(code, left, left_at, _I8, 32), _vector(code, right, right_at, _I8, 32)
    return _bits(code, "!=", ours, theirs)


@instruction
def load_8(code: Emitter, data: Array, index: Value) -> int:
    """Eight bytes as a little-endian integer."""
    return code.load(code.address(data, index, _I64(8)), _I64)


@instruction
def store_8(code: Emitter, data: Array, index: Value, value: Value) -> None:
    code.store(code.address(data, index, _I64(8)), value)


@instruction
def load_32(code: Emitter, data: Array, index: Value, count: Value) -> tuple[int, int, int, int]:
    """As `load_16`, for twice as many."""
    return _first_bytes(code, data, index, count, 32)


@instruction
def load_16(code: Emitter, data: Array, index: Value, count: Value) -> tuple[int, int]:
    """The first `count` of sixteen bytes, which must all exist, as two integers."""
    return _first_bytes(code, data, index, count, 16)


@instruction
def move(code: Emitter, target: Array, at: Value, source: Array, start: Value, size: Value) -> None:
    to, origin = code.address(target, at, size), code.address(source, start, size)
    code.call("llvm.memmove.p0.p0.i64", ir.VoidType(), to, origin, size, _I1(0))


@instruction
def move_64(code: Emitter, target: Array, at: Value, source: Array, start: Value) -> None:
    """Not `move` with a constant, which LLVM would fold into the general call beside it."""
    code.store(code.address(target, at, _I64(64)), _vector(code, source, start, _I8, 64))
