"""Has Numba compile a function, and gives it an entry that needs nothing of Numba to run."""

from functools import cache
from types import FunctionType, ModuleType
from typing import Any, get_args

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from transforms.counting.kernel.compiler.definitions import Definition
from transforms.counting.kernel.compiler.linking import ENTRY_NAME

# Without Numba's runtime, passing an array to a helper costs no atomic reference count.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_OPTIONS |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_I8, _I32, _I64 = map(ir.IntType, (8, 32, 64))
_POINTER = _I8.as_pointer()
# Python's Py_buffer, and the fields of it that we read.
_BUFFER = ir.LiteralStructType([*[_POINTER] * 2, *[_I64] * 2, *[_I32] * 2, *[_POINTER] * 5])
_DATA, _ITEM_SIZE, _DIMENSIONS, _SHAPE = 0, 3, 5, 7
_CONTIGUOUS = 0x38


@global_compiler_lock
def generate(definition: Definition) -> bytes:
    """An object file, for `linking.link`."""
    *parameters, returned = map(_numba_type, definition.function.__annotations__.values())
    dispatcher, signature = _for_numba(definition), returned(*parameters)
    dispatcher.compile(signature)
    body = dispatcher.overloads[signature.args]
    library = body.target_context.codegen().create_library(definition.name)
    library.enable_object_caching()
    module = library.create_ir_module(definition.name)
    _Entry(module, body).write()
    library.add_ir_module(module)
    library.add_linking_library(body.library)
    library.finalize()
    _, _, (code, _) = library.serialize_using_object_code()
    return code


