"""Ops that change a tensor's memory. Each computes a new result, and dispatch writes it back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.dtype import float32, float64
from paddle_ref.core.errors import Mismatch
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.execute import write_back
from paddle_ref.eager.apply import apply, overwrite
from paddle_ref.eager.ops.creation import as_type, clone, constant, numbers_of, to_tensor, zeros
from paddle_ref.eager.tensor import Tensor, Vertex


def in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Make the in-place form of an op, whose name ends in an underscore."""
    op = f"{function.__name__}_"

    def changes_x(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        token = current_policy.set(None)  # mixed precision leaves in-place ops alone
        try:
            result = function(x, *args, **kwargs)
        finally:
            current_policy.reset(token)
        is_widened = x.dtype.kind == result.dtype.kind
        return overwrite(op, x, as_type(result, x.dtype) if is_widened else result)

    changes_x.__name__ = changes_x.__qualname__ = op
    changes_x.__doc__ = f"``{function.__name__}`` in place: the result is written into ``x``."
    return changes_x


def reshaping(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The in-place form of a view: the tensor itself becomes that view."""

    def changes_x(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        rebind(x, function(x, *args, **kwargs))
        return x

    changes_x.__doc__ = f"``{function.__name__}`` in place: ``x`` itself becomes the result."
    return changes_x


def reshape_(x: Tensor, shape: Any, name: str | None = None) -> Tensor:
    """``reshape`` in place: ``x`` itself gets the new shape."""
    return checks.tensor("reshape_", x).reshape_(shape)


def set_value(x: Tensor, value: Any) -> None:
    """Replace the values, without autograd recording it. The shape and dtype must match."""
    if not isinstance(value, Tensor):
        value = to_tensor(value, None if isinstance(value, np.ndarray) else x.dtype, x.place)
    if value.shape != x.shape or value.dtype is not x.dtype:
        raise Mismatch(
            f"set_value: {x.name} is {x.dtype.name} {x.shape}, "
            f"but the value is {value.dtype.name} {value.shape}."
        )
    write_back(x._dense, value._dense)


def assign(x: Any, output: Tensor | None = None) -> Tensor:
    """A copy of ``x``, which is written into ``output`` if that is given.

    Unlike in ``to_tensor``, a number gets the shape [1], and Python's floats stay float64.
    """
    if isinstance(x, Tensor):
        result = clone(x)
    else:
        values = numbers_of("assign", [x] if np.isscalar(x) else x)
        if output is None:
            zeros(values.shape, values.dtype)  # Paddle first makes a tensor to write into
        result = constant(values)
    if output is None:
        return result
    if result.dtype is float64 and output.dtype is float32 and not isinstance(x, Tensor):
        result = as_type(result, float32)
    if shape_of("assign", output) != result._dense.shape or output.dtype is not result.dtype:
        rebind(output, result)  # as Paddle does
    elif output.is_leaf and not output.stop_gradient:
        set_value(output, result)
    else:
        overwrite("assign", output, result)
    return output


def rebind(x: Tensor, values: Tensor) -> None:
    """Point ``x`` at other memory, perhaps on another device. Earlier views keep the old memory."""
    x._dense = values._dense
    if values._vertex is not None:
        x._vertex = values._vertex
    elif x._vertex is not None:
        x._vertex = Vertex(x.dtype, x.place, stop_gradient=x.stop_gradient)


def fill_(x: Tensor, value: float) -> Tensor:
    """Set every element to ``value`` in place, and return the tensor."""
    value = value if isinstance(value, Tensor) else checks.storable("fill_", value, x.dtype)
    if not x.is_leaf:
        return overwrite("fill_", x, apply("fill", x, value=value))
    return copy_(x, apply("fill", x.detach(), value=value))


def uniform_(x: Tensor, min: float = 0.0, max: float = 1.0) -> Tensor:
    """Overwrite the tensor with uniform random numbers from ``min`` to ``max``, and return it."""
    return copy_(x, apply("uniform_inplace", x, min=min, max=max))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    """Overwrite the tensor with random numbers from a normal distribution, and return it."""
    return copy_(x, apply("gaussian_inplace", x, mean=mean, std=std))


def zero_(x: Tensor) -> Tensor:
    """Set every element to 0 in place, and return the tensor."""
    return fill_(x, 0)


def copy_(x: Tensor, source: Tensor, blocking: bool = True) -> Tensor:
    """Overwrite the tensor with ``source``, which must have its shape and dtype, and return it.
    Autograd does not record the write.
    """
    set_value(x, source)
    return x
