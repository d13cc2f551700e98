"""One SIMD register as a Numba type, so that the code above this file is ordinary Python.

Arrays have two axes, and the second must be contiguous. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.binding import llvm_version_info as LLVM_VERSION
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from paddle_ref.packed.simd.target import GROUP, LANES, MULTIPLY_PAIRS

Vector = Any  # for annotations: a vector exists only in compiled code
Four = tuple[Vector, Vector, Vector, Vector]

_INT = ir.IntType(32)
FLOATS, INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_LANE_NUMBERS = ir.Constant(INTS, list(range(LANES)))
_ZEROS = ir.Constant(FLOATS, [0.0] * LANES)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


# A vector of words has the same bits, but is loaded from an int32 array, which is an int8 pack.
VECTOR, WORDS = _VectorType("Vector"), _VectorType("Words")


def _repeated(builder: Any, scalar: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    lanes = builder.insert_element(lanes, scalar, _INT(0))
    return builder.shuffle_vector(lanes, lanes, ir.Constant(INTS, None))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def on_vectors(emit: Callable[..., Any], *operands: Any) -> tuple[Any, Any]:
    """Define an instruction on vectors. An operand that is a number is copied to every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value
            if kind in (VECTOR, WORDS)
            else _repeated(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return VECTOR(*operands), generate


def on_memory(emit: Callable[..., Any], result: Any, array: Any, *rest: Any) -> tuple[Any, Any]:
    """Define an instruction on the address of ``array[row, column]``. Those are its first
    operands.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        address = cgutils.get_item_pointer(context, builder, array, view, values[1:3])
        emitted = emit(builder, address, *values[3:])
        return context.get_dummy_value() if result == types.void else emitted

    return result(array, types.intp, types.intp, *rest), generate


def _as_vector(builder: Any, address: Any) -> Any:
    return builder.bitcast(address, FLOATS.as_pointer())


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _LANE_NUMBERS, _repeated(builder, builder.trunc(count, _INT)))


@intrinsic
def load(context: Any, array: Any, row: Any, column: Any) -> Any:
    """``array[row, column : column + LANES]``."""
    kind = WORDS if array.dtype == types.int32 else VECTOR
    return on_memory(lambda b, address: b.load(_as_vector(b, address), align=4), kind, array)


@intrinsic
def broadcast(context: Any, array: Any, row: Any, column: Any) -> Any:
    """``array[row, column]`` in every lane. Here the array may have any strides."""
    return on_memory(lambda b, address: _repeated(b, b.load(address)), VECTOR, array)


@intrinsic
def store(context: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(builder: Any, address: Any, value: Any) -> None:
        builder.store(value, _as_vector(builder, address), align=4)

    return on_memory(emit, types.void, array, VECTOR)


@intrinsic
def load_first(context: Any, array: Any, row: Any, column: Any, count: Any) -> Any:
    """Read at most ``count`` lanes, so as to stay inside a row. The others are zero."""

    def emit(builder: Any, address: Any, count: Any) -> Any:
        operands = (_as_vector(builder, address), _INT(4), _first_lanes(builder, count), _ZEROS)
        return call_llvm(builder, f"llvm.masked.load.v{LANES}f32.p0", FLOATS, *operands)

    return on_memory(emit, VECTOR, array, types.intp)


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
                call_llvm(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *operands)

    return on_memory(emit, types.void, array, types.intp, VECTOR)


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """The address of each lane of a gather or a scatter, and which lanes exist."""
    array, offsets = (
        context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 3)
    )
    start = cgutils.get_item_pointer(context, builder, signature.args[0], array, values[1:3])
    exist = _first_lanes(builder, builder.extract_value(offsets.shape, 1))
    operands = (
        builder.bitcast(offsets.data, INTS.as_pointer()),
        _INT(4),
        exist,
        ir.Constant(INTS, None),
    )
    steps = call_llvm(builder, f"llvm.masked.load.v{LANES}i32.p0", INTS, *operands)
    addresses = builder.gep(start, [_INT(0)])  # LLVM takes a vector here, but llvmlite does not
    addresses.indices, addresses.type = [steps], ir.VectorType(start.type, LANES)
    return addresses, exist


@intrinsic
def gather(context: Any, array: Any, row: Any, column: Any, offsets: Any) -> Any:
    """``array[row, column + offsets[0, :LANES]]``. Lanes without an offset are zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses, exist = _addresses(context, builder, signature, values)
        name = f"llvm.masked.gather.v{LANES}f32.v{LANES}p0"
        return call_llvm(builder, name, FLOATS, addresses, _INT(4), exist, _ZEROS)

    return VECTOR(array, types.intp, types.intp, offsets), generate


@intrinsic
def scatter(context: Any, array: Any, row: Any, column: Any, offsets: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses, exist = _addresses(context, builder, signature, values)
        name = f"llvm.masked.scatter.v{LANES}f32.v{LANES}p0"
        call_llvm(builder, name, ir.VoidType(), values[4], addresses, _INT(4), exist)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp, offsets, VECTOR), generate


@intrinsic
def prefetch(context: Any, array: Any, row: Any, column: Any) -> Any:
    """Start to bring a cache line into L2. An address outside the array does no harm."""

    def emit(builder: Any, address: Any) -> None:
        operands = (builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(2), _INT(1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), *operands)

    return on_memory(emit, types.void, array)


@intrinsic
def zeros(context: Any) -> Any:
    return on_vectors(lambda builder: _ZEROS)


@intrinsic
def multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, in one instruction if the CPU has one.

    If ``b`` holds words (several small integers in each lane), each lane adds a dot product.
    """
    if b == WORDS:
        return on_vectors(_add_dot_products, a, b, c)
    name = f"llvm.fmuladd.v{LANES}f32"
    return on_vectors(lambda builder, *abc: call_llvm(builder, name, FLOATS, *abc), a, b, c)


def _add_dot_products(builder: Any, *operands: Any) -> Any:
    """In each lane, multiply the whole numbers in a word of ``a`` by those of ``b``, and add."""
    a, b, sums = (builder.bitcast(each, INTS) for each in operands)
    if GROUP == 4:
        name = f"llvm.x86.avx512.vpdpbusd.{32 * LANES}"
        numbers = ir.VectorType(ir.IntType(8), 4 * LANES) if LLVM_VERSION >= (22,) else INTS
        pair = (builder.bitcast(each, numbers) for each in (a, b))
        return builder.bitcast(call_llvm(builder, name, INTS, sums, *pair), FLOATS)
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    if MULTIPLY_PAIRS:
        dots = call_llvm(
            builder, MULTIPLY_PAIRS, INTS, *(builder.bitcast(x, halves) for x in (a, b))
        )
    else:
        products = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in (a, b)))
        picks = (ir.Constant(INTS, list(range(side, 2 * LANES, 2))) for side in (0, 1))
        dots = builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))
    return builder.bitcast(builder.add(sums, dots), FLOATS)


@intrinsic
def square_root(context: Any, x: Any) -> Any:
    return on_vectors(lambda builder, x: call_llvm(builder, f"llvm.sqrt.v{LANES}f32", FLOATS, x), x)


@intrinsic
def first_lanes(context: Any, x: Any, count: Any) -> Any:
    """``x`` with zeros from the lane ``count`` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(_first_lanes(builder, values[1]), values[0], _ZEROS)

    return VECTOR(VECTOR, types.intp), generate


@intrinsic
def sum_of_lanes(context: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, kind = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()
        total = call_llvm(builder, name, kind, kind(0), values[0])
        total.fastmath.add("reassoc")  # so that halves of the vector are added, and not lanes
        return total

    return types.float32(VECTOR), generate


@intrinsic
def if_less(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, ``then if a < b else otherwise``. A comparison with NaN is false."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return on_vectors(emit, a, b, then, otherwise)


@intrinsic
def interleave(context: Any, a: Any, b: Any) -> Any:
    """``a[0], b[0], a[1], b[1], ...``, as two vectors."""
    order = [lane + side * LANES for lane in range(LANES) for side in (0, 1)]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        masks = (ir.Constant(INTS, order[:LANES]), ir.Constant(INTS, order[LANES:]))
        halves = [builder.shuffle_vector(*values, mask) for mask in masks]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(VECTOR, 2)(a, b), generate


@intrinsic
def low_bits_as_exponent(context: Any, x: Any) -> Any:
    """The float whose exponent field holds the lowest bits of ``x``."""

    def emit(builder: Any, x: Any) -> Any:
        shifted = builder.shl(builder.bitcast(x, INTS), ir.Constant(INTS, [23] * LANES))
        return builder.bitcast(shifted, FLOATS)

    return on_vectors(emit, x)


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def operate(context: Any, a: Any, b: Any) -> Any:
        return on_vectors(lambda builder, a, b: getattr(builder, instruction)(a, b), a, b)

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares it with the lambda
        return (lambda a, b: operate(a, b)) if VECTOR in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
