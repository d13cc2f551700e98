"""Passes that fold what follows a convolution into it."""

from dataclasses import replace
from typing import Any

import numpy as np

from paddle_ref.inference.graph import Graph, Node, Type
from paddle_ref.inference.passes.affine import Channels, affine_chain, as_affine
from paddle_ref.inference.passes.editor import Editor, other_input
from paddle_ref.inference.passes.target import Target
from paddle_ref.inference.passes.weightless import LONGEST_AXIS

CONVOLUTIONS = ("conv2d", "depthwise_conv2d")
TRANSPOSED = ("conv2d_transpose",)
WINDOW = ("strides", "paddings", "padding_algorithm", "dilations", "groups", "data_format")


def conv_bn_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Fold batch norm, and any other affine ops, into the weight and one addition."""
    editor = Editor(graph, target)
    for conv in editor.each(*CONVOLUTIONS):
        fold_affine_ops(editor, target, conv)
    return editor.graph()


def conv_transpose_bn_fuse_pass(graph: Graph, target: Target) -> Graph:
    """The same for a transposed convolution."""
    editor = Editor(graph, target)
    for conv in editor.each(*TRANSPOSED):
        fold_affine_ops(editor, target, conv)
    return editor.graph()


def fold_affine_ops(editor: Editor, target: Target, conv: Node) -> None:
    """``conv(x, w) * scale + shift`` is ``conv(x, w * scale) + shift``."""
    weight, channels = editor.constant(conv.inputs[1]), _channels(editor, conv)
    if channels is None:
        return None
    chain, affine = affine_chain(editor, conv, channels)
    if [node.op for node in chain] in ([], ["add"]):
        return _explain_batch_norm(editor, target, conv)
    if weight is None:
        return target.leave([conv, *chain], "the weight is not a constant")
    if weight.dtype.name not in ("float32", "float64"):
        return target.leave([conv, *chain], f"a {weight.dtype.name} weight would lose accuracy")
    if reason := target.lacks("add", weight.dtype.name):
        return target.leave([conv, *chain], reason)

    scale, shift = (np.full(channels.size, part, weight.dtype) for part in affine)
    bias_shape = [channels.size if axis == channels.axis else 1 for axis in range(4)]
    weight = _scaled(weight, scale, conv) if target.has_weights else weight
    scaled = editor.new_weight("folded_weight", weight)
    bias = editor.new_weight("folded_bias", shift.reshape(bias_shape))
    sums = editor.new_value("sums", Type(weight.dtype.name, editor.shape(conv.outputs[0])))
    new_conv = replace(conv, inputs=(conv.inputs[0], scaled, *conv.inputs[2:]), outputs=(sums,))
    add = Node("add", (sums, bias), chain[-1].outputs[:1], source=chain[-1].source)
    return editor.replace([conv, *chain], [new_conv, add])


def conv_bias_onednn_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Turn each convolution, with the addition of its bias, into ``fused_conv2d``."""
    editor = Editor(graph, target)
    for conv in editor.each(*CONVOLUTIONS):
        attrs = {name: conv.attrs[name] for name in WINDOW if name in conv.attrs}
        _fuse_bias(editor, target, conv, "fused_conv2d", attrs)
    return editor.graph()


def conv_transpose_bias_onednn_fuse_pass(graph: Graph, target: Target) -> Graph:
    """The same for a transposed convolution that makes a patch of each pixel."""
    editor = Editor(graph, target)
    for conv in editor.each(*TRANSPOSED):
        if _makes_patches(editor, conv):
            _fuse_bias(editor, target, conv, "fused_conv2d_transpose", {})
    return editor.graph()


def _fuse_bias(editor: Editor, target: Target, conv: Node, op: str, attrs: dict[str, Any]) -> None:
    if editor.dtype(conv.inputs[1]) != "float32" or conv.computed:
        return None
    if reason := target.lacks(op, "float32"):
        return target.leave([conv], reason)
    old, bias = [conv], None
    if (add := editor.follower(conv)) and (vector := _bias(editor, conv, add)) is not None:
        old, bias = [conv, add], editor.new_weight("bias", vector)
    fused = Node(op, (*conv.inputs[:2], bias), old[-1].outputs, attrs, conv.source)
    return editor.replace(old, [fused])


def _makes_patches(editor: Editor, conv: Node) -> bool:
    """The stride is the size of the filters, and every other option is at its default."""
    attrs, taps = conv.attrs, (editor.shape(conv.inputs[1]) or ())[2:]
    margins = [attrs.get(name) for name in ("paddings", "output_padding", "output_size")]
    return (
        np.array_equal(attrs.get("strides", (1, 1)), taps)
        and np.array_equal(attrs.get("dilations", (1, 1)), (1, 1))
        and attrs.get("padding_algorithm") != "SAME"
        and not any(map(np.any, margins))
        and (attrs.get("groups", 1), attrs.get("data_format", "NCHW")) == (1, "NCHW")
    )


def conv_elementwise_add_onednn_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Let a fused convolution add the image that a shortcut brings."""
    editor = Editor(graph, target)
    for conv in editor.each("fused_conv2d"):
        add = editor.follower(conv)
        if add is None or add.op != "add" or any(conv.inputs[3:]) or "activation" in conv.attrs:
            continue
        out = conv.outputs[0]
        residual, shape = other_input(add, out), editor.shape(out)
        if editor.dtype(residual) != editor.dtype(out):
            target.leave([conv, add], "the two images differ in dtype")
        elif shape is None or editor.shape(residual) != shape:
            target.leave([conv, add], "the two images are not known to have the same shape")
        else:
            x, weight, bias = (*conv.inputs, None)[:3]
            fused = replace(conv, inputs=(x, weight, bias, residual), outputs=add.outputs)
            editor.replace([conv, add], [fused])
    return editor.graph()


def _bias(editor: Editor, conv: Node, add: Node) -> np.ndarray | None:
    channels = _channels(editor, conv)
    if add.op != "add" or channels is None:
        return None
    affine = as_affine(editor, add, conv.outputs[0], channels)
    return np.full(channels.size, affine.shift, np.float32) if affine else None


def _channels(editor: Editor, conv: Node) -> Channels | None:
    shape, groups = editor.shape(conv.inputs[1]), conv.attrs.get("groups", 1)
    if shape is None or len(shape) != 4 or not isinstance(groups, int):
        return None
    if min(*shape, groups) < 1 or shape[0] % groups:
        return None
    size = shape[1] * groups if conv.op in TRANSPOSED else shape[0]
    axis = 3 if conv.attrs.get("data_format") == "NHWC" else 1
    return Channels(4, axis, size) if size <= LONGEST_AXIS else None


def _scaled(weight: np.ndarray, scale: np.ndarray, conv: Node) -> np.ndarray:
    if conv.op not in TRANSPOSED:
        return weight * scale[:, None, None, None]
    groups = conv.attrs.get("groups", 1)  # here the axes are [in, out / groups, height, width]
    by_group = weight.reshape(groups, -1, *weight.shape[1:]) * scale.reshape(groups, 1, -1, 1, 1)
    return by_group.reshape(weight.shape)


def _explain_batch_norm(editor: Editor, target: Target, conv: Node) -> None:
    for node in editor.readers(conv.outputs[0]):
        if node.op == "batch_norm" and editor.follower(conv):
            target.leave([conv, node], "its statistics are not constants for each channel")
        elif node.op == "batch_norm":
            target.leave([conv, node], "the convolution's result is also used elsewhere")
