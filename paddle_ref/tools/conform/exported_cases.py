"""The cases of the ops that only exported models use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor
from paddle_ref.tools.conform.case import Case, calling, floats


def exported(op: str, inputs: list[Any], real: Callable[..., Any], **attrs: Any) -> Case:
    """A case that we run as a node of a graph. For real Paddle, ``real`` computes the
    same thing.
    """

    def call(paddle: Any, *tensors: Any) -> Any:
        return apply(op, *tensors, **attrs) if paddle.Tensor is Tensor else real(paddle, *tensors)

    return Case(f"exported {op}", call, inputs)


def values(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).uniform(-2, 2, shape)


def assign_value(paddle: Any) -> Any:
    out = paddle.to_tensor([0.0], "float32")
    return paddle._C_ops.assign_value_(out, [1, 3], out.dtype, [1.0, 0.0, 3.0], out.place)


MATRIX, CUBE = values(3, 4), values(2, 3, 4)
BITS = np.array([[6, 3, 0, 9], [5, 1, 12, 7]])
COLUMNS = np.array([[3, 0], [1, 1], [0, 2]])

EXPORTED = [
    exported("divide", [BITS - 6, BITS[0] + 2], lambda p, x, y: (x / y).trunc().astype(x.dtype)),
    exported("add_n", [MATRIX, MATRIX[::-1].copy()], lambda p, *xs: p.add_n(list(xs))),
    exported("mean_all", [floats(2, 3, 4)], calling("_C_ops.mean_all")),
    exported(
        "sequence_mask",
        [BITS[0]],
        calling("nn.functional.sequence_mask", 7, "float32"),
        max_len=7,
        out_dtype="float32",
    ),
    exported("shape", [CUBE], calling("_C_ops.shape")),
    exported("arange_v2", [], calling("arange", 1, 9, 3), start=1, end=9, step=3, dtype="int64"),
    exported(
        "assign_value",
        [],
        assign_value,
        shape=[1, 3],
        values=[1, 0, 3],
        dtype="float32",
    ),
    exported(
        "full_batch_size_like",
        [MATRIX],
        lambda p, x: p._C_ops.full_batch_size_like(x, [2, -1], p.int64, 3, 0, 1, x.place),
        shape=[2, -1],
        value=3,
        dtype="int64",
        input_dim_idx=0,
        output_dim_idx=1,
    ),
    exported("broadcast_tensors", [values(3, 1), CUBE], lambda p, *xs: p.broadcast_tensors(xs)),
    exported("gather_nd", [floats(3, 4, 2), COLUMNS[1:]], calling("gather_nd")),
    exported(
        "index_put",
        [floats(3, 4), COLUMNS[2], floats(2, 4)],
        lambda p, x, i, v: p.index_put(x, [i], v),
    ),
    exported(
        "matmul_with_flatten",
        [CUBE, values(12, 5)],
        lambda p, x, y: x.flatten(1) @ y,
        x_num_col_dims=1,
    ),
    exported(
        "accuracy", [values(3, 2), COLUMNS, np.array([[0], [2], [2]])], calling("_C_ops.accuracy")
    ),
]
