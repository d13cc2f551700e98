"""Parameters: the tensors that training changes."""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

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


class Parameter(Tensor):
    """A leaf that wants a gradient, and that a layer lists among its parameters."""

    persistable = True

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

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"
