"""``paddle.summary``: a table of a model's layers, made by running it once."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.random import rand
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn import Layer, LayerList

HEADINGS = ("Layer (type)", "Input Shape", "Output Shape", "Param #")
LEAST_WIDTHS = (15, 20, 20, 15)
MB_PER_VALUE = 4 / 2**20  # Paddle's estimate takes every value for a float32


class Row(NamedTuple):
    name: str
    input_shapes: list[Any]
    output_shapes: list[Any]
    output_values: int
    parameters: int
    trainable: int


def summary(
    net: Layer, input_size: Any = None, dtypes: Any = None, input: Any = None
) -> dict[str, Any]:
    """Print each layer's shapes and parameter count, and return the totals.

    The model runs on ``input``, or on random tensors of ``input_size``: a shape or an
    ``InputSpec``, or a list of them. As in Paddle, only layers that run are counted.
    """
    if not isinstance(net, Layer):
        raise InvalidType(f"summary: net must be a Layer, not {type(net).__name__}.")
    if input is None and input_size is None:
        raise InvalidArgument("summary: give input_size or input.")
    inputs = [input] if input is not None else _random_inputs(input_size, dtypes)
    rows = _trace(net, inputs)
    total, trainable = sum(row.parameters for row in rows), sum(row.trainable for row in rows)
    print(_table(rows, total, trainable, _count_values(inputs)))
    return {"total_params": np.int64(total), "trainable_params": np.int64(trainable)}


def _random_inputs(input_size: Any, dtypes: Any) -> list[Tensor]:
    is_several = isinstance(input_size, list | tuple) and any(map(_is_input, input_size))
    sizes = input_size if is_several else [input_size]
    if not isinstance(dtypes, list | tuple):
        dtypes = [dtypes] * len(sizes)
    if len(dtypes) != len(sizes):
        raise InvalidArgument(f"summary: there are {len(sizes)} inputs, but {len(dtypes)} dtypes.")
    return [
        rand(_shape(size), "float32").astype(dtype or getattr(size, "dtype", "float32"))
        for size, dtype in zip(sizes, dtypes, strict=True)
    ]


def _is_input(size: Any) -> bool:
    """Whether it describes a whole input, and not one dimension."""
    return not isinstance(size, int | np.integer | None)


def _shape(size: Any) -> list[int]:
    shape = getattr(size, "shape", size) if _is_input(size) else [size]
    if sum(length in (None, -1) for length in shape) > 1:
        raise InvalidArgument(f"summary: only the batch size may be None or -1, in {list(shape)}.")
    return [1 if length in (None, -1) else length for length in shape]


def _trace(net: Layer, inputs: Sequence[Any]) -> list[Row]:
    """A row for each layer that runs. The model is left as it was, even if it raises."""
    rows: dict[int, Row] = {}

    def record(layer: Layer, layer_inputs: Any, output: Any) -> None:
        own = layer.parameters(include_sublayers=False)
        number = int(layer.full_name().rpartition("_")[2]) + 1
        rows[id(layer)] = Row(
            f"{type(layer).__name__}-{number}",
            _shapes(layer_inputs),
            _shapes(output),
            _count_values(output),
            sum(parameter.size for parameter in own),
            sum(parameter.size for parameter in own if not parameter.stop_gradient),
        )

    with contextlib.ExitStack() as cleanup, no_grad():
        for layer in net.sublayers(include_self=True):
            cleanup.callback(setattr, layer, "training", layer.training)
        for layer in net.sublayers() or [net]:
            # A mere container gets no row. An LSTM is a list too, but one with weights.
            if not isinstance(layer, LayerList) or layer.parameters(include_sublayers=False):
                cleanup.callback(layer.register_forward_post_hook(record).remove)
        net.eval()
        net(*inputs)
    return list(rows.values())


def _shapes(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [_shapes(part) for part in value]
    return list(value.shape) if isinstance(value, Tensor) else []


def _count_values(value: Any) -> int:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(_count_values, value))
    return value.size if isinstance(value, Tensor) else 0


def _table(rows: Sequence[Row], total: int, trainable: int, input_values: int) -> str:
    cells = [
        (row.name, str(row.input_shapes), str(row.output_shapes), f"{row.parameters:,}")
        for row in rows
    ]
    widths = [
        max([least, *(len(line[column]) for line in cells)])
        for column, least in enumerate(LEAST_WIDTHS)
    ]
    heading, *body = (
        " ".join(f"{cell:^{width}}" for cell, width in zip(line, widths, strict=True))
        for line in [HEADINGS, *cells]
    )
    thin, thick = "-" * (sum(widths) + 5), "=" * (sum(widths) + 5)
    # Each output has a gradient of its size.
    values = [input_values, 2 * sum(row.output_values for row in rows), total]
    given, passes, parameters = (count * MB_PER_VALUE for count in values)
    lines = [
        *(thin, heading, thick, *body, thick),
        f"Total params: {total:,}",
        f"Trainable params: {trainable:,}",
        f"Non-trainable params: {total - trainable:,}",
        thin,
        f"Input size (MB): {given:.2f}",
        f"Forward/backward pass size (MB): {passes:.2f}",
        f"Params size (MB): {parameters:.2f}",
        f"Estimated Total Size (MB): {given + passes + parameters:.2f}",
        thin,
    ]
    return "\n".join(lines) + "\n"
