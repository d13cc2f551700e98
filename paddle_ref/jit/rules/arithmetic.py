"""Element-wise ops, products, reductions and sorting."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.core.dtype import HALVES, bool_, float32
from paddle_ref.jit.builder import Builder, Value
from paddle_ref.jit.merging import Varying
from paddle_ref.jit.rules.renaming import renamed, unchanged


def scale(builder: Builder, out: Value, x: Value, *, factor: Any, bias: Any) -> Value:
    """Paddle's ``scale`` holds its numbers as float32, which is too narrow for some tensors."""

    def fits(number: Any) -> bool:
        if isinstance(number, Varying):
            return False
        return x.dtype in (*HALVES, float32) or float(np.float32(number)) == number

    if fits(factor) and fits(bias):
        attrs = {"scale": float(factor), "bias": float(bias), "bias_after_scale": True}
        return builder.add("scale", out, x, **attrs)
    for op, number, neutral in [("multiply", factor, 1), ("add", bias, 0)]:
        if number != neutral:
            x = builder.add(op, out, x, builder.scalar(number, x.dtype))
    return x


def power(builder: Builder, out: Value, x: Value, *, exponent: Any) -> Value:
    return builder.add("elementwise_pow", out, x, builder.scalar(exponent, x.dtype))


def clip(builder: Builder, out: Value, x: Value, *, low: Any, high: Any) -> Value:
    if low is None or high is None:  # Paddle would put the largest finite number in its place
        for op, bound in [("maximum", low), ("minimum", high)]:
            x = x if bound is None else builder.add(op, out, x, builder.scalar(bound, x.dtype))
        return x
    return builder.add("clip", out, x, min=low, max=high)


def where(builder: Builder, out: Value, *inputs: Value) -> Value:
    """Paddle's kernel does not broadcast."""
    expanded = [
        x
        if x.shape == out.shape
        else builder.add("expand", x.shaped(*out.shape), x, shape=out.shape)
        for x in inputs
    ]
    return builder.add("where", out, *expanded)


def reduction(op: str, **fixed: Any) -> Callable[..., Value]:
    def rule(builder: Builder, out: Value, x: Value, *, axes: Any, keepdim: bool) -> Value:
        x = builder.cast(x, bool_ if op in ("all", "any") else out.dtype)
        return builder.add(op, out, x, axis=axes, keepdim=keepdim, **fixed) if axes else x

    return rule


def position(op: str) -> Callable[..., Value]:
    def rule(
        builder: Builder, out: Value, x: Value, *, axis: Any, keepdim: bool, dtype: Any
    ) -> Any:
        attrs = {"axis": axis or 0, "keepdims": keepdim, "flatten": axis is None, "dtype": dtype}
        return builder.add(op, out, x, **attrs)

    return rule


def argsort(builder: Builder, out: Any, x: Value, *, axis: int, largest: bool, k: Any) -> Any:
    return builder.add("argsort", out, x, axis=axis, descending=largest, stable=True)


RULES: dict[str, Callable[..., Any]] = {
    **unchanged(
        """
        abs cos exp floor log rsqrt sign sin sqrt square isfinite isinf isnan cast
        relu relu6 sigmoid tanh hardsigmoid hardswish silu swish gelu softmax log_softmax
        add subtract multiply divide floor_divide remainder elementwise_pow maximum minimum bmm
        equal not_equal less_than less_equal greater_than greater_equal equal_all allclose
        logical_and logical_or logical_not
        """
    ),
    "leaky_relu": renamed("leaky_relu", {"slope": "negative_slope"}),
    "matmul": renamed("matmul", transpose_x=False, transpose_y=False),
    "scale": scale,
    "pow": power,
    "clip": clip,
    "where": where,
    **{op: reduction(op) for op in ("mean", "max", "min", "all", "any")},
    "sum": reduction("sum", dtype=None),
    "logsumexp": reduction("logsumexp", reduce_all=False),
    "cumsum": renamed("cumsum", flatten=False, exclusive=False, reverse=False),
    "argmax": position("argmax"),
    "argmin": position("argmin"),
    "topk": renamed("topk", sorted=True),
    "argsort": argsort,
}
