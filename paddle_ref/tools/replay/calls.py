"""A kernel call as host arrays, which can be run again without affecting the script.

Nothing here goes through ``dispatch.run``, so no listener is called. A random kernel has its seed
among its attributes, so the script's random state does not change either.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import KernelEvent
from paddle_ref.dispatch.key import KernelKey
from paddle_ref.dispatch.registry import KERNELS, LIBRARIES, OPS, Kernel, specified_layout
from paddle_ref.dispatch.selection import Inputs, find_kernel
from paddle_ref.kernels.lowering import Attrs
from paddle_ref.packed.blocked import blocks_of

Arrays = Sequence[np.ndarray | None]


class Call(NamedTuple):
    """The arguments as the specification takes them: in the kernel's dtype, and images as NCHW."""

    op: str
    dtype: DType
    inputs: Arrays
    attrs: Mapping[str, Any]

    def output_name(self, position: int) -> str:
        names = OPS[self.op].outputs
        return names[position] if position < len(names) else f"{names[-1]} {position}"

    def input(self, name: str) -> Any:
        return self.inputs[OPS[self.op].inputs.index(name)]

    def as_dtype(self, dtype: DType) -> "Call":
        """The same values in another float dtype. Inputs that were wider stay as they are."""
        inputs = [
            array.astype(dtype.numpy)
            if array is not None and is_float(array) and array.itemsize < dtype.itemsize
            else array
            for array in self.inputs
        ]
        attrs = Attrs.like(self.attrs, dtype=dtype) if "dtype" in self.attrs else self.attrs
        return Call(self.op, dtype, inputs, attrs)


def is_float(array: np.ndarray) -> bool:
    return array.dtype.kind not in "biu"  # NumPy does not count bfloat16 among its floats


def is_finite(array: np.ndarray | None) -> bool:
    if array is None or not is_float(array):
        return True
    if array.dtype == np.float16:  # by its bits, since NumPy's float16 is slow
        return bool((array.view(np.uint16) & 0x7FFF).max(initial=0) < 0x7C00)
    return bool(np.isfinite(array).all())


def capture(event: KernelEvent) -> tuple[Call, Arrays]:
    """The call and the results of an event. Use them at once, because on the CPU they share memory
    with the script's tensors.
    """
    layout = specified_layout(event.op)
    outputs = [on_host(tensor, layout) if tensor else None for tensor in event.outputs]
    return call_on_host(event.op, event._choice.dtype, event.inputs, event.attrs), outputs


def call_on_host(op: str, dtype: DType, tensors: Inputs, attrs: Mapping[str, Any]) -> Call:
    inputs = [on_host(tensor, specified_layout(op)) if tensor else None for tensor in tensors]
    for position, array in enumerate(inputs):
        if array is not None and not OPS[op].keeps_dtype(position):
            inputs[position] = array.astype(dtype.numpy, copy=False)
    return Call(op, dtype, inputs, attrs)


def on_host(tensor: DenseTensor, layout: Layout = Layout.ANY) -> np.ndarray:
    is_here = tensor.place == CPU
    array = tensor.data if is_here else BACKENDS[tensor.place.device].download(tensor.data)
    return _reordered(array, tensor.layout, layout)


def specified(call: Call) -> Arrays:
    """The results of the specification (the plain NumPy kernel) for this call."""
    kernel = specification(call.op, call.dtype)
    if kernel is None:
        raise Refused(f"no {call.dtype.name} kernel")
    with np.errstate(all="ignore"):
        return BACKENDS["cpu"].launch(kernel, 0, call.inputs, call.attrs)


def is_specified(op: str, dtype: DType) -> bool:
    return specification(op, dtype) is not None


@functools.cache
def specification(op: str, dtype: DType) -> Kernel | None:
    """The op's plain NumPy kernel. It is the one registered first, since plug-ins add
    theirs later.
    """
    plain = (k for k in reversed(KERNELS[op]) if k.device == "cpu" and k.library == "plain")
    return next((kernel for kernel in plain if dtype in kernel.dtypes), None)


def run_on(place: Place, call: Call) -> Arrays:
    """Run the call on ``place``. If there is no kernel, raise ``Refused`` and do not fall back."""
    if place == CPU:
        return specified(call)
    backend, kernel = BACKENDS[place.device], _kernel_on(place, call)
    inputs = [None if a is None else backend.upload(a, place.card) for a in call.inputs]
    attrs = Attrs.like(call.attrs)
    if kernel.packs:
        attrs["pack"] = lambda weight, packer: packer(weight)
    with np.errstate(all="ignore"):
        results = backend.launch(kernel, place.card, inputs, attrs)
    return [None if data is None else backend.download(data) for data in results]


def _kernel_on(place: Place, call: Call) -> Kernel:
    layout = specified_layout(call.op)
    for library in LIBRARIES:
        found = find_kernel(OPS[call.op], KernelKey(place, call.dtype, layout, library))
        if isinstance(found, Kernel):
            return found
    raise Refused(found)


def _reordered(array: np.ndarray, has: Layout, wanted: Layout) -> np.ndarray:
    if has == Layout.BLOCKED:
        return np.moveaxis(blocks_of(array), -1, 2).reshape(array.shape)
    if has == wanted or Layout.ANY in (has, wanted):
        return array
    return array.transpose([has.index(axis) for axis in wanted])
