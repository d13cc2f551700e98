"""Records one call of an op: its attributes, and what is known about the shapes of its results."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import int32, int64, promote
from paddle_ref.core.nests import flattened, mapped
from paddle_ref.core.phi import schema
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.formats.host import MEASURES
from paddle_ref.inference.formats.pir_ops import tensor_attrs
from paddle_ref.jit.forms import FORMS
from paddle_ref.jit.numbers import Traced, is_live, plain
from paddle_ref.jit.program import Depends, Kind, Unknown, Value
from paddle_ref.kernels.lowering import CALLS, SCALAR_TYPES, Operand, read_attrs, result_shapes
from paddle_ref.kernels.seeds import is_random
from paddle_ref.kernels.shapes import is_known

# For these ops, the size along `axis` decides the number of results, or their number of axes.
_NEED_SIZES = {
    "squeeze": "which axes squeeze drops depends on the size of an input. Name those of size 1.",
    "unbind": "",
}
_WIDE_ENOUGH = (int32, int64)  # for any size
_TRAINS = (
    "{} behaves as in training, even in eval mode, but an exported model keeps no state and "
    "drops nothing out. Put its layer into eval mode, or call it with training=self.training."
)


def call(
    trace: Any, op: str, inputs: Sequence[Any], given: dict[str, Any], run: Callable[..., Any]
) -> Any:
    """Run the op on the example, add a node to the graph, and bind the results to that node."""
    if not trace.concerns(inputs, given):
        return run(op, inputs, given)
    if op not in CALLS or not schema(op):
        trace.refuse(f"the op {op} cannot be exported.")
    place = given.pop("place", None)
    attrs = examples = read_attrs(op, given)
    if not _are_plain(attrs):
        attrs = mapped(_as_numbers, attrs)
        examples = mapped(plain, attrs)
    if op in FORMS and (other := FORMS[op](*inputs, **attrs)) is not None:
        return other
    values: list[Any] = [
        x if x is None else trace.bindings.read(trace, checks.tensor(op, x)) for x in inputs
    ]
    results = trace.untraced(run, op, inputs, examples | {"place": place})
    tensors = [x for x in checks.listed(results) if x is not None]

    _refuse_what_no_file_says(trace, op, inputs, attrs)
    numbers, written = [], attrs
    if attrs is not examples:
        attrs = {name: _attribute(trace, op, name, attr) for name, attr in attrs.items()}
        numbers, written = list(filter(is_live, flattened(attrs))), mapped(trace.computed, attrs)
    kinds = functools.partial(_kinds, op, values, attrs, numbers, inputs, tensors)
    outputs = trace.add(op, _in_one_dtype(trace, op, values), written, kinds)
    if op in MEASURES or (len(values) == 1 and values[0].sizes is not None and not numbers):
        _follow_sizes(trace, op, values[0], outputs, lambda x: run(op, [x], dict(examples)))
    for tensor, value in zip(tensors, outputs, strict=False):
        trace.bindings.bind(trace, tensor._dense, value)
    return results


def _are_plain(attrs: dict[str, Any]) -> bool:
    """Most calls have no tensor, no traced number and no NaN among their attributes."""
    for attr in attrs.values():
        for entry in attr if type(attr) is tuple else (attr,):
            if type(entry) not in SCALAR_TYPES or entry != entry:
                return False
    return True


def _as_numbers(attr: Any) -> Any:
    return attr.tolist() if isinstance(attr, Tensor | np.ndarray | np.generic) else attr


def _refuse_what_no_file_says(
    trace: Any, op: str, inputs: Sequence[Any], attrs: dict[str, Any]
) -> None:
    if not attrs.get("is_test", True) and attrs.get("dropout_prob", True):
        trace.refuse(_TRAINS.format(op))
    if op in _NEED_SIZES:
        for axis in checks.axes_of(op, attrs["axis"], inputs[0].ndim):
            trace.exits.pin(inputs[0].shape[axis], problem=_NEED_SIZES[op])


def _attribute(trace: Any, op: str, name: str, attr: Any) -> Any:
    """Keep a traced attribute if the file format accepts a tensor for it. Otherwise fix
    its value.
    """
    for number in flattened(attr):
        if type(number) is float and math.isnan(number):
            trace.refuse(f"the {name} of {op} is NaN, which Paddle cannot read from a file.")
        if is_live(number) and (name == "axis" or name not in tensor_attrs(_in_file(op))):
            problem = (
                f"the {name} of {op} depends on an input, but Paddle's op takes a constant only. "
                "Give the size in input_spec."
            )
            return mapped(functools.partial(trace.exits.pin, problem=problem), attr)
    return attr


def _in_file(op: str) -> str:
    return "full_with_tensor" if op == "full" else op


def _in_one_dtype(trace: Any, op: str, values: list[Any]) -> list[Any]:
    """Dispatch promotes the inputs implicitly, but an exported model needs explicit casts."""
    if len({value.dtype for value in values if value}) < 2:
        return values
    voters = [v for i, v in enumerate(values) if v and not OPS[op].keeps_dtype(i)]
    voters = voters if len(values) == 2 else [v for v in voters if v.dtype.kind == "float"]
    if len(voters) < 2:
        return values
    dtype = functools.reduce(promote, [value.dtype for value in voters])
    return [trace.cast(value, dtype) if value in voters else value for value in values]


def _kinds(
    op: str,
    values: list[Any],
    attrs: dict[str, Any],
    numbers: list[Traced],
    inputs: Sequence[Any],
    results: list[Tensor],
) -> list[Kind]:
    """The dtype and shape of each result. An axis is static only if the shape rule proves it."""
    read = [value.depends for value in values if value] + [n.value.depends for n in numbers]
    depends = Depends.DATA if is_random(op) else max(read, default=Depends.NOTHING)
    if not depends:
        return [(x.dtype, x._dense.shape, depends) for x in results]
    operands = [value and Operand(value.shape, value.dtype) for value in values]
    unknown = mapped(lambda n: n.size or math.nan if is_live(n) else n, attrs) if numbers else attrs
    shapes, kinds = iter(result_shapes(op, operands, unknown) or []), []
    for x in results:
        shape = tuple(next(shapes, ()) or [math.nan] * x.ndim)
        if float in map(type, shape):
            source = _source_of_sizes(op, values, attrs, numbers, inputs)
            shape = tuple(Unknown(source) if type(size) is float else size for size in shape)
        kinds.append((x.dtype, shape, depends))
    return kinds


def _source_of_sizes(
    op: str, values: list[Any], attrs: dict[str, Any], numbers: list[Traced], inputs: Sequence[Any]
) -> Depends:
    """What an unknown size of a result depends on. It depends on the data if the shape rule cannot
    compute it even from the example's sizes, as with ``nonzero``.
    """
    operands = [x if x is None else Operand(x._dense.shape, x.dtype) for x in inputs]
    told = flattened(result_shapes(op, operands, mapped(plain, attrs)) or [])
    sizes = [size for value in values if value for size in value.shape if isinstance(size, Unknown)]
    sources = [each.depends for each in sizes] + [number.value.depends for number in numbers]
    return max([Depends.SIZES if is_known(*told) else Depends.DATA, *sources])


def _follow_sizes(
    trace: Any, op: str, x: Value, outputs: list[Value], run: Callable[[Tensor], Any]
) -> None:
    """Track tensors that hold sizes, so that ``paddle.shape(x)[1]`` is static if that axis is."""
    if op in MEASURES:
        parts = [np.array(x.shape, object)]
    elif OPS[op].is_view or (op in ("cast", "assign") and outputs[0].dtype in _WIDE_ENOUGH):
        assert x.sizes is not None
        positions = upload(np.arange(x.sizes.size).reshape(x.sizes.shape), CPU)
        picked = trace.untraced(lambda: [p.numpy() for p in checks.listed(run(positions))])
        parts = [np.array(x.sizes.ravel()[each], object) for each in picked]
    else:
        return
    for value, sizes in zip(outputs, parts, strict=True):
        unknown = [size.depends for size in sizes.flat if isinstance(size, Unknown)]
        value.depends = max(unknown, default=Depends.NOTHING)
        value.sizes = None if op == "numel" else sizes
