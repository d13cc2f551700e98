"""The instructions that int8 arithmetic needs, beside those of ``vectors``."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from paddle_ref.packed.simd.target import GROUP, LANES, UNSIGNED_SHIFT
from paddle_ref.packed.simd.vectors import (
    FLOATS,
    INTS,
    VECTOR,
    call_llvm,
    on_memory,
    on_vectors,
)


def _every_lane(kind: Any, number: float) -> Any:
    return ir.Constant(kind, [number] * LANES)


def _size_bits(builder: Any, x: Any) -> Any:
    """The bits of ``abs(x)``. As integers they sort like the floats, with NaN above infinity."""
    return builder.and_(builder.bitcast(x, INTS), _every_lane(INTS, 2**31 - 1))


@intrinsic
def larger_size(context: Any, a: Any, b: Any) -> Any:
    """Lane by lane, the larger of ``abs(a)`` and ``abs(b)``. It is NaN if either one is."""

    def emit(builder: Any, *pair: Any) -> Any:
        sizes = [_size_bits(builder, each) for each in pair]
        return builder.bitcast(call_llvm(builder, f"llvm.smax.v{LANES}i32", INTS, *sizes), FLOATS)

    return on_vectors(emit, a, b)


@intrinsic
def largest_lane(context: Any, sizes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, bits = f"llvm.vector.reduce.smax.v{LANES}i32", _size_bits(builder, values[0])
        return builder.bitcast(call_llvm(builder, name, ir.IntType(32), bits), ir.FloatType())

    return types.float32(VECTOR), generate


@intrinsic
def store_rounded(context: Any, array: Any, row: Any, column: Any, x: Any) -> Any:
    """Round each lane to a whole number, and store ``GROUP`` of those in each word."""

    def emit(builder: Any, address: Any, x: Any) -> None:
        # Adding this rounds a float32 to a whole number, and leaves that in its lowest bits.
        rounded = builder.fadd(x, _every_lane(FLOATS, 1.5 * 2**23 + UNSIGNED_SHIFT))
        narrow = ir.VectorType(ir.IntType(32 // GROUP), LANES)
        numbers = builder.trunc(builder.bitcast(rounded, INTS), narrow)
        builder.store(numbers, builder.bitcast(address, narrow.as_pointer()), align=4)

    return on_memory(emit, types.void, array, VECTOR)


@intrinsic
def difference_as_floats(context: Any, a: Any, b: Any) -> Any:
    """``a - b``, where each lane holds one whole number."""

    def emit(builder: Any, *pair: Any) -> Any:
        return builder.sitofp(builder.sub(*(builder.bitcast(x, INTS) for x in pair)), FLOATS)

    return on_vectors(emit, a, b)


@intrinsic
def as_floats(context: Any, words: Any) -> Any:
    """Reinterpret the bits as float32."""
    return on_vectors(lambda builder, bits: bits, words)
