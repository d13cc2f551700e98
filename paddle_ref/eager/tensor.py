"""The tensor that users hold: data, plus its place in the graph of gradients."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_ref.core.checks import Shaped, shape_of
from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.errors import InvalidArgument, Mismatch, NotATensor, missing_api
from paddle_ref.core.place import CPU, Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.key import actual_key
from paddle_ref.dispatch.transforms import transform, unblocked
from paddle_ref.eager.printing import as_text

_serial = itertools.count()


@dataclass(slots=True, eq=False, weakref_slot=True)
class Vertex:
    """A tensor's entry in the autograd graph. It does not refer to the tensor's data, so the graph
    does not keep that data alive by accident.
    """

    dtype: DType
    place: Place
    node: Any = None  # the op that made it, or None for a leaf
    output: int = 0  # which of that op's results it is
    stop_gradient: bool = False
    keeps_grad: bool = False
    grad: "Tensor | None" = None
    zeros: Storage | None = None  # the storage of `grad` after it was cleared
    hooks: tuple[Callable[[DenseTensor], DenseTensor], ...] = ()  # each may change the gradient
    after_backward: tuple[Callable[[], None], ...] = ()  # called once a pass has reached this leaf


class Size(list[int]):
    """A shape: a list that also equals the tuple of the same sizes."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple) and list(self) == list(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def numel(self) -> int:
        return math.prod(self)


class Tensor(Shaped):
    """An n-dimensional array on one device. ``methods.py`` adds the ops and operators."""

    __slots__ = ("__dict__", "__weakref__", "_dense", "_vertex")
    __array_priority__ = 100  # so that `ndarray + tensor` calls our operator, not NumPy's

    __add__: Callable[..., "Tensor"]
    __sub__: Callable[..., "Tensor"]
    __mul__: Callable[..., "Tensor"]
    __truediv__: Callable[..., "Tensor"]
    __getitem__: Callable[..., "Tensor"]
    _dense_of: Callable[[Any], DenseTensor]

    def __init__(self, data: Any, _vertex: Vertex | None = None) -> None:
        if type(data) is not DenseTensor:
            data = self._dense_of(data)
        self._dense: DenseTensor = data
        self._vertex = _vertex

    @property
    def shape(self) -> Size:
        """The size of each axis."""
        return Size(self._dense.data.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._dense.data.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._dense.nbytes // self._dense.dtype.itemsize

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._dense.dtype

    @property
    def place(self) -> Place:
        """The device and card on which the tensor is stored."""
        return self._dense.place

    @property
    def name(self) -> str:
        """The tensor's name. If it has none, one is generated on first use."""
        if "name" not in self.__dict__:
            self.__dict__["name"] = f"generated_tensor_{next(_serial)}"
        return self.__dict__["name"]

    @name.setter
    def name(self, name: str) -> None:
        self.__dict__["name"] = name

    @property
    def stop_gradient(self) -> bool:
        """Whether autograd treats the tensor as a constant. Set it to False to get a gradient."""
        return self._vertex is None or self._vertex.stop_gradient

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._own_vertex().stop_gradient = bool(stop)

    @property
    def requires_grad(self) -> bool:
        """The opposite of ``stop_gradient``."""
        return not self.stop_gradient

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self.stop_gradient = not wanted

    @property
    def is_leaf(self) -> bool:
        """Whether the tensor is not the result of an op that autograd has recorded."""
        return self._vertex is None or self._vertex.node is None

    @property
    def grad(self) -> "Tensor | None":
        """The gradient that ``backward`` has accumulated for this tensor, or ``None``."""
        return None if self._vertex is None else self._vertex.grad

    @grad.setter
    def grad(self, grad: "Tensor | None") -> None:
        if grad is not None and shape_of("grad", grad) != self._dense.shape:
            raise InvalidArgument(f"grad: shape {grad.shape} is not the tensor's, {self.shape}.")
        self._own_vertex().grad = None if grad is None else grad.detach()

    def retain_grads(self) -> None:
        """Keep ``grad`` although this tensor is not a leaf."""
        self._own_vertex().keeps_grad = True

    def detach(self) -> "Tensor":
        """A tensor that shares this one's memory, but is not part of the autograd graph."""
        return Tensor(self._dense)

    def dim(self) -> int:
        """The number of axes, the same as ``ndim``."""
        return self.ndim

    def numpy(self) -> np.ndarray:
        """A copy of the values as a NumPy array. Writing to it never changes the tensor."""
        if self.place == CPU:
            return np.array(unblocked(self._dense).data, order="C")
        return transform(self._dense, actual_key(self._dense)._replace(place=CPU)).data

    def tolist(self) -> Any:
        """The values as nested Python lists, or as one number if the tensor has no axes."""
        return self.numpy().tolist()

    def item(self, *index: int) -> Any:
        """The only element, or the element at ``index``, as a Python number."""
        if not index and self.size != 1:
            raise Mismatch(f"A tensor of shape {self.shape} is not one number.")
        return self.numpy().item(*index)

    def _own_vertex(self) -> Vertex:
        if self._vertex is None:
            self._vertex = Vertex(self.dtype, self.place, stop_gradient=True)
        return self._vertex

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.numpy(), dtype)

    def __bool__(self) -> bool:
        """As in Paddle, a number is true only if it is positive."""
        return bool(self.item() if self.dtype.kind == "bool" else self.item() > 0)

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.dtype.kind == "float" or self.size != 1:
            raise NotATensor(f"A {self.dtype.name} tensor of shape {self.shape} is not an index.")
        return int(self)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise Mismatch("A 0-d tensor has no length.")
        return self._dense.shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[row] for row in range(len(self)))

    def __hash__(self) -> int:
        return id(self)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if self.ndim == 0 or spec else repr(self)

    def __repr__(self) -> str:
        text = as_text(self.numpy(), indent=7)
        return (
            f"Tensor(shape={self.shape}, dtype={self.dtype.name}, place={self.place}, "
            f"stop_gradient={self.stop_gradient},\n       {text})"
        )

    def __getattr__(self, name: str) -> Any:
        raise missing_api("paddle.Tensor", name, dir(type(self)))
