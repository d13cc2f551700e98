"""The contract between dispatch and a kind of device."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.dtype import DType
from paddle_ref.core.errors import Error
from paddle_ref.dispatch.registry import Kernel, registered_kernels


class Refused(Error, RuntimeError):
    """A device will not run this one call, for the reason given. Dispatch then falls back."""


class DeviceFailure(Error, RuntimeError):
    """A device accepted a call, and then raised an error, crashed or hung."""


class KnownDifference(NamedTuple):
    """Calls on which a device is known to differ from the specification, and why."""

    ops: tuple[str, ...]
    explanation: str
    applies: Callable[..., Any]  # given a kernel's arguments, says whether the call is affected


@dataclass
class Card:
    """One card and its memory in bytes: the capacity, the amount in use, and the peak use."""

    model: str
    physical_id: int
    capacity: int
    allocated: int = 0
    peak: int = 0


@dataclass(frozen=True)
class Arithmetic:
    """How a kernel rounds its operands before multiplying, and how to turn that off (``cure``).

    Each operand is off by at most ``2 ** -bits`` of its own size, or, if ``per_tensor``, of the
    largest in its tensor. So tf32 has 11 bits, and int16 has 16 per tensor.
    """

    name: str
    bits: int
    per_tensor: bool = False
    cure: str = ""


class Backend:
    """The memory, copies and kernels of one kind of device. This base class implements the CPU.

    A subclass may keep data in any object that has NumPy's ``shape``, ``dtype`` and ``nbytes``.
    """

    name = "cpu"
    emulated = False
    own_random_stream = False  # a seed gives other numbers here than in the specification
    _refuses_by_list = False  # it refuses ops only because the real card's kernel list lacks them
    _counts_blocks = False  # each of its arrays has a `block` of memory, which views share
    _is_profile = False  # it is emulated from a file, with no code of its own

    def cards(self) -> Sequence[Card]:
        """The visible cards. A card's position is its logical id."""
        return [Card(self.name, physical_id=0, capacity=0)]

    def default_card(self) -> int:
        """The logical id that a device name without a number stands for."""
        return 0

    def upload(self, array: np.ndarray, card: int) -> Any:
        """Copy a host array into new memory on a card."""
        return np.array(array, order="C")

    def download(self, data: Any) -> np.ndarray:
        """Copy a card's data into a new host array."""
        return np.array(data, order="C")

    def write(self, target: Any, source: Any) -> None:
        """Overwrite ``target``, which may be a view, with data from the same card."""
        np.copyto(target, source)

    def shares_memory(self, a: Any, b: Any) -> bool:
        """Whether a view kernel's result ``a`` shares memory with its input ``b``."""
        return np.may_share_memory(a, b)

    def kernels(self, op: str) -> Sequence[Kernel]:
        """The kernels that this device has for ``op``."""
        return registered_kernels(op, self.name)

    def refusal(self, op: str, dtype: DType) -> str | None:
        """Why the device must not run ``op`` although it may have a kernel, or ``None``."""
        return None

    def doubt(self, op: str) -> str | None:
        """Why it is unknown whether the real card has ``op``, or ``None``. The op still runs."""
        return None

    def amp_dtypes(self) -> Sequence[str]:
        """The names of the low-precision float types that mixed precision may use here."""
        return ()

    def caveats(self) -> list[str]:
        """What a report about this device cannot show."""
        return []

    def known_differences(self) -> Sequence[KnownDifference]:
        """The cases in which the device is known to differ from the specification."""
        return []

    def known_difference(
        self, op: str, arrays: Sequence[np.ndarray | None], attrs: Mapping[str, Any]
    ) -> KnownDifference | None:
        """The known difference that explains why this call differed, or ``None``."""
        listed = [known for known in self.known_differences() if op in known.ops]
        return next((known for known in listed if known.applies(*arrays, **attrs)), None)

    def arithmetic(self, op: str, inputs: Sequence[Any]) -> Arithmetic | None:
        """The reduced precision that ``op`` uses by design on such inputs, or ``None``."""
        return None

    def launch(
        self, kernel: Kernel, card: int, inputs: Sequence[Any], attrs: Mapping[str, Any]
    ) -> list[Any]:
        """Run a kernel and return its results, of which some may be ``None``."""
        results = kernel.function(*inputs, **attrs)
        # NumPy returns a scalar for a 0-d result, and may keep an input's unusual strides.
        order: Any = None if kernel.is_view else "C"
        if type(results) is not tuple:
            return [np.asarray(results, order=order)]
        return [result if result is None else np.asarray(result, order=order) for result in results]
