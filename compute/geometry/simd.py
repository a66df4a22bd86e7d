"""Thirty-two float32 numbers that compiled code treats as one.

The compiler will not keep an ordinary loop's running sums in vector registers; with this type it does, on any
processor. Lanes take the four signs of arithmetic. A comparison gives a whole number with one bit for each lane.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model

from clusterdeck.compute.geometry.compiled import kernel

WIDTH = 32
# Whether lanes take two registers, not four or more.
ROOMY = "+avx512f" in os.environ.get("NUMBA_CPU_FEATURES", get_host_cpu_features())
intrinsic: Any = extending.intrinsic  # its own annotation counts the first argument, which callers leave out
_VECTOR, _WHOLE = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@kernel()
def blank(rows: int) -> np.ndarray:
    """An unfilled array to load lanes from and save them to, with rows that start on cache lines."""
    memory = np.empty((rows + 1) * WIDTH, np.float32)
    skip = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, WIDTH)(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WHOLE(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    array = context.make_array(kind)(context, builder, args[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """One row of an array made by `blank`."""
    return _lanes(array, row), lambda *call: call[1].load(_address(*call), align=4, typ=_VECTOR)


@intrinsic
def save(_: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, row, value), build


@intrinsic
def same(_: Any, number: Any) -> Any:
    """One number in every lane."""
    return _lanes(types.float32), lambda _, builder, __, args: _repeat(builder, args[0])


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def choose(_: Any, bits: Any, a: Any, b: Any) -> Any:
    """Lanes of `a` where a bit is set, and of `b` elsewhere."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.trunc(args[0], ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(mask, args[1], args[2])

    return _lanes(types.int64, a, b), build


@intrinsic
def nudge(_: Any, value: Any, mask: Any, steps: Any) -> Any:
    """Set the bits of `mask` in each positive lane, then move it up by `steps` of its last bit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = builder.or_(builder.bitcast(args[0], _WHOLE), _repeat(builder, args[1]))
        return builder.bitcast(builder.add(whole, _repeat(builder, args[2])), _VECTOR)

    return _lanes(value, types.int32, types.int32), build


def _operation(build: Callable[..., Any], result: Any = _lanes) -> Any:
    """A function of one or two lanes, from the instructions that `build` writes."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return build(builder, *args)

    if build.__code__.co_argcount == 2:
        return intrinsic(lambda _, a: (result(a), code))
    return intrinsic(lambda _, a, b: (result(a, b), code))


def _builtin(builder: Any, name: str, result: Any, value: Any) -> Any:
    kind = ir.FunctionType(result, [_VECTOR])
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, [value], fastmath=("nnan",))


def _comparison(sign: str) -> Any:
    def build(builder: Any, a: Any, b: Any) -> Any:
        return builder.zext(
            builder.bitcast(builder.fcmp_ordered(sign, a, b), ir.IntType(WIDTH)), ir.IntType(64)
        )

    return _operation(build, types.int64)


def _teach(symbol: Callable[..., Any], operation: Any) -> None:
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if a == b == _lanes else None)


size = _operation(lambda builder, a: _builtin(builder, "fabs", _VECTOR, a))
root = _operation(lambda builder, a: _builtin(builder, "sqrt", _VECTOR, a))
least = _operation(
    lambda builder, a: _builtin(builder, "vector.reduce.fmin", ir.FloatType(), a), types.float32
)
larger = _operation(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _operation(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_teach(operator.add, _operation(lambda builder, a, b: builder.fadd(a, b, flags=("contract",))))
_teach(operator.sub, _operation(lambda builder, a, b: builder.fsub(a, b)))
_teach(operator.mul, _operation(lambda builder, a, b: builder.fmul(a, b, flags=("contract",))))
_teach(operator.truediv, _operation(lambda builder, a, b: builder.fdiv(a, b)))
_teach(operator.le, _comparison("<="))
_teach(operator.ne, _comparison("!="))
