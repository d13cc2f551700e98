"""Handles, through which arrays go into a predictor and come out of it."""

from enum import Enum

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import Error, InvalidArgument, InvalidType, Unimplemented
from paddle_ref.core.place import Place
from paddle_ref.eager import tensor
from paddle_ref.eager.ops.creation import moved, upload
from paddle_ref.inference.graph import Type


class DataType(Enum):
    """The dtype of a handle."""

    FLOAT32, INT64, INT32, UINT8, INT8, FLOAT16, BOOL, FLOAT64, BFLOAT16 = range(9)


def get_num_bytes_of_data_type(dtype: DataType) -> int:
    """The size of one element."""
    return as_dtype(DataType(dtype).name.lower()).itemsize


class NoData(Error, RuntimeError, ValueError):
    """An input that was never filled, or an output that was never computed."""


class Tensor:
    """One input or output of a predictor. It stays valid from run to run."""

    def __init__(self, name: str, declared: Type, place: Place, is_input: bool) -> None:
        self._name, self._declared, self._place, self._is_input = name, declared, place, is_input
        self._value: tensor.Tensor | None = None
        self._shape = [0]

    def copy_from_cpu(self, data: np.ndarray) -> None:
        """Copy an array to the predictor's device. The handle takes its shape."""
        if not isinstance(data, np.ndarray) or data.dtype.kind in "OSUMmc":
            found = f"an array of {data.dtype}" if hasattr(data, "flat") else type(data).__name__
            raise InvalidType(f"copy_from_cpu takes a NumPy array of numbers, not {found}.")
        self._hold(None)  # so that a card never has to hold both the old input and the new
        self._hold(upload(np.array(data, data.dtype.newbyteorder("="), order="C"), self._place))

    def share_external_data(self, data: tensor.Tensor) -> None:
        """Use a tensor as it is, or a copy of it if it is on another device."""
        if not isinstance(data, tensor.Tensor):
            raise InvalidType(f"Expected a Tensor for {self._name!r}, not {type(data).__name__}.")
        self._hold(moved(data.detach(), self._place))

    def copy_to_cpu(self) -> np.ndarray:
        """A new array, which later runs do not change."""
        return self._required().numpy()

    def reshape(self, shape: list[int]) -> None:
        """Announce the next shape. That is optional, since ``copy_from_cpu`` decides."""
        self._shape = list(checks.new_shape("reshape", shape))

    def shape(self) -> list[int]:
        """The handle's current shape, as a list."""
        return list(self._shape)

    def type(self) -> DataType:
        """The ``DataType`` of the data, or the one that the model declares if there is no
        data yet.
        """
        dtype = self._declared.dtype if self._value is None else self._value.dtype.name
        if dtype.upper() not in DataType.__members__:
            raise Unimplemented(f"DataType has no name for {dtype}.")
        return DataType[dtype.upper()]

    def lod(self) -> list[list[int]]:
        """Always an empty list, because a handle keeps no LoD (offsets of sequences)."""
        return []

    def _hold(self, value: tensor.Tensor | None) -> None:
        self._value, self._shape = value, [0] if value is None else value.shape

    def _required(self) -> tensor.Tensor:
        if self._value is not None:
            return self._value
        if self._is_input:
            raise NoData(
                f"The input {self._name!r} has no data. Give it {self._declared} by copy_from_cpu."
            )
        raise NoData(f"The output {self._name!r} has no data, since no run has computed it.")

    def _checked(self) -> tensor.Tensor:
        """The input, if it is what the model was exported for."""
        return checked_input(self._name, self._declared, self._required())


def checked_input(name: str, declared: Type, value: tensor.Tensor) -> tensor.Tensor:
    found = Type(value.dtype.name, tuple(value.shape))
    if found.dtype != declared.dtype or not declared.admits(value.shape):
        raise InvalidArgument(f"The input {name!r} must be {declared}, but it is {found}.")
    return value
