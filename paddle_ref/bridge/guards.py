"""The calls that we never send to real Paddle, because it may crash, hang or give garbage.

They fall back, so that bad input gets our own error. All were found on the CPU with Paddle 3.3.1.
We do not send them to cards either, because a crash there may bring the driver down.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.bridge.program import Input
from paddle_ref.kernels.pooling import Pool
from paddle_ref.kernels.slicing import part_shape


class Guard(NamedTuple):
    ops: tuple[str, ...]
    reason: str
    applies: Callable[..., Any]  # it takes the kernel's arguments


def _outside(values: Input | None, low: Any, high: Any) -> bool:
    return values is not None and bool(((values.read() < low) | (values.read() >= high)).any())


def _traps(x: Input, y: Input) -> bool:
    """Dividing the lowest integer by -1 crashes the process, as dividing by zero does."""
    if y.dtype.kind == "float":
        return False
    lowest = np.iinfo(x.dtype.numpy).min
    return not y.read().all() or bool(((y.read() == -1) & (x.read() == lowest)).any())


def _bad_coordinates(x: Input, index: Input, *_: Input) -> bool:
    sizes = np.array(x.shape[: index.shape[-1]], np.int64)
    return _outside(index, -sizes, sizes)


def _bad_positions(x: Input, *indices: Input, axes: Any, view: Any = (), **_: Any) -> bool:
    sizes = [part_shape(x.shape, view)[axis] for axis in axes]
    return any(_outside(index, -size, size) for index, size in zip(indices, sizes, strict=True))


def _bad_label(logits: Input, label: Input, *, soft_label: bool, **attrs: int) -> bool:
    if soft_label:
        return False
    counted = label.read()[label.read() != attrs["ignore_index"]]
    return bool(((counted < 0) | (counted >= logits.shape[attrs["axis"]])).any())


def _miscounts(boxes: Input, counts: Input | None) -> bool:
    """Without counts, real Paddle looks for the LoD of the boxes, which they do not have."""
    return counts is None or _outside(counts, 0, np.inf) or counts.read().sum() != boxes.shape[0]


def _unequal_batches(x: Input, y: Input) -> bool:
    return 2 < min(x.ndim, y.ndim) < max(x.ndim, y.ndim)


def has_empty_window(x: Any, *_: Any, pool: Pool) -> bool:
    """Whether the first or the last window lies completely outside the image."""
    if pool.kind == "adaptive":
        return False
    for size, taps, step, (before, after) in zip(
        x.shape[2:], pool.window, pool.stride, pool.margins, strict=True
    ):
        last_start = (before + size + after - taps) // step * step - before
        if before >= taps or last_start >= size:
            return True
    return False


_RECURRENT = ("rnn", "rnn_grad")
_WILD = "an index is out of range, which may make real Paddle read or write wild memory"
_NEGATIVE_POWER = "a negative power of an integer hangs real Paddle"
_TOO_LONG = "a length outside the sequence corrupts real Paddle's heap"

_DANGEROUS = [
    Guard(
        ("floor_divide", "trunc_divide", "remainder"),
        "this integer division crashes real Paddle",
        _traps,
    ),
    Guard(
        ("elementwise_pow",),
        _NEGATIVE_POWER,
        lambda x, y: y.dtype.kind != "float" and (y.read() < 0).any(),
    ),
    Guard(("pow",), _NEGATIVE_POWER, lambda x, exponent: x.dtype.kind != "float" and exponent < 0),
    Guard(
        ("arange", "arange_tensor"), "a step of zero hangs real Paddle", lambda step, **_: step == 0
    ),
    Guard(
        ("matmul",),
        "real Paddle misjudges integer or empty batches of unequal rank, and corrupts its heap",
        lambda x, y: (x.dtype.kind == "int" or not x.size * y.size) and _unequal_batches(x, y),
    ),
    Guard(
        ("rnn",), _TOO_LONG, lambda x, h, c, lengths, *_, spec: _outside(lengths, 0, x.shape[0] + 1)
    ),
    Guard(
        ("rnn_grad",), _TOO_LONG, lambda x, lengths, *_, **__: _outside(lengths, 0, x.shape[0] + 1)
    ),
    Guard(
        (*_RECURRENT, "topk_grad"),
        "an empty input crashes real Paddle",
        lambda x, *_, **__: not x.size,
    ),
    Guard(
        ("viterbi_decode",),
        "real Paddle needs two tags and lengths from 1 to the number of steps, or it may crash",
        lambda x, _, lengths, **__: (
            not x.size or x.shape[2] < 2 or _outside(lengths, 1, x.shape[1] + 1)
        ),
    ),
    Guard(
        ("max_pool2d_with_index_grad",),
        "a window that lies wholly in the padding corrupts real Paddle's heap",
        has_empty_window,
    ),
    Guard(
        ("gather", "index_select", "take_along_axis", "put_along_axis"),
        _WILD,
        lambda x, index, *_, axis, **__: _outside(index, -x.shape[axis], x.shape[axis]),
    ),
    Guard(("index_sample",), _WILD, lambda x, index, axis: _outside(index, 0, x.shape[axis])),
    Guard(("unpool",), _WILD, lambda x, index, size: _outside(index, 0, size[0] * size[1])),
    Guard(("scatter",), _WILD, lambda x, index, *_, **__: _outside(index, -x.shape[0], x.shape[0])),
    Guard(
        ("nll_loss",),
        _WILD,
        lambda x, label, _, **attrs: _bad_label(x, label, soft_label=False, axis=1, **attrs),
    ),
    Guard(("roi_align",), _WILD, lambda x, boxes, counts, **_: _miscounts(boxes, counts)),
    Guard(
        ("multiclass_nms3",),
        _WILD,
        lambda boxes, scores, counts, **_: scores.ndim == 2 and _miscounts(boxes, counts),
    ),
    Guard(
        ("distribute_fpn_proposals",), _WILD, lambda boxes, counts, **_: _miscounts(boxes, counts)
    ),
    Guard(
        ("warpctc", "warpctc_grad"),
        "an empty label, or a label or a length out of range, may crash real Paddle",
        lambda x, label, steps, lengths, *_, **__: (
            _outside(label, 0, x.shape[2])
            or _outside(steps, 1, x.shape[0] + 1)
            or _outside(lengths, 1, label.shape[1] + 1)
        ),
    ),
    Guard(
        ("index_select_grad",),
        "a negative index makes real Paddle write outside the gradient",
        lambda index, _, x_shape, axis: _outside(index, 0, x_shape[axis]),
    ),
    Guard(("gather_nd", "index_put", "scatter_nd_add"), _WILD, _bad_coordinates),
    Guard(("index_elementwise_get", "index_elementwise_put"), _WILD, _bad_positions),
    Guard(
        ("index_elementwise_put_with_tensor",),
        _WILD,
        lambda x, _, *indices, **attrs: _bad_positions(x, *indices, **attrs),
    ),
    Guard(
        ("repeat_interleave_with_tensor_index",),
        _WILD,
        lambda x, repeats, axis: _outside(repeats, 0, np.inf),
    ),
    Guard(("embedding",), _WILD, lambda ids, weight, **_: _outside(ids, 0, weight.shape[0])),
    Guard(("one_hot",), _WILD, lambda x, classes: _outside(x, 0, classes)),
    Guard(("cross_entropy_with_softmax",), _WILD, _bad_label),
    Guard(
        ("index_elementwise_put_with_tensor_grad",),
        "for the value's gradient real Paddle returns unwritten memory, or hangs",
        lambda *_, **__: True,
    ),
    Guard(
        ("set_value_with_tensor", "set_value_grad"),
        "for an empty target real Paddle raises, or returns unwritten memory",
        lambda x, *_, index, **__: 0 in part_shape(x.shape, index),
    ),
]

_BEYOND_PADDLE = [
    Guard(
        _RECURRENT,
        "real Paddle hides the masks of the dropout between layers, which backward needs",
        lambda *tensors, spec, **_: spec.dropout and len(tensors) // 4 > spec.directions + 1,
    ),
    Guard(
        ("matmul_grad",),
        "real Paddle raises for the gradient of the lower of two batches of unequal rank",
        lambda x, y, _, wanted: _unequal_batches(x, y) and wanted[x.ndim > y.ndim],
    ),
    Guard(
        ("sum", "mean", "max", "min", "all", "any", "logsumexp"),
        "real Paddle takes an empty list of axes for all of them",
        lambda x, axes, **_: x.ndim and not axes,
    ),
    Guard(
        ("divide",), "eager Paddle divides integers as floats", lambda x, y: x.dtype.kind == "int"
    ),
    Guard(
        ("max_pool2d_with_index", "max_pool2d_with_index_grad"),
        "real Paddle's kernel pads both sides alike",
        lambda *_, pool: any(before != after for before, after in pool.padding),
    ),
    Guard(
        ("nearest_interp", "nearest_interp_grad"),
        "real Paddle has no nearest neighbour along one axis",
        lambda x, **_: x.ndim == 3,
    ),
    Guard(
        ("embedding_sparse_grad",),
        "real Paddle cannot make a sparse gradient in bfloat16 dense",
        lambda ids, out_grad, **_: out_grad.dtype.name == "bfloat16",
    ),
    Guard(("topk",), "real Paddle wants k to be at least 1", lambda x, k, **_: k < 1),
    Guard(
        ("arange", "arange_tensor"),
        "real Paddle cannot count in fractions with an integer dtype",
        lambda start, step, dtype, **_: dtype.kind == "int" and (start % 1 or step % 1),
    ),
]

GUARDS = [*_DANGEROUS, *_BEYOND_PADDLE]
