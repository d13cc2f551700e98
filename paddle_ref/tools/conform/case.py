"""A case: one call of Paddle's API on seeded inputs, which any module with that API can run."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np


class Floats(NamedTuple):
    """A random float input, for which a gradient is computed."""

    shape: tuple[int, ...]
    low: float
    high: float


def floats(*shape: int, low: float = -2.0, high: float = 2.0) -> Floats:
    return Floats(shape, low, high)


def positive(*shape: int) -> Floats:
    return Floats(shape, 0.5, 2.0)


class Case(NamedTuple):
    """One test case. ``call`` takes the module and one tensor for each input. Only the ``Floats``
    inputs get gradients.
    """

    name: str
    call: Callable[..., Any]
    inputs: Sequence[Any] = ()

    def arrays(self, dtype: Any = np.float32) -> list[np.ndarray]:
        random = np.random.default_rng(0)
        arrays = [
            random.uniform(each.low, each.high, each.shape) if isinstance(each, Floats) else each
            for each in self.inputs
        ]
        return [a.astype(dtype) if a.dtype.kind == "f" else a for a in map(np.asarray, arrays)]

    def forward(self, paddle: Any, arrays: Sequence[np.ndarray]) -> tuple[list[Any], list[Any]]:
        """The input tensors, and the output tensors."""
        pairs = zip(self.inputs, arrays, strict=True)
        tensors = [paddle.to_tensor(a, stop_gradient=not isinstance(i, Floats)) for i, a in pairs]
        return tensors, list(_flattened(self.call(paddle, *tensors)))

    def run(self, paddle: Any, arrays: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """Return the results, and the gradients of their weighted sum (see ``weights``)."""
        tensors, outputs = self.forward(paddle, arrays)
        results = {f"output {i}": output.numpy() for i, output in enumerate(outputs)}
        terms = [
            (output * paddle.to_tensor(weights(output.shape)).astype(output.dtype)).sum()
            for output in outputs
            if not output.stop_gradient and "float" in str(output.dtype)
        ]
        if terms:
            sum(terms[1:], terms[0]).backward()
        grads = {f"gradient {i}": tensor.grad for i, tensor in enumerate(tensors)}
        return results | {name: grad.numpy() for name, grad in grads.items() if grad is not None}


def calling(name: str, *args: Any, **kwargs: Any) -> Callable[..., Any]:
    """Call ``paddle.<name>`` with the case's tensors, then these arguments."""
    return lambda paddle, *tensors: operator.attrgetter(name)(paddle)(*tensors, *args, **kwargs)


def api(name: str, inputs: list[Any], *args: Any, **kwargs: Any) -> Case:
    shapes = [f"{list(np.shape(i) if isinstance(i, np.ndarray) else i.shape)}" for i in inputs]
    arguments = [*shapes, *map(repr, args), *(f"{k}={v!r}" for k, v in kwargs.items())]
    return Case(f"{name}({', '.join(arguments)})", calling(name, *args, **kwargs), inputs)


def weights(shape: Sequence[int]) -> np.ndarray:
    """Unequal weights for the sum. With equal ones, a gradient in the wrong position would pass."""
    return np.asarray(np.random.default_rng(1).uniform(0.5, 1.5, tuple(shape)))


def _flattened(result: Any) -> Iterator[Any]:
    if isinstance(result, list | tuple):
        for member in result:
            yield from _flattened(member)
    else:
        yield result
