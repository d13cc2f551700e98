"""Squeeze-and-excitation: an image is multiplied by a gate made from its channels' means."""

from dataclasses import replace

import numpy as np

from paddle_ref.inference.graph import Graph, Node
from paddle_ref.inference.passes.editor import Editor, other_input
from paddle_ref.inference.passes.target import Target
from paddle_ref.kernels.fused import Activation

BLOCK = "squeeze_excitation_block"


def squeeze_excitation_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Make one op of the pooling, both convolutions, the product, and a shortcut around them."""
    editor = Editor(graph, target)
    for gate in editor.each("fused_conv2d", "fc"):
        _absorb_shortcut(editor, gate)
    for pool in editor.each("pool2d"):
        if not (old := _block_from(editor, pool)):
            continue
        if reason := target.lacks(BLOCK, "float32"):
            target.leave(old, reason)
            continue
        _, first, second, product = old
        inputs = (pool.inputs[0], *_weight_and_bias(first), *_weight_and_bias(second))
        attrs = {"first": _activation(first), "second": _activation(second)}
        editor.replace(old, [Node(BLOCK, inputs, product.outputs, attrs, product.source)])
    return editor.graph()


def _absorb_shortcut(editor: Editor, gate: Node) -> None:
    """``x + x * gate`` is ``x * (gate + 1)``, and the op that makes the gate can add the 1."""
    product = editor.follower(gate)
    add = product and product.op == "multiply" and editor.follower(product)
    if not (product and add) or add.op != "add":
        return
    x = other_input(product, gate.outputs[0])
    has_legacy_axis = any(node.attrs.get("axis", -1) != -1 for node in (product, add))
    if other_input(add, product.outputs[0]) == x and not has_legacy_axis:
        activation = _activation(gate)
        attrs = {**gate.attrs, "activation": activation._replace(shift=activation.shift + 1)}
        new = [replace(gate, attrs=attrs), replace(product, outputs=add.outputs)]
        editor.replace([gate, product, add], new)


def _block_from(editor: Editor, pool: Node) -> list[Node] | None:
    first = editor.follower(pool)
    second = first and editor.follower(first)
    product = second and editor.follower(second)
    if not (first and second and product) or product.op != "multiply":
        return None
    if not (_takes_means(pool) and _is_linear(editor, first) and _is_linear(editor, second)):
        return None
    squeezing, exciting = (editor.shape(conv.inputs[1]) or () for conv in (first, second))
    is_block = (
        (first.inputs[0], second.inputs[0]) == (pool.outputs[0], first.outputs[0])
        and other_input(product, second.outputs[0]) == pool.inputs[0]
        and exciting[0] == squeezing[1]  # one gate for each channel
    )
    return [pool, first, second, product] if is_block else None


def _takes_means(pool: Node) -> bool:
    attrs = pool.attrs
    to_one_pixel = attrs.get("adaptive") and np.array_equal(attrs.get("kernel_size", ()), (1, 1))
    is_mean = (attrs.get("pooling_type"), attrs.get("data_format", "NCHW")) == ("avg", "NCHW")
    return is_mean and bool(to_one_pixel or attrs.get("global_pooling"))


def _is_linear(editor: Editor, conv: Node) -> bool:
    """Whether it does to one pixel what a linear layer would."""
    attrs = conv.attrs
    return (
        conv.op == "fused_conv2d"
        and (editor.shape(conv.inputs[1]) or ())[2:] == (1, 1)
        and not (any(conv.inputs[3:]) or np.any(attrs.get("paddings")))
        and (attrs.get("groups", 1), attrs.get("data_format", "NCHW")) == (1, "NCHW")
    )


def _weight_and_bias(conv: Node) -> tuple[str | None, ...]:
    return (*conv.inputs, None)[1:3]


def _activation(node: Node) -> Activation:
    return node.attrs.get("activation", Activation())
