"""Parameters: the tensors that training changes."""

import contextlib
import itertools
import weakref
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

from paddle_ref.eager.tensor import Tensor

_counters: defaultdict[str, Any] = defaultdict(itertools.count)


def unique_name(prefix: str) -> str:
    """``prefix_0``, then ``prefix_1``, and so on, for the life of the process."""
    return f"{prefix}_{next(_counters[prefix])}"


def name_of_copy(name: str) -> str:
    """As in Paddle, each copy of a parameter gets a number of its own."""
    return name + unique_name("_deepcopy")


@dataclass
class ParamAttr:
    """How a layer is to name, initialize and train one of its parameters."""

    name: str | None = None
    initializer: Any = None
    learning_rate: float = 1.0
    regularizer: Any = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True


# By their ids. The report of `run` adds up their memory.
LIVE_PARAMETERS: "weakref.WeakValueDictionary[int, Parameter]" = weakref.WeakValueDictionary()


class Parameter(Tensor):
    """A leaf that wants a gradient, and that a layer lists among its parameters."""

    persistable = True

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        made = super().__new__(cls)  # a copy or a pickle comes here too, but not to `__init__`
        LIVE_PARAMETERS[id(made)] = made
        return made

    def __init__(self, values: Tensor, name: str, attr: ParamAttr) -> None:
        super().__init__(values._dense)
        self.name = attr.name or name
        self.trainable = attr.trainable
        self.optimize_attr = {"learning_rate": attr.learning_rate}
        self.regularizer = attr.regularizer
        self.need_clip = attr.need_clip

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.stop_gradient = not trainable

    def initialize(self) -> None:
        """This does nothing, because a parameter is initialized when it is created."""

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class LazyGuard(contextlib.nullcontext[None]):
    """In Paddle, parameters that are created in this context are initialized later. In paddle_ref
    they are initialized at once.
    """

    def __init__(self) -> None:
        super().__init__()
