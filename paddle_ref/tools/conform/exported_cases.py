"""The cases of the kernels that only exported models use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls import CALLS
from paddle_ref.tools.conform.case import Case, calling


def exported(op: str, inputs: list[np.ndarray], real: Callable[..., Any], **attrs: Any) -> Case:
    """We run the op as a model's graph does. Real Paddle reaches it through ``real``."""

    def call(paddle: Any, *tensors: Any) -> Any:
        return CALLS[op](*tensors, **attrs) if paddle.Tensor is Tensor else real(paddle, *tensors)

    return Case(f"exported {op}", call, inputs)


def values(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).uniform(-2, 2, shape)


def column_set(paddle: Any, x: Any) -> Any:
    x = x.clone()
    x[:, 1] = 2.0
    return x


def accuracy(paddle: Any, scores: Any, indices: Any, label: Any) -> Any:
    hits = (indices == label).any(1).astype("int32").sum(dtype="int32")
    return hits.astype("float32") / len(label), hits, paddle.to_tensor(len(label), "int32")


MATRIX, CUBE = values(3, 4), values(2, 3, 4)
MASK, BITS = MATRIX > 0, np.array([[6, 3, 0, 9], [5, 1, 12, 7]])
COLUMNS = np.array([[3, 0], [1, 1], [0, 2]])

EXPORTED = [
    *(exported(op, [MATRIX], calling(op)) for op in ("ceil", "reciprocal")),
    *(exported(op, [BITS, BITS[::-1].copy()], calling(op)) for op in ("bitwise_and", "bitwise_or")),
    exported("bitwise_not", [BITS], calling("bitwise_not")),
    exported("divide", [BITS - 6, BITS[0] + 2], lambda p, x, y: (x / y).trunc().astype(x.dtype)),
    exported("add_n", [MATRIX, MATRIX[::-1].copy()], lambda p, *xs: p.add_n(list(xs))),
    exported("mean_all", [CUBE], calling("mean")),
    exported("empty", [], calling("empty", [0, 2]), shape=[0, 2], dtype="float32"),
    exported(
        "assign_value",
        [],
        calling("to_tensor", [[1.0, 0.0, 3.0]], "float32"),
        shape=[1, 3],
        values=[1, 0, 3],
        dtype="float32",
    ),
    exported("full_like", [MATRIX], calling("full_like", 3), value=3),
    exported(
        "full_batch_size_like",
        [MATRIX],
        lambda p, x: p.full([2, 3], 3, "int64"),
        shape=[2, -1],
        value=3,
        dtype="int64",
        input_dim_idx=0,
        output_dim_idx=1,
    ),
    exported("split", [CUBE], calling("split", [1, -1], 2), sections=[1, -1], axis=2),
    exported("split_with_num", [CUBE], calling("split", 2, -1), num=2, axis=-1),
    exported("unbind", [CUBE], calling("unbind", 1), axis=1),
    exported("expand_as", [values(3, 1), CUBE], calling("expand_as")),
    exported("broadcast_tensors", [values(3, 1), CUBE], lambda p, *xs: p.broadcast_tensors(xs)),
    exported("repeat_interleave", [MATRIX], calling("repeat_interleave", 2, 1), repeats=2, axis=1),
    exported(
        "strided_slice",
        [CUBE],
        lambda p, x: x[:, 2:0:-1, 0:9:3],
        axes=[1, 2],
        starts=[2, 0],
        ends=[0, 9],
        strides=[-1, 3],
    ),
    exported(
        "set_value",
        [MATRIX],
        column_set,
        values=[2.0],
        shape=[1],
        axes=[1],
        starts=[1],
        ends=[2],
        steps=[1],
    ),
    exported("take_along_axis", [MATRIX, COLUMNS], calling("take_along_axis", 1), axis=1),
    exported("masked_select", [MATRIX, MASK], calling("masked_select")),
    exported("masked_fill", [MATRIX, MASK, np.array(3.0)], calling("masked_fill")),
    exported("nonzero", [MATRIX * MASK], calling("nonzero")),
    exported(
        "matmul_with_flatten",
        [CUBE, values(12, 5)],
        lambda p, x, y: x.flatten(1) @ y,
        x_num_col_dims=1,
    ),
    exported(
        "depthwise_conv2d_transpose",
        [values(2, 3, 4, 5), values(3, 1, 3, 2)],
        calling("nn.functional.conv2d_transpose", stride=2, groups=3),
        strides=[2, 2],
        groups=3,
    ),
    exported(
        "label_smooth", [MATRIX], calling("nn.functional.label_smooth", epsilon=0.25), epsilon=0.25
    ),
    exported("accuracy", [values(3, 2), COLUMNS, np.array([[0], [2], [2]])], accuracy),
]
