"""Records calls of real Paddle as source code, instead of making them.

``ops.add(x, y)`` computes nothing here. It returns a step, and ``source`` turns steps into lines of
Python. So the worker and a bug report run exactly the same code, and we do not need Paddle to write
it.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from paddle_ref.core.dtype import DType

_serials = itertools.count()


class Step:
    """Lines of Python that define ``{out}``. Only inputs and stand-ins have a shape and dtype."""

    shape: tuple[int, ...]
    dtype: DType

    def __init__(self, template: str, *arguments: Any) -> None:
        self.template, self.arguments, self.serial = template, arguments, next(_serials)

    def having(self, shape: Sequence[int], dtype: DType) -> "Step":
        self.shape, self.dtype = tuple(shape), dtype
        return self

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def contiguous(self) -> "Step":
        return Step("{out} = {}.contiguous()", self)

    def __getitem__(self, index: Any) -> "Step":
        return Step("{out} = {}[{}]", self, index)

    __iter__ = None  # otherwise unpacking a step would never end


class Input(Step):
    """One of a kernel's inputs. ``read`` fetches its values, for the few calls that need them."""

    def __init__(self, name: str, read: Callable[[], np.ndarray]) -> None:
        super().__init__("")
        self.name, self.read = name, read


class Function:
    """A dotted name in Paddle."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> "Function":
        return Function(f"{self._path}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> Step:
        slots = ", ".join([*["{}"] * len(args), *(f"{name}={{}}" for name in kwargs)])
        return Step(f"{{out}} = {self._path}({slots})", *args, *kwargs.values())


paddle = Function("paddle")
ops = paddle._C_ops  # one function for each kernel, without the extra steps of Paddle's API


def zeros(shape: Sequence[int], dtype: DType) -> Step:
    """A stand-in for a tensor of which backward kept only the shape."""
    return paddle.zeros(list(shape), dtype).having(shape, dtype)


def seeded(call: Step, seed: int) -> Step:
    """The same call, preceded by setting Paddle's random seed."""
    return Step(f"paddle.seed({seed})\n{call.template}", *call.arguments)


def gradients(
    forward: Callable[..., Any],
    inputs: Sequence[Step | None],
    out_grads: Sequence[Step | None],
    wanted: Sequence[bool] | None = None,
) -> tuple[Step | None, ...]:
    """Run ``forward`` again, and let Paddle's autograd call the gradient kernel."""
    wanted = wanted or [True] * len(inputs)
    leaves = [_leaf(x) if x and wants else None for x, wants in zip(inputs, wanted, strict=True)]
    outs = as_tuple(forward(*(leaf or x for leaf, x in zip(leaves, inputs, strict=True))))
    pairs = [(out, grad) for out, grad in zip(outs, out_grads, strict=False) if grad]
    asked = [leaf for leaf in leaves if leaf]
    grads = paddle.grad([out for out, _ in pairs], asked, [grad for _, grad in pairs])
    return tuple(leaf and grads[asked.index(leaf)] for leaf in leaves)


def _leaf(x: Step) -> Step:
    return Step("{out} = {}.detach()\n{out}.stop_gradient = False", x).having(x.shape, x.dtype)


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def source(results: Sequence[Step | None]) -> str:
    """The lines that define ``results``, given ``paddle`` and the inputs by their names."""
    needed: set[Step] = set()
    pending = list(_steps_in(results))
    while pending:
        if (step := pending.pop()) not in needed:
            needed.add(step)
            pending += _steps_in(step.arguments)
    names: dict[Step, str] = {step: step.name for step in needed if isinstance(step, Input)}
    lines = []
    for number, step in enumerate(sorted(needed - set(names), key=lambda step: step.serial)):
        names[step] = f"t{number}"
        arguments = [_literal(argument, names) for argument in step.arguments]
        lines.append(step.template.format(*arguments, out=names[step]))
    return "\n".join([*lines, f"results = {_literal(list(results), names)}"])


def _steps_in(value: Any) -> Iterator[Step]:
    if isinstance(value, Step):
        yield value
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _steps_in(member)


def _literal(value: Any, names: dict[Step, str]) -> str:
    if isinstance(value, Step):
        return names[value]
    if isinstance(value, np.ndarray):
        return repr(value.tolist())  # only ever positions
    if isinstance(value, np.generic):
        return _literal(value.item(), names)
    if isinstance(value, list):
        return f"[{', '.join(_literal(member, names) for member in value)}]"
    if isinstance(value, tuple):
        members = [_literal(member, names) for member in value]
        return f"({', '.join(members)}{',' * (len(members) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)