class Emitter:
    """What an instruction writes with: LLVM's builder, and access to the arrays it was given."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self.builder = context, builder

    def address(self, array: Any, index: Any, length: Any = None) -> Any:
        """Points at `array[index : index + length]`, which is checked under NUMBA_BOUNDSCHECK."""
        builder = self.builder
        if length is not None and self._context.enable_boundscheck:
            limit = builder.add(array.nitems, _I64(1))
            for edge in (index, builder.add(index, length)):
                cgutils.do_boundscheck(self._context, builder, edge, limit)
        return builder.bitcast(builder.gep(array.data, [index]), _POINTER)

    def load(self, address: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1)

    def store(self, address: Any, value: Any) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def constant(self, content: bytes) -> Any:
        return self._context.insert_const_bytes(self.builder.module, content)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)


def _numba_type(annotation: Any) -> Any:
    if annotation is None:
        return types.none
    if annotation in (int, bool):
        return types.int64
    if hasattr(annotation, "_fields"):
        fields = list(map(_numba_type, annotation.__annotations__.values()))
        return types.BaseTuple.from_types(fields, annotation)
    if hasattr(annotation, "__metadata__"):
        item, dimensions = annotation.__metadata__
        return types.Array(numba.from_dtype(np.dtype(item)), dimensions, "C")
    return types.UniTuple(types.int64, len(get_args(annotation)))


@cache
def _for_numba(definition: Definition) -> Any:
    if definition.kind == "instruction":
        return _intrinsic(definition)
    original = definition.function
    scope = {name: _resolved(value) for name, value in definition.used_globals().items()}
    scope["__name__"] = original.__module__
    function = FunctionType(original.__code__, scope, argdefs=original.__defaults__)
    return numba.njit(function, forceinline=definition.kind == "helper", **_OPTIONS)


def _resolved(value: Any) -> Any:
    if isinstance(value, ModuleType) and value.__name__.startswith("transforms."):
        module = ModuleType(value.__name__)
        setattr(module, "__getattr__", lambda name: _resolved(getattr(value, name)))  # noqa: B010
        return module
    return _for_numba(value) if isinstance(value, Definition) else value


def _intrinsic(definition: Definition) -> Any:
    returned = _numba_type(definition.function.__annotations__["return"])

    def emit(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(
                signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
            )
        ]
        result = definition.function(Emitter(context, builder), *arguments)
        is_tuple = isinstance(returned, types.UniTuple)
        return context.make_tuple(builder, returned, result) if is_tuple else result

    return intrinsic(lambda _, *kinds: (returned(types.StarArgTuple.from_types(kinds)), emit))


class _Entry:
    """Unpacks Python's arguments, refusing any of another shape, and calls without the GIL."""

    def __init__(self, module: Any, body: Any) -> None:
        self._body, self._context = body, body.target_context
        self._entry = ir.Function(module, ir.FunctionType(_I32, [_POINTER] * 2), ENTRY_NAME)
        self._builder = ir.IRBuilder(self._entry.append_basic_block())
        self._code = Emitter(self._context, self._builder)
        self._end = self._entry.append_basic_block()
        self._buffers: list[Any] = []

    def write(self) -> None:
        builder, code, signature = self._builder, self._code, self._body.signature
        arguments, results = self._entry.args
        failed = cgutils.alloca_once_value(builder, _I32(0))
        values = self._items(arguments, signature.args)
        thread = code.call("PyEval_SaveThread", _POINTER)
        status, result = self._context.call_internal_no_propagate(
            builder, self._body.fndesc, signature, values
        )
        code.call("PyEval_RestoreThread", ir.VoidType(), thread)
        code.store(results, result)
        builder.store(builder.zext(status.is_error, _I32), failed)
        builder.branch(self._end)
        builder.position_at_end(self._end)
        for buffer in self._buffers:
            code.call("PyBuffer_Release", ir.VoidType(), buffer)
        builder.ret(builder.load(failed))

    def _items(self, items: Any, kinds: Any) -> list[Any]:
        values = []
        for index, kind in enumerate(kinds):
            item = self._checked("PyTuple_GetItem", _POINTER, items, _I64(index))
            if isinstance(kind, types.Array):
                values.append(self._array(item, kind))
            elif isinstance(kind, types.BaseTuple):
                fields = self._items(item, kind)
                values.append(self._context.make_tuple(self._builder, kind, fields))
            else:
                values.append(self._checked("PyLong_AsLongLong", _I64, item))
        return values

    def _array(self, item: Any, kind: Any) -> Any:
        builder, context = self._builder, self._context
        buffer = cgutils.alloca_once(builder, _BUFFER)
        with builder.goto_block(self._entry.entry_basic_block):
            builder.store(_BUFFER(None), buffer)  # So that it can be released, however far we get.
        self._buffers.append(buffer)
        self._checked("PyObject_GetBuffer", _I32, item, buffer, _I32(_CONTIGUOUS))
        fields = cgutils.unpack_tuple(builder, builder.load(buffer), len(_BUFFER.elements))
        item_size = _I64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        other_items = builder.icmp_signed("!=", fields[_ITEM_SIZE], item_size)
        other_shape = builder.icmp_signed("!=", fields[_DIMENSIONS], _I32(kind.ndim))
        with builder.if_then(builder.or_(other_items, other_shape), likely=False):
            self._code.call("PyErr_BadArgument", _I32)
            builder.branch(self._end)
        lengths = self._code.load(fields[_SHAPE], ir.ArrayType(_I64, kind.ndim))
        shape = cgutils.unpack_tuple(builder, lengths)
        array = context.make_array(kind)(context, builder)
        context.populate_array(
            array,
            data=builder.bitcast(fields[_DATA], array.data.type),
            shape=shape,
            strides=[*(builder.mul(width, item_size) for width in shape[1:]), item_size],
            itemsize=item_size,
            meminfo=None,
        )
        return array._getvalue()

    def _checked(self, name: str, result: Any, *arguments: Any) -> Any:
        """Calls Python, and ends the entry if that raised."""
        value = self._code.call(name, result, *arguments)
        raised = cgutils.is_not_null(self._builder, self._code.call("PyErr_Occurred", _POINTER))
        with self._builder.if_then(raised, likely=False):
            self._builder.branch(self._end)
        return value
