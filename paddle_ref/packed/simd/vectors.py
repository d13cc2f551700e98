"""One SIMD register as a Numba type, so that the code above this file is ordinary Python.

Arrays have two axes, and the second must be contiguous. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from paddle_ref.packed.simd.target import LANES

Vector = Any  # for annotations: a vector exists only in compiled code
Four = tuple[Vector, Vector, Vector, Vector]

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_LANE_NUMBERS = ir.Constant(_INTS, list(range(LANES)))
_ZEROS = ir.Constant(_FLOATS, [0.0] * LANES)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_VECTOR = _VectorType("Vector")


def _repeated(builder: Any, scalar: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    lanes = builder.insert_element(lanes, scalar, _INT(0))
    return builder.shuffle_vector(lanes, lanes, ir.Constant(_INTS, None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _on_vectors(emit: Callable[..., Any], *operands: Any) -> tuple[Any, Any]:
    """An instruction on vectors. A number among the operands is put into every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value
            if kind == _VECTOR
            else _repeated(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return _VECTOR(*operands), generate


def _on_memory(emit: Callable[..., Any], result: Any, array: Any, *rest: Any) -> tuple[Any, Any]:
    """An instruction on the address of ``array[row, column]``, which are its first operands."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        address = cgutils.get_item_pointer(context, builder, array, view, values[1:3])
        emitted = emit(builder, address, *values[3:])
        return context.get_dummy_value() if result == types.void else emitted

    return result(array, types.intp, types.intp, *rest), generate


def _as_vector(builder: Any, address: Any) -> Any:
    return builder.bitcast(address, _FLOATS.as_pointer())


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _LANE_NUMBERS, _repeated(builder, builder.trunc(count, _INT)))


@intrinsic
def load(context: Any, array: Any, row: Any, column: Any) -> Any:
    """``array[row, column : column + LANES]``."""
    return _on_memory(lambda b, address: b.load(_as_vector(b, address), align=4), _VECTOR, array)


@intrinsic
def broadcast(context: Any, array: Any, row: Any, column: Any) -> Any:
    """``array[row, column]`` in every lane. Here the array may have any strides."""
    return _on_memory(lambda b, address: _repeated(b, b.load(address)), _VECTOR, array)


@intrinsic
def store(context: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(builder: Any, address: Any, value: Any) -> None:
        builder.store(value, _as_vector(builder, address), align=4)

    return _on_memory(emit, types.void, array, _VECTOR)


@intrinsic
def load_first(context: Any, array: Any, row: Any, column: Any, count: Any) -> Any:
    """Read at most ``count`` lanes, so as to stay inside a row. The others are zero."""

    def emit(builder: Any, address: Any, count: Any) -> Any:
        operands = (_as_vector(builder, address), _INT(4), _first_lanes(builder, count), _ZEROS)
        return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", _FLOATS, *operands)

    return _on_memory(emit, _VECTOR, array, types.intp)


@intrinsic
def store_first(context: Any, array: Any, row: Any, column: Any, count: Any, vector: Any) -> Any:
    """Write at most ``count`` lanes. A masked store is slow on some CPUs, so we avoid it."""

    def emit(builder: Any, address: Any, count: Any, value: Any) -> None:
        address = _as_vector(builder, address)
        with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, part):
            with whole:
                builder.store(value, address, align=4)
            with part:
                operands = (value, address, _INT(4), _first_lanes(builder, count))
                _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *operands)

    return _on_memory(emit, types.void, array, types.intp, _VECTOR)


@intrinsic
def prefetch(context: Any, array: Any, row: Any, column: Any) -> Any:
    """Start to bring a cache line into L2. An address outside the array does no harm."""

    def emit(builder: Any, address: Any) -> None:
        operands = (builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(2), _INT(1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), *operands)

    return _on_memory(emit, types.void, array)


@intrinsic
def zeros(context: Any) -> Any:
    return _on_vectors(lambda builder: _ZEROS)


@intrinsic
def multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, in one instruction where the CPU has it."""
    name = f"llvm.fmuladd.v{LANES}f32"
    return _on_vectors(lambda builder, *abc: _call(builder, name, _FLOATS, *abc), a, b, c)


@intrinsic
def if_less(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, ``then if a < b else otherwise``. NaN is less than nothing."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _on_vectors(emit, a, b, then, otherwise)


@intrinsic
def interleave(context: Any, a: Any, b: Any) -> Any:
    """``a[0], b[0], a[1], b[1], ...``, as two vectors."""
    order = [lane + side * LANES for lane in range(LANES) for side in (0, 1)]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        masks = (ir.Constant(_INTS, order[:LANES]), ir.Constant(_INTS, order[LANES:]))
        halves = [builder.shuffle_vector(*values, mask) for mask in masks]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_VECTOR, 2)(a, b), generate


@intrinsic
def low_bits_as_exponent(context: Any, x: Any) -> Any:
    """The float whose exponent field holds the lowest bits of ``x``."""

    def emit(builder: Any, x: Any) -> Any:
        shifted = builder.shl(builder.bitcast(x, _INTS), ir.Constant(_INTS, [23] * LANES))
        return builder.bitcast(shifted, _FLOATS)

    return _on_vectors(emit, x)


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def operate(context: Any, a: Any, b: Any) -> Any:
        return _on_vectors(lambda builder, a, b: getattr(builder, instruction)(a, b), a, b)

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares it with the lambda
        return (lambda a, b: operate(a, b)) if _VECTOR in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
