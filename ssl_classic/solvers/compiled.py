"""Compile a loop with Numba, which is slow to import: import this only for a large job.

Numba turns a short loop into scalar code, and keeps its sums in memory. So the innermost loops use
vectors: values of a fixed number of lanes, which LLVM puts in the processor's widest registers.
They have ``+``, ``-``, ``*``, ``/``, ``min`` and ``max``; the right operand may be a number.
"""

import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import config, njit, types
from numba.extending import intrinsic, models, overload, register_model

from ..arrays import Array

#: A tuple as long as a vector. Its length is part of its type, so the compiler knows it.
Lanes: TypeAlias = tuple[int, ...]
_FEATURES = config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
#: The single-precision lanes of two registers. Four such vectors keep the processor busy.
WIDTH = 32 if "+avx512f" in _FEATURES else 16


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return ``njit``, with the machine code kept on disk if the user can write anywhere."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        # Numba notices edits to the function's own file only. The name extends that to this one.
        function.__qualname__ += f"_{zlib.crc32(Path(__file__).read_bytes())}"
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # neither the package nor the home folder is writable
            return njit(nogil=True, **options)(function)

    return decorate


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """Return an empty array that starts a cache line. A vector across two is slow to load."""
    memory = np.empty(size := np.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: size - 64].view(dtype).reshape(shape)


class _Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.count))


@intrinsic
def load(_: Any, A: Any, at: Any, lanes: Any) -> Any:
    """Return the vector ``A.flat[at : at + len(lanes)]``. A is in C order; nothing is checked."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, call, values, call.return_type), align=4)

    return _Vector(A.dtype, len(lanes))(A, types.int64, lanes), generate


@intrinsic
def store(_: Any, A: Any, at: Any, vector: Any) -> Any:
    """Write a vector to ``A.flat[at:]``."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, call, values, vector), align=4)

    return types.void(A, types.int64, vector), generate


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """Return the sum of a vector's lanes."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        zero = values[0].type.element(0)
        return _call(builder, "llvm.vector.reduce.fadd", zero, values[0])

    return vector.dtype(vector), generate


@intrinsic
def below(_: Any, vector: Any, bar: Any) -> Any:
    """Return an integer whose bit i says whether lane i is less than ``bar``."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        is_less = builder.fcmp_ordered("<", *_as_vectors(context, builder, call, values))
        return builder.zext(builder.bitcast(is_less, ir.IntType(vector.count)), ir.IntType(64))

    return types.int64(vector, bar), generate


@intrinsic
def shifted(_: Any, before: Any, vector: Any) -> Any:
    """Return the last lane of ``before``, followed by all lanes of ``vector`` but its last."""
    lanes = range(vector.count - 1, 2 * vector.count - 1)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), list(lanes))
    return vector(before, vector), lambda _, builder, __, v: builder.shuffle_vector(*v, mask)


@intrinsic
def tagged(_: Any, vector: Any, mask: Any, tag: Any) -> Any:
    """Return a vector of doubles with the bits in ``mask`` of each lane replaced by ``tag``."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        mask, new = (_repeated(builder, bits, vector.count) for bits in values[1:])
        bits = builder.and_(builder.bitcast(values[0], mask.type), builder.not_(mask))
        return builder.bitcast(builder.or_(bits, new), values[0].type)

    return vector(vector, types.int64, types.int64), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Return the position of an integer's lowest bit that is set."""
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


def _address(context: Any, builder: Any, call: Any, values: Any, vector: _Vector) -> Any:
    data = context.make_array(call.args[0])(context, builder, values[0]).data
    pointer = context.get_value_type(vector).as_pointer()
    return builder.bitcast(builder.gep(data, [values[1]]), pointer)


def _as_vectors(context: Any, builder: Any, call: Any, values: Any) -> tuple[Any, Any]:
    """Return both operands, with a number on the right repeated in every lane."""
    (left, right), (vector, other) = values, call.args
    if other != vector:
        right = _repeated(builder, context.cast(builder, right, other, vector.dtype), vector.count)
    return left, right


def _repeated(builder: Any, number: Any, count: int) -> Any:
    vector = ir.VectorType(number.type, count)(None)
    for lane in range(count):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _call(builder: Any, name: str, a: Any, b: Any) -> Any:
    name += f".v{b.type.count}{b.type.element.intrinsic_name}"
    function = builder.module.declare_intrinsic(name, (), ir.FunctionType(a.type, [a.type, b.type]))
    return builder.call(function, [a, b], fastmath=["nnan", "nsz", "reassoc"])


def _define(function: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        a, b = _as_vectors(context, builder, call, values)
        if hasattr(builder, instruction):
            return getattr(builder, instruction)(a, b, flags=["contract"])
        return _call(builder, instruction, a, b)

    apply = intrinsic(lambda _, a, b: (a(a, b), generate))
    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _Vector) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
_define(min, "llvm.minnum")
_define(max, "llvm.maxnum")
