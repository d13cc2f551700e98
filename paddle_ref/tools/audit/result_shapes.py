"""The shapes of a kernel's results, from the shapes of its inputs and from its attributes."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Result = tuple[Sequence[int], Any] | None  # a shape and a dtype

_LIKE_THE_FIRST = """
    abs cos exp floor ceil log rsqrt sign sin sqrt square reciprocal isfinite isinf isnan pow
    relu relu6 leaky_relu sigmoid tanh hardsigmoid hardswish silu swish gelu softmax log_softmax
    scale clip cast assign full_like logical_not bitwise_not cumsum flip tril triu label_smooth
    layer_norm set_value set_value_with_tensor index_put add_n squeeze_excitation_block
"""
_BROADCAST = """
    add subtract multiply divide floor_divide remainder elementwise_pow maximum minimum where
    equal not_equal less_than less_equal greater_than greater_equal logical_and logical_or
    bitwise_and bitwise_or masked_fill
"""


def result_shapes(
    op: str, inputs: Sequence[Any], attrs: Mapping[str, Any], dtype: Any
) -> list[Result]:
    """``dtype`` is that of the first result. An op that is not known here raises ``KeyError``."""
    shapes = [None if x is None else x.shape for x in inputs]
    x: Any = shapes[0] if shapes else None
    match op:
        case "batch_norm":
            return [(x, dtype), *((each.shape, each.dtype) for each in inputs[3:]), None, None]
        case "topk" | "argsort":
            shape = _with(x, attrs["axis"], attrs["k"])
            return [(shape, dtype), (shape, np.int64)]
        case "max_pool2d_with_index":
            return [(_pooled(x, **attrs), each) for each in (dtype, np.int32)]
        case "split" | "split_with_num":
            return [(_with(x, attrs["axis"], size), dtype) for size in attrs["sizes"]]
        case "unbind":
            return [(_with(x, attrs["axis"]), dtype)] * min(x[attrs["axis"]], 2**16)
        case "cross_entropy_with_softmax":
            return [(x, dtype), (_with(x, attrs["axis"], 1), dtype)]
        case "viterbi_decode":  # the paths are as long as the longest sequence, so at most this
            return [(x[:1], dtype), (x[:2], np.int64)]
        case "rnn":
            state, spec = inputs[1].shape, attrs["spec"]
            cell = (state, dtype) if spec.mode == "LSTM" else None
            return [((*x[:2], state[2] * spec.directions), dtype), (state, dtype), cell, None]
    return [(_ONE_RESULT[op](*shapes, **attrs), dtype)]


def _with(shape: Shape, axis: int, *sizes: int) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def _positions(x: Shape, window: Shape, stride: Shape, margins: Any, dilation: Any) -> list[int]:
    axes = zip(x[2:], window, stride, margins, dilation, strict=True)
    return [(n + sum(pad) - (taps - 1) * gap - 1) // step + 1 for n, taps, step, pad, gap in axes]


def _convolved(
    x: Shape, weight: Shape, *, stride: Any, padding: Any, dilation: Any, **_: Any
) -> Any:
    return x[0], weight[0], *_positions(x, weight[2:], stride, padding, dilation)


def _fused(x: Shape, weight: Shape, bias: Any, residual: Any, *, window: Any, **_: Any) -> Shape:
    return np.broadcast_shapes(_convolved(x, weight, **window._asdict()), residual or ())


def _pooled(x: Shape, *, pool: Any) -> Shape:
    if pool.kind == "adaptive":
        return (*x[:2], *pool.window)
    return (*x[:2], *_positions(x, pool.window, pool.stride, pool.margins, (1, 1)))


def _product(x: Shape, y: Shape) -> Shape:
    columns = y[-1:] if len(y) > 1 else ()
    return (*np.broadcast_shapes(x[:-2], y[:-2]), *x[-2:-1], *columns)


def _reduced(x: Shape, *, axes: Sequence[int], keepdim: bool) -> Shape:
    return tuple(1 if i in axes else n for i, n in enumerate(x) if keepdim or i not in axes)


def _position(x: Shape, *, axis: int | None, keepdim: bool, **_: Any) -> Shape:
    return _reduced(x, axes=range(len(x)) if axis is None else [axis], keepdim=keepdim)


def _resized(x: Shape, *, resizes: Any) -> Shape:
    sizes = {resize.axis: resize.size for resize in resizes}
    return tuple(sizes.get(axis, size) for axis, size in enumerate(x))


def _padded(x: Shape, *, margins: Any, **_: Any) -> Shape:
    return tuple(size + sum(margin) for size, margin in zip(x, margins, strict=True))


_RULES: dict[str, Callable[..., Any]] = {
    _LIKE_THE_FIRST: lambda x, *_, **__: x,
    _BROADCAST: lambda *shapes, **_: np.broadcast_shapes(*shapes),
    "equal_all allclose mean_all": lambda *_, **__: (),
    "full empty arange linspace eye assign_value uniform gaussian randint randperm expand "
    "expand_as full_batch_size_like": lambda *_, shape, **__: shape,
    "conv2d depthwise_conv2d": _convolved,
    "fused_conv2d": _fused,
    "fused_conv2d_transpose": lambda x, w, *_, **__: (x[0], w[1], x[2] * w[2], x[3] * w[3]),
    "conv2d_transpose depthwise_conv2d_transpose": (
        lambda x, weight, *, size, window: (x[0], weight[1] * window.groups, *size)
    ),
    "pool2d": _pooled,
    "nearest_interp linear_interp bilinear_interp trilinear_interp bicubic_interp": _resized,
    "pad pad3d": _padded,
    "matmul bmm": _product,
    "fc": lambda x, weight, *_, leading, **__: (*x[:leading], weight[1]),
    "matmul_with_flatten": lambda x, y, *, x_leading, y_leading: x[:x_leading] + y[y_leading:],
    "sum mean max min all any logsumexp": _reduced,
    "argmax argmin": _position,
    "concat": lambda *xs, axis: _with(xs[0], axis, sum(x[axis] for x in xs)),
    "stack": lambda *xs, axis: (*xs[0][:axis], len(xs), *xs[0][axis:]),
    "tile": lambda x, *, times: tuple(
        map(math.prod, zip((1,) * (len(times) - len(x)) + x, times, strict=True))
    ),
    "strided_slice": lambda x, *, index: np.broadcast_to(0, x)[index].shape,
    "gather index_select": lambda x, index, *, axis: _with(x, axis, *index),
    "repeat_interleave": lambda x, *, repeats, axis: _with(x, axis, x[axis] * repeats),
    "gather_nd": lambda x, index: index[:-1] + x[index[-1] :],
    "take_along_axis": lambda x, index, **_: index,
    "embedding": lambda ids, weight, **_: (*ids, weight[1]),
    "one_hot": lambda x, *, classes: (*x, classes),
}
_ONE_RESULT = {op: rule for ops, rule in _RULES.items() for op in ops.split()}
