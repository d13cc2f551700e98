"""Recognising ops that only scale and shift each channel. Any chain of them is one such op."""

from typing import NamedTuple

import numpy as np

from paddle_ref.inference.graph import Node
from paddle_ref.inference.passes.editor import Editor, other_input


class Channels(NamedTuple):
    """Where the channels of a value are: its rank, their axis, and their number."""

    rank: int
    axis: int
    size: int


class Affine(NamedTuple):
    """``x * scale + shift``. Each is one number, or one for each channel."""

    scale: np.ndarray | float = 1.0
    shift: np.ndarray | float = 0.0

    def then(self, after: "Affine") -> "Affine":
        return Affine(self.scale * after.scale, self.shift * after.scale + after.shift)


def affine_chain(editor: Editor, start: Node, channels: Channels) -> tuple[list[Node], Affine]:
    """The affine ops that follow ``start`` one after another, and what they do together."""
    chain, total = [start], Affine()
    with np.errstate(all="ignore"):
        while node := editor.follower(chain[-1]):
            step = as_affine(editor, node, chain[-1].outputs[0], channels)
            # Folded into a weight, an infinite factor would turn infinite results into NaN.
            if step is None or not all(np.isfinite(np.float32(p)).all() for p in total.then(step)):
                break
            chain.append(node)
            total = total.then(step)
    return chain[1:], total


def as_affine(editor: Editor, node: Node, x: str | None, channels: Channels) -> Affine | None:
    """What ``node`` does to the value ``x``, if that is affine with constant coefficients."""
    if node.computed or any(map(editor.is_used, node.outputs[1:])):
        return None
    attrs = node.attrs
    if node.op == "scale":
        scale, bias = attrs.get("scale", 1.0), attrs.get("bias", 0.0)
        return Affine(scale, bias if attrs.get("bias_after_scale", True) else bias * scale)
    if node.op == "batch_norm" and node.inputs[0] == x:
        return _batch_norm(editor, node, channels)
    if node.op not in ("add", "subtract", "multiply", "divide"):
        return None
    constant = editor.constant(other_input(node, x))
    if constant is None or constant.dtype.name != editor.dtype(x):
        return None
    if (values := per_channel(constant, attrs.get("axis", -1), channels)) is None:
        return None
    match node.op, node.inputs[0] == x:
        case "add", _:
            return Affine(shift=values)
        case "multiply", _:
            return Affine(scale=values)
        case "subtract", x_is_first:
            return Affine(shift=-values) if x_is_first else Affine(-1.0, values)
        case "divide", True:
            return Affine(scale=1 / values)
    return None


def per_channel(constant: np.ndarray, axis: int, channels: Channels) -> np.ndarray | None:
    """The constant as a vector, if it varies along the channels only when it is broadcast.

    Old models say at which ``axis`` its shape starts. With -1 it ends at the last, as in NumPy.
    """
    first = channels.rank - constant.ndim if axis == -1 or constant.ndim == channels.rank else axis
    if not 0 <= first <= channels.rank - constant.ndim:
        return None
    for position, size in enumerate(constant.shape, first):
        if size != 1 and (position, size) != (channels.axis, channels.size):
            return None
    return constant.astype(np.float64).ravel()


def _batch_norm(editor: Editor, node: Node, channels: Channels) -> Affine | None:
    attrs = node.attrs
    axis = channels.rank - 1 if attrs.get("data_format") == "NHWC" else 1
    if axis != channels.axis:
        return None
    vectors = []
    for value, default in zip([*node.inputs[1:], None, None], (0, 1, 1, 0), strict=False):
        vector = editor.constant(value) if value else np.full(channels.size, default)
        if vector is None or vector.shape != (channels.size,):
            return None
        vectors.append(vector.astype(np.float64))
    mean, variance, scale, bias = vectors
    factor = scale / np.sqrt(variance + attrs.get("epsilon", 1e-5))
    return Affine(factor, bias - mean * factor)
