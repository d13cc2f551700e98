"""Padding: a constant around a tensor, or its own elements mirrored, repeated or wrapped."""

from typing import Any, Literal

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.interpolation import spatial_axes
from paddle_ref.kernels.lowering import Call, Ints, Operand, lowers

_NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@kernel(ALL_DTYPES, only_moves=True)
def pad(x: Array, *, margins: tuple[Shape, ...], mode: str, value: float) -> Array:
    if mode == "constant":
        return np.pad(x, np.array(margins), constant_values=np.asarray(value).astype(x.dtype))
    return x[_sources(x.shape, margins, mode)]


@gradient(pad, error=[SUMS])
def pad_grad(out_grad: Array, *, x_shape: Shape, margins: tuple[Shape, ...], mode: str) -> Array:
    if mode == "constant":
        inner = [slice(a, a + size) for size, (a, _) in zip(x_shape, margins, strict=True)]
        return out_grad[*inner].copy()
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    np.add.at(x_grad, _sources(x_shape, margins, mode), out_grad)
    return x_grad


alias("pad3d", "pad")


def _margins(x: Operand, paddings: Ints, data_format: str | None = None) -> list[Shape]:
    """Two numbers for each axis, or with a ``data_format`` for each spatial one, the last first."""
    pairs: list[Shape] = list(zip(paddings[::2], paddings[1::2], strict=False))
    axes = spatial_axes(x.ndim, data_format)[::-1] if data_format else range(x.ndim)
    if len(paddings) != 2 * len(axes):
        raise InvalidArgument(f"pad: {list(paddings)} does not suit the shape {list(x.shape)}.")
    by_axis = dict(zip(axes, pairs, strict=True))
    return [by_axis.get(axis, (0, 0)) for axis in range(x.ndim)]


def _padded_shape(x: Operand, *, paddings: Ints, data_format: str | None = None, **_: Any) -> Shape:
    pairs = zip(x.shape, _margins(x, paddings, data_format), strict=True)
    return tuple(size + sum(margin) if any(margin) else size for size, margin in pairs)


@lowers(pad, shape=_padded_shape)
def _pad(op: str, x: Operand, *, paddings: Ints, pad_value: float = 0.0) -> Any:
    return _padding(op, x, paddings, pad_value=pad_value)


@lowers("pad3d", shape=_padded_shape)
def _pad3d(
    op: str,
    x: Operand,
    *,
    paddings: Ints,
    mode: Literal["constant", "reflect", "replicate", "circular"] = "constant",
    pad_value: float = 0.0,
    data_format: str = "NCDHW",
) -> Any:
    return _padding(op, x, paddings, mode=mode, pad_value=pad_value, data_format=data_format)


def _padding(op: str, x: Operand, paddings: Ints, **options: Any) -> Any:
    """Negative padding crops the tensor."""
    margins, mode = (
        _margins(x, paddings, options.get("data_format")),
        options.get("mode", "constant"),
    )
    if min(paddings, default=0) < 0:
        starts = [max(-before, 0) for before, _ in margins]
        ends = [max(n + min(after, 0), 0) for n, (_, after) in zip(x.shape, margins, strict=True)]
        cut = Call("slice", x, axes=range(x.ndim), starts=starts, ends=ends)
        return Call(op, cut, paddings=[max(margin, 0) for margin in paddings], **options)
    for size, margin in zip(x.shape, margins, strict=True):
        least = max(margin) + 1 if mode == "reflect" else 1
        if mode != "constant" and any(margin) and size < least:
            raise InvalidArgument(f"pad: an axis of size {size} is too short to {mode} {margin}.")
    return {"margins": tuple(margins), "mode": mode, "value": options["pad_value"]}


def _sources(shape: Shape, margins: tuple[Shape, ...], mode: str) -> tuple[Array, ...]:
    """For each element of the result, the element that it copies."""
    axes = zip(shape, margins, strict=True)
    return np.ix_(*(np.pad(np.arange(n), m, _NUMPY_MODES[mode]) for n, m in axes))  # type: ignore[call-overload]
