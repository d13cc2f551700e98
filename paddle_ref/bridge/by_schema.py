"""Translates an ordinary kernel call to real Paddle, using the phi call in its attributes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paddle_ref.bridge.program import Step, gradients, ops, paddle, seeded, zeros
from paddle_ref.core import checks
from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout
from paddle_ref.core.phi import Schema, schema
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.registry import OPS, Op, specified_layout
from paddle_ref.kernels.lowering import Attrs, Call, Operand, result_shapes

Steps = Sequence[Any]
NO_CALL = "no call of real Paddle is known for it"


def phi(name: str, /, *inputs: Any, **attrs: Any) -> Step:
    """A call of ``_C_ops``, which takes no keywords and has no defaults."""
    facts = _schema(name)
    return getattr(ops, facts.name)(*_tensors(facts, inputs, attrs), *_attributes(facts, attrs))


def forward(name: str, inputs: Steps, attrs: Mapping[str, Any]) -> tuple[Step, ...]:
    op, call = OPS[name], _call_of(name, inputs, attrs)
    given = dict(zip(_positions(call), inputs, strict=True))
    dtype = attrs.get("dtype") or _dtype_of(op, inputs)
    tensors = [x and (given.get(x.position) or _stand_in(x, dtype)) for x in call.inputs]
    out = phi(_phi_name(name, call), *tensors, **_phi_attrs(name, call, attrs))
    out = seeded(out, attrs["seed"]) if "seed" in attrs else out
    if op.listed:
        out = paddle.utils.flatten(out)
        return tuple(out[i] for i in range(len(result_shapes(name, call.inputs, call.attrs) or ())))
    if len(_schema(_phi_name(name, call)).results) == 1:
        return (out,)
    results = paddle.utils.flatten(out)  # `_C_ops` may return only the first result
    return tuple(results[i] for i in range(len(op.outputs)))


def gradient(
    name: str, of: str, inputs: Steps, attrs: Mapping[str, Any], translate: Callable[..., Any]
) -> tuple[Step | None, ...]:
    """Run the forward kernel ``of`` again, and let Paddle's autograd launch its gradient.

    This needs every input whose values affect the gradient. If backward kept a result and not those
    inputs, we call Paddle's gradient kernel by name, with the forward call's inputs, results and
    attributes.
    """
    op, backward = OPS[of], OPS[name]
    kept: dict[str, list[Any]] = {}
    for position, step in enumerate(inputs):
        kept.setdefault(backward.input_name(position), []).append(step)
    out_grads = [step for result in op.outputs for step in kept.get(f"{result}_grad", [None])]
    named = _forward_inputs(op, kept, attrs, next(filter(None, out_grads)))
    results = [kept[result][0] for result in op.outputs if result in kept]
    if (op.is_view and backward.is_view) or (results and not set(op.inputs) <= set(kept)):
        options = _attributes(_schema(of), _phi_attrs(of, _call_of(of, [], attrs), attrs))
        read = [x for key, x in named if key in kept or f"{key}_shape" in attrs]
        out = getattr(ops, name)(*read, *results, *filter(None, out_grads), *options)
        count = len(backward.outputs)
        return (out,) if count == 1 else tuple(out[i] for i in range(count))

    def again(*leaves: Step) -> Any:
        varied = iter(leaves)
        return translate(of, [x if key in op.as_is else next(varied) for key, x in named], attrs)

    varied = [x for key, x in named if key not in op.as_is]
    return gradients(again, varied, out_grads, attrs.get("wanted"))


def _forward_inputs(
    op: Op, kept: Mapping[str, Steps], attrs: Mapping[str, Any], out_grad: Step
) -> list[tuple[str, Any]]:
    """The forward inputs by name. An input that backward did not keep has no effect on the
    gradient, so it is replaced by zeros.
    """
    call: Call | None = getattr(attrs, "call", None)
    parts = [] if call is None else _kernel_inputs(call)
    named: list[tuple[str, Any]] = []
    for position, name in enumerate(op.inputs):
        if name in kept:
            named += [(name, step) for step in kept[name]]
        elif op.variadic and name == op.inputs[-1]:
            named += [(name, zeros(x.shape, out_grad.dtype)) for x in parts[position:]]
        elif parts and (parts[position] is None or name in op.as_is):
            named.append((name, None))
        else:
            like = parts[position] if parts and isinstance(parts[position], Operand) else out_grad
            named.append((name, zeros(attrs.get(f"{name}_shape", like.shape), out_grad.dtype)))
    return named


def _call_of(name: str, inputs: Steps, attrs: Mapping[str, Any]) -> Call:
    """The phi call of a kernel. A kernel that dispatch runs by itself, such as a cast, has none, so
    its arguments must already have phi's names.
    """
    if isinstance(attrs, Attrs) and attrs.call:
        return attrs.call
    if not set(attrs) <= {attr.name for attr in _schema(name).attrs}:
        raise Refused(NO_CALL)
    return Call(name, *(x and Operand(x.shape, x.dtype, i) for i, x in enumerate(inputs)), **attrs)


def _kernel_inputs(call: Call) -> Sequence[Any]:
    return call.inputs if call.kernel_inputs is None else call.kernel_inputs


def _positions(call: Call) -> list[int | None]:
    """For each input of the kernel, its position in the phi call. It may have been reshaped."""
    positions = []
    for part in _kernel_inputs(call):
        while isinstance(part, Call):
            if part.op not in ("reshape", "squeeze"):
                raise Refused(NO_CALL)
            part = part.inputs[0]
        positions.append(part and part.position)
    return positions


def _dtype_of(op: Op, inputs: Steps) -> DType | None:
    return next((x.dtype for i, x in enumerate(inputs) if x and not op.keeps_dtype(i)), None)


def _stand_in(operand: Operand, dtype: DType | None) -> Step:
    """Make a tensor for an input of which the kernel gets only the shape."""
    return zeros(operand.shape, dtype or operand.dtype)


def _phi_name(name: str, call: Call) -> str:
    return call.op if schema(call.op) else name


def _phi_attrs(name: str, call: Call, attrs: Mapping[str, Any]) -> dict[str, Any]:
    given = call.attrs | {"seed": 0}  # which means: draw from the stream that `seeded` has set
    # Conform tries one call in every dtype, and some of Paddle's kernels take no negative axis.
    given |= {key: attrs[key] for key in ("dtype", "value", "axis") if attrs.get(key) is not None}
    if isinstance(call.attrs.get("axis"), tuple):
        given["axis"] = checks.listed(given["axis"])
    if specified_layout(name) is not Layout.ANY:  # dispatch has transposed the images
        given["data_format"] = specified_layout(name).value
    if given.get("reduce_all"):  # which most of phi's reductions have dropped
        given["axis"] = ()
    return given


def _schema(name: str) -> Schema:
    if (facts := schema(name)) is None:
        raise Refused(NO_CALL)
    return facts


def _tensors(facts: Schema, inputs: Steps, attrs: Mapping[str, Any]) -> list[Any]:
    """Assign the inputs to phi's slots. A list slot takes those that the other slots leave. Some of
    phi's inputs are attributes in our kernels.
    """
    tensors, rest = [], list(inputs)
    spare = len(rest) - sum(slot.name not in attrs for slot in facts.inputs)
    for slot in facts.inputs:
        if slot.name in attrs:
            tensors.append(_as_tensor(attrs[slot.name], slot.is_list))
        elif slot.is_list:
            tensors.append([rest.pop(0) for _ in range(spare + 1)] or None)
        else:
            tensors.append(rest.pop(0) if rest else None)
    return tensors


def _as_tensor(value: Any, is_list: bool) -> Any:
    """Make a tensor from an attribute. A single number keeps its full precision, but Paddle needs
    32 bits for lists of sizes and factors.
    """
    if not isinstance(value, list | tuple):
        return paddle.to_tensor(value, "int64" if isinstance(value, int) else "float64")
    if not value:
        return None
    if is_list:
        return [_as_tensor([each], False) for each in value]
    return paddle.to_tensor(list(value), "int32" if isinstance(value[0], int) else "float32")


def _attributes(facts: Schema, attrs: Mapping[str, Any]) -> list[Any]:
    values = []
    for attr in facts.attrs:
        value = attrs.get(attr.name, attr.default)
        if attr.type == "place":
            value = paddle.framework._current_expected_place()
        elif attr.type.endswith("[]"):
            value = list(value or ())
        values.append(value)
    return values
