"""The arguments of a model: its ``input_spec``, and example inputs that match it."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.core.nests import flattened, mapped
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.layer import Layer
from paddle_ref.static import InputSpec

Axis = tuple[int, int]  # which input, and which of its axes
SPEC = "_input_spec"  # the attribute in which `to_static` keeps it
# The two sizes to try for an axis, and what to add for each further one. Some models take only
# small sizes, and some only round ones.
_SIZES = [(37, 84, 2), (9, 4, 1), (64, 128, 64), (24, 12, 4), (224, 112, 56), (2, 1, 0)]
_BATCHES = (4, 2, 1)


def remember_spec(function: Any, input_spec: Any) -> Any:
    if not isinstance(function, Layer) and not inspect.isfunction(function):
        if input_spec is None:
            return function
        # A bound method cannot hold attributes, so wrap it.
        function = functools.wraps(function)(functools.partial(function))
    if input_spec is not None or SPEC not in vars(function):
        vars(function)[SPEC] = input_spec
    return function


class Signature:
    """The arguments of a model. Each spec or tensor in them, also in nested lists, is one input."""

    def __init__(self, model: Any, input_spec: Any) -> None:
        forward = model.forward if isinstance(model, Layer) else model
        for holder in (model, forward):
            input_spec = getattr(holder, SPEC, None) if input_spec is None else input_spec
        if input_spec is None:
            raise InvalidArgument(
                "jit.save needs an input_spec, such as [InputSpec([None, 3, 224, 224])], "
                "given to it or to to_static."
            )
        if not isinstance(input_spec, list | tuple):
            raise InvalidType(
                f"jit.save: input_spec must be a list, not {type(input_spec).__name__}."
            )
        self.arguments = list(input_spec)
        self.specs: dict[str, InputSpec] = {}
        self.given: dict[str, np.ndarray] = {}
        for parameter, argument in zip(_names(forward, input_spec), input_spec, strict=True):
            leaves = [leaf for leaf in flattened(argument) if isinstance(leaf, InputSpec | Tensor)]
            for position, leaf in enumerate(leaves):
                self._add(leaf, parameter if leaf is argument else f"{parameter}_{position}")
        if not self.specs:
            raise InvalidArgument("jit.save: input_spec holds no InputSpec and no tensor.")

    def _add(self, given: Any, name: str) -> None:
        name = given.name or name if isinstance(given, InputSpec) else name
        if name in self.specs:
            raise InvalidArgument(f"jit.save: two inputs are named {name!r}.")
        if min(given.shape, default=0) < -1:
            raise InvalidArgument(
                f"jit.save: {name!r} has the shape {list(given.shape)}. Use None."
            )
        self.specs[name] = InputSpec(given.shape, given.dtype, name)
        if isinstance(given, Tensor):
            self.given[name] = given.numpy()

    def dynamic_axes(self) -> list[Axis]:
        shapes = enumerate(spec.shape for spec in self.specs.values())
        return [(i, axis) for i, shape in shapes for axis, size in enumerate(shape) if size == -1]

    def examples(self) -> Iterator[list[list[np.ndarray]]]:
        """Yield pairs of example inputs, to be tried until the model accepts a pair. The exported
        file is the same whichever pair is used.
        """
        axes, tried = self.dynamic_axes(), []
        # Some models need equal sizes on several axes. We try four ways to group the axes: each
        # alone, by position, all except the batch axis together, and all together.
        ties = [lambda a: a, lambda a: a[1], lambda a: a[1] > 0, lambda a: 0]
        for few, ladder, tie in itertools.product([_BATCHES, None], _SIZES, ties):
            groups = list(dict.fromkeys(map(tie, axes)))
            pair: list[dict[Axis, int]] = [{}, {}]
            is_first = {tie(axis) for axis in axes if axis[1] == 0}
            for axis, turn in itertools.product(axes, range(2)):
                sizes = few if few and tie(axis) in is_first else ladder
                pair[turn][axis] = sizes[turn] + sizes[2] * groups.index(tie(axis))
            if pair not in tried:
                tried.append(pair)
                yield [self._arrays(sizes, seed) for seed, sizes in enumerate(pair)]

    def _arrays(self, sizes: Mapping[Axis, int], seed: int) -> list[np.ndarray]:
        """Random inputs. Integers are 0 or 1, which are valid as ids, labels, masks and lengths."""
        random, arrays = np.random.default_rng(seed), []
        for i, (name, spec) in enumerate(self.specs.items()):
            shape = [sizes.get((i, axis), size) for axis, size in enumerate(spec.shape)]
            is_float = spec.dtype.kind == "float"
            values = random.random(shape) if is_float else random.integers(0, 2, shape)
            arrays.append(self.given.get(name, np.asarray(values).astype(spec.dtype.numpy)))
        return arrays

    def filled(self, tensors: list[Tensor]) -> list[Any]:
        """The arguments, with ``tensors`` in the places of the specs."""
        remaining = iter(tensors)
        return mapped(
            lambda leaf: next(remaining) if isinstance(leaf, InputSpec | Tensor) else leaf,
            self.arguments,
        )


def _names(forward: Callable[..., Any], arguments: Any) -> list[str]:
    signature = inspect.signature(forward)
    try:
        bound = signature.bind(*arguments).arguments
    except TypeError as error:
        raise InvalidArgument(
            f"jit.save: input_spec does not fit ({', '.join(signature.parameters)}): {error}."
        ) from None
    names = []
    for name, given in bound.items():
        is_star = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
        names += [f"{name}_{i}" for i in range(len(given))] if is_star else [name]
    return names
