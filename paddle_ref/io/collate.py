"""From a list of samples to a batch of tensors."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.core.place import Place
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.ops.manipulation import stack
from paddle_ref.eager.tensor import Tensor


def collate(samples: Sequence[Any]) -> Any:
    """Stack the samples field by field. Python floats become float64, and text stays a list."""
    first = samples[0]
    if isinstance(first, Tensor):
        _require_alike("shape", [sample.shape for sample in samples])
        return stack([sample.detach() for sample in samples])
    if isinstance(first, np.ndarray):
        _require_alike("shape", [list(np.shape(sample)) for sample in samples])
        return np.stack(samples)
    if isinstance(first, numbers.Number | np.bool_):
        return np.array(samples, np.int64 if set(map(type, samples)) == {int} else None)
    if isinstance(first, str | bytes):
        return list(samples)
    if isinstance(first, Mapping):
        return {key: collate([sample[key] for sample in samples]) for key in first}
    if isinstance(first, Sequence):
        _require_alike("length", [len(sample) for sample in samples])
        return [collate(field) for field in zip(*samples, strict=True)]
    raise InvalidType(
        f"DataLoader: a sample holds a {type(first).__name__}, but only tensors, arrays, numbers, "
        "text, lists and dicts make a batch. Add a transform such as ToTensor, or a collate_fn."
    )


def _require_alike(what: str, values: list[Any]) -> None:
    for value in values:
        if value != values[0]:
            raise InvalidArgument(
                f"DataLoader: the samples of a batch differ in {what}: {values[0]} and {value}. "
                "Resize or pad them, or pass a collate_fn."
            )


def on_device(batch: Any, place: Place) -> Any:
    """The same nesting, with lists for tuples, and with each array as a tensor on ``place``."""
    if isinstance(batch, Tensor):
        return batch.detach().to(place)
    if isinstance(batch, np.ndarray):
        return to_tensor(batch, place=place)
    if isinstance(batch, Mapping):
        return {key: on_device(field, place) for key, field in batch.items()}
    if isinstance(batch, list | tuple):
        return [on_device(field, place) for field in batch]
    return batch
