"""Passes that recognise activations, and move them into the op before."""

from dataclasses import replace

import numpy as np

from paddle_ref.inference.graph import Graph, Node
from paddle_ref.inference.passes.affine import Affine, Channels, affine_chain, as_affine
from paddle_ref.inference.passes.editor import Editor, other_input
from paddle_ref.inference.passes.target import Target
from paddle_ref.kernels.fused import ACTIVATIONS, Activation


def conv_activation_onednn_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Let a fused convolution apply the activation, and a scalar multiply and add after it."""
    editor = Editor(graph, target)
    for conv in editor.each("fused_conv2d", "fused_conv2d_transpose"):
        fuse_activation(editor, conv)
    return editor.graph()


def fc_activation_fuse_pass(graph: Graph, target: Target) -> Graph:
    """The same for ``fc``."""
    editor = Editor(graph, target)
    for fc in editor.each("fc"):
        fuse_activation(editor, fc)
    return editor.graph()


def fuse_activation(editor: Editor, node: Node) -> None:
    old, activation = [node], node.attrs.get("activation", Activation())
    follower = editor.follower(node)
    if follower and activation == Activation() and (found := as_activation(follower)):
        old, activation = [node, follower], found
    chain, affine = affine_chain(editor, old[-1], _scalars(editor, node.outputs[0]))
    if len(old := old + chain) > 1:
        scale, shift = _numbers(Affine(activation.scale, activation.shift).then(affine))
        attrs = {**node.attrs, "activation": activation._replace(scale=scale, shift=shift)}
        editor.replace(old, [replace(node, outputs=old[-1].outputs[:1], attrs=attrs)])


def as_activation(node: Node) -> Activation | None:
    attrs = node.attrs
    if node.computed:
        return None
    match node.op:
        case "leaky_relu":
            return Activation("leaky_relu", attrs.get("negative_slope", 0.02))
        case "hardsigmoid":
            return Activation("hardsigmoid", attrs.get("slope", 0.2), attrs.get("offset", 0.5))
        case "silu":
            return Activation("swish")
        case "clip" if (attrs.get("min"), attrs.get("max")) == (0, 6):
            return Activation("relu6")
    return Activation(node.op) if node.op in ACTIVATIONS and not attrs else None


def sigmoid_elementmul_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Make one op of a swish or hardswish that is spelt out as ``x`` times a gate of ``x``."""
    editor = Editor(graph, target)
    for gate in editor.each("sigmoid", "hardsigmoid", "relu6", "clip"):
        if found := _spelt_swish(editor, gate) or _spelt_hardswish(editor, gate):
            op, x, old = found
            if reason := target.lacks(op, editor.dtype(x) or ""):
                target.leave(old, reason)
            else:
                editor.replace(old, [Node(op, (x,), old[-1].outputs, source=gate.source)])
    return editor.graph()


Spelling = tuple[str, str | None, list[Node]]  # the op that is meant, its input, and its parts


def _spelt_swish(editor: Editor, gate: Node) -> Spelling | None:
    """``x * sigmoid(x)``, or ``x * hardsigmoid(x)`` with the slope of hardswish."""
    x, found, product = gate.inputs[0], as_activation(gate), editor.follower(gate)
    if not (found and product and _multiplies(product, gate, x)):
        return None
    if found.kind == "sigmoid":
        return "swish", x, [gate, product]
    is_hard = found.kind == "hardsigmoid" and _is(Affine(found.slope, found.offset), 1 / 6, 0.5)
    return ("hardswish", x, [gate, product]) if is_hard else None


def _spelt_hardswish(editor: Editor, gate: Node) -> Spelling | None:
    """``x * relu6(x + 3) / 6``, with the division before or after the product."""
    plus, scalars = editor.writer(gate.inputs[0]), _scalars(editor, gate.inputs[0])
    if as_activation(gate) != Activation("relu6") or not plus or editor.follower(plus) is not gate:
        return None
    x = next((value for value in plus.inputs if editor.constant(value) is None), None)
    if x is None or not _is(as_affine(editor, plus, x, scalars), 1, 3):
        return None
    second = editor.follower(gate)
    third = second and editor.follower(second)
    if not (second and third) or editor.shape(x) != editor.shape(third.outputs[0]):
        return None
    before = {second: gate, third: second}
    product, sixth = (second, third) if _multiplies(second, gate, x) else (third, second)
    is_sixth = _is(as_affine(editor, sixth, before[sixth].outputs[0], scalars), 1 / 6, 0)
    if is_sixth and _multiplies(product, before[product], x):
        return "hardswish", x, [plus, gate, second, third]
    return None


def _multiplies(product: Node, factor: Node, x: str | None) -> bool:
    return product.op == "multiply" and other_input(product, factor.outputs[0]) == x


def _scalars(editor: Editor, value: str | None) -> Channels:
    """With no axis for the channels, only constants of one element count as affine."""
    return Channels(len(editor.shape(value) or ()), axis=-1, size=1)


def _numbers(affine: Affine) -> tuple[float, float]:
    return np.asarray(affine.scale).item(), np.asarray(affine.shift).item()


def _is(affine: Affine | None, scale: float, shift: float) -> bool:
    return affine is not None and np.allclose(_numbers(affine), (scale, shift), rtol=1e-6, atol=0)
