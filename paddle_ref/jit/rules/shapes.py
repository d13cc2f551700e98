"""Views, joining and indexing."""

import math
from collections.abc import Callable
from typing import Any

from paddle_ref.jit.bounds import OPEN_END
from paddle_ref.jit.builder import Builder, Value
from paddle_ref.jit.merging import Varying, each
from paddle_ref.jit.rules.renaming import renamed, unchanged


def reshape(builder: Builder, out: Value, x: Value, **_: Any) -> Value:
    """0 keeps a size and -1 takes the rest, so that most shapes need no op to compute them."""
    shape = list(out.shape)
    for axis, (old, new) in enumerate(zip(x.shape, shape, strict=False)):
        if isinstance(new, Varying) and old == new:
            shape[axis] = 0
    varying = [axis for axis, size in enumerate(shape) if isinstance(size, Varying)]
    if varying:
        shape[max(varying, key=lambda axis: builder.formulas.explain(shape[axis]) is None)] = -1
    return builder.add("reshape", out, x, shape=shape)


def expand(builder: Builder, out: Value, x: Value, *, shape: Any) -> Value:
    old = (None,) * (len(shape) - len(x.shape)) + x.shape
    sizes = [-1 if before == after else after for before, after in zip(old, shape, strict=True)]
    return x if old == tuple(shape) else builder.add("expand", out, x, shape=sizes)


def along_axes(op: str) -> Callable[..., Value]:
    """With no axes there is nothing to do, but Paddle would take all."""
    return lambda builder, out, x, *, axes: builder.add(op, out, x, axis=axes) if axes else x


def slice_(builder: Builder, out: Value, x: Value, *, index: tuple[Any, ...]) -> Value:
    parts = [part for part in index if part is not None]
    if backwards := [axis for axis, part in enumerate(parts) if _is_backwards(part)]:
        x = builder.add("flip", x, x, axis=backwards)
        parts = [_mirrored(p) if axis in backwards else p for axis, p in enumerate(parts)]
    bounds, dropped = _bounds(parts)
    remaining = [part for part in index if isinstance(part, slice | None)]
    new = [axis for axis, part in enumerate(remaining) if part is None]
    sliced = out.shaped(*(size for axis, size in enumerate(out.shape) if axis not in new))
    steps = bounds.pop("steps")
    if any(step != 1 for step in steps):
        sizes = iter(sliced.shape)
        kept = x.shaped(*(1 if axis in dropped else next(sizes) for axis in range(len(x.shape))))
        x = builder.add("strided_slice", kept, x, **bounds, strides=steps)
        x = builder.add("squeeze", sliced, x, axis=dropped) if dropped else x
    elif steps:
        is_known = [not isinstance(n, Varying) for n in (*bounds["starts"], *bounds["ends"])]
        flags = [1 if all(is_known) else -1] * len(steps)
        x = builder.add("slice", sliced, x, **bounds, infer_flags=flags, decrease_axis=dropped)
    return builder.add("unsqueeze", out, x, axis=new) if new else x


def set_value(builder: Builder, out: Value, x: Value, value: Value, *, index: Any) -> Value:
    if any(part is None or _is_backwards(part) for part in index):
        builder.refuse(
            "an assignment with None or a negative step in its index cannot be exported."
        )
    bounds, dropped = _bounds(list(index))
    if not bounds["axes"]:
        return expand(builder, out, value, shape=out.shape)
    attrs = {**bounds, "decrease_axes": dropped, "none_axes": []}
    return builder.add("set_value_with_tensor", out, x, value, **attrs)


def _is_backwards(part: Any) -> bool:
    if not isinstance(part, slice) or part.step is None:
        return False
    return each(lambda step: step < 0, part.step) is not False


def _mirrored(part: slice) -> slice:
    """The same elements of an axis that was flipped."""
    start, stop = (n if n is None else each(lambda i: -1 - i, n) for n in (part.start, part.stop))
    return slice(start, stop, each(abs, part.step))


def _bounds(parts: list[Any]) -> tuple[dict[str, list[Any]], list[int]]:
    """The index as Paddle's lists, and the axes that an integer takes away."""
    bounds: dict[str, list[Any]] = {"axes": [], "starts": [], "ends": [], "steps": []}
    for axis, part in enumerate(parts):
        if not isinstance(part, slice):
            part = slice(part, None if part == -1 else each(lambda i: i + 1, part))
        elif part == slice(None):
            continue
        entry = (
            axis,
            part.start or 0,
            OPEN_END if part.stop is None else part.stop,
            part.step or 1,
        )
        for numbers, number in zip(bounds.values(), entry, strict=True):
            numbers.append(number)
    return bounds, [axis for axis, part in enumerate(parts) if not isinstance(part, slice)]


def gather(builder: Builder, out: Value, x: Value, index: Value, *, axis: int) -> Value:
    """Paddle's takes a flat index."""
    if len(index.shape) < 2:
        return builder.add("gather", out, x, index, axis=axis)
    count = each(lambda *sizes: math.prod(sizes), *index.shape)
    flat = builder.add("reshape", index.shaped(count), index, shape=[-1])
    rows = x.shaped(*x.shape[:axis], count, *x.shape[axis + 1 :])
    return reshape(builder, out, builder.add("gather", rows, x, flat, axis=axis))


def index_put(builder: Builder, out: Value, x: Value, index: Value, value: Value) -> Value:
    """Assignment has flattened ``x``, so each position is one number."""
    positions = builder.add("squeeze", index.shaped(*index.shape[:-1]), index, axis=[-1])
    value = expand(builder, value.shaped(*positions.shape), value, shape=positions.shape)
    return builder.add("index_put", out, x, positions, value, accumulate=False)


RULES: dict[str, Callable[..., Any]] = {
    **unchanged("transpose concat stack tril triu index_select gather_nd"),
    **{op: along_axes(op) for op in ("squeeze", "unsqueeze", "flip")},
    "assign": lambda builder, out, x: x,  # no value of a graph ever changes, so none needs a copy
    "flatten": renamed("flatten", {"start": "start_axis", "stop": "stop_axis"}),
    "tile": renamed("tile", {"times": "repeat_times"}),
    "one_hot": renamed("one_hot", {"classes": "num_classes"}),
    "reshape": reshape,
    "expand": expand,
    "slice": slice_,
    "set_value_with_tensor": set_value,
    "gather": gather,
    "index_put": index_put,
}
