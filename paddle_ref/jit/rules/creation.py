"""Ops without inputs. Random ones lose their seeds, so that each run draws anew."""

from typing import Any

from paddle_ref.core.dtype import DType, int32
from paddle_ref.jit.builder import Builder, Value, fits_attribute
from paddle_ref.jit.merging import Varying


def full(builder: Builder, out: Value, *, shape: Any, value: Any, dtype: DType) -> Value:
    if all(map(fits_attribute, (value, *shape))):
        return builder.add("full", out, shape=shape, value=float(value), dtype=dtype)
    filler = builder.scalar(value, dtype)
    if not shape:
        return filler
    return builder.add("full_with_tensor", out, value=filler, shape=shape, dtype=dtype)


def arange(builder: Builder, out: Value, *, start: Any, end: Any, step: Any, **_: Any) -> Value:
    bounds = _in_dtype(builder, out.dtype, start=start, end=end, step=step)
    return builder.add("arange", out, **bounds, dtype=out.dtype)


def linspace(builder: Builder, out: Value, *, start: Any, stop: Any, **_: Any) -> Value:
    bounds = _in_dtype(builder, out.dtype, start=start, stop=stop)
    count = _in_dtype(builder, int32, number=out.shape[0])
    return builder.add("linspace", out, **bounds, **count, dtype=out.dtype)


def _in_dtype(builder: Builder, dtype: DType, **numbers: Any) -> dict[str, Any]:
    return {
        name: builder.scalar(number, dtype) if isinstance(number, Varying) else number
        for name, number in numbers.items()
    }


def eye(builder: Builder, out: Value, *, shape: Any, dtype: DType) -> Value:
    return builder.add("eye", out, num_rows=shape[0], num_columns=shape[1], dtype=dtype)


def uniform(builder: Builder, out: Value, *, low: Any, high: Any, seed: Any, **attrs: Any) -> Value:
    seed = 0 if isinstance(seed, Varying) else seed  # one that stays is the user's own
    return builder.add("uniform", out, min=low, max=high, seed=seed % 2**31, **attrs)


def gaussian(builder: Builder, out: Value, *, seed: Any, mean: Any, std: Any, **attrs: Any) -> Any:
    return builder.add("gaussian", out, mean=mean, std=std, seed=0, **attrs)


def randint(builder: Builder, out: Value, *, seed: Any, **attrs: Any) -> Value:
    return builder.add("randint", out, **attrs)


def randperm(builder: Builder, out: Value, *, shape: Any, seed: Any, dtype: DType) -> Value:
    return builder.add("randperm", out, n=shape[0], dtype=dtype)


RULES = {
    rule.__name__: rule
    for rule in (full, arange, linspace, eye, uniform, gaussian, randint, randperm)
}
