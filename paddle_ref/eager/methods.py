"""Tensor's methods and operators. They are the op functions themselves, so they are added here."""

import copy
from collections.abc import Callable
from functools import partialmethod
from typing import Any

import numpy as np

from paddle_ref.core.checks import shape_of
from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.place import CPU, Place
from paddle_ref.eager import gradients
from paddle_ref.eager.keywords import with_keywords
from paddle_ref.eager.ops import (
    arithmetic,
    comparison,
    counting,
    creation,
    indexing,
    inplace,
    linear_algebra,
    manipulation,
    mathematics,
    random,
    rearranging,
    reduction,
    scattering,
    selecting,
    sorting,
)
from paddle_ref.eager.parameter import Parameter, name_of_copy
from paddle_ref.eager.promotion import is_number
from paddle_ref.eager.tensor import Tensor

METHODS = {
    arithmetic: "abs add clip cos divide exp floor_divide log matmul maximum minimum multiply neg "
    "erf pow remainder scale sigmoid sin sqrt square subtract tanh where "
    "bmm ceil floor isfinite isinf isnan rsqrt sign dot reciprocal",
    comparison: "allclose equal equal_all greater_equal greater_than less_equal less_than "
    "logical_and logical_not logical_or logical_xor not_equal "
    "bitwise_and bitwise_not bitwise_or bitwise_xor",
    counting: "bincount histogram unique",
    linear_algebra: "addmm diag diagonal inverse norm outer",
    mathematics: "acos asin atan atan2 fmax fmin log10 log1p log2 round tan",
    random: "bernoulli multinomial",
    scattering: "put_along_axis scatter scatter_nd_add",
    creation: "cast clone is_floating_point numel to",
    gradients: "backward clear_gradient",
    selecting: "gather index_select masked_fill masked_select nonzero take_along_axis "
    "gather_nd index_sample strided_slice",
    inplace: "copy_ fill_ set_value zero_",
    manipulation: "chunk flatten reshape split squeeze t transpose unbind unsqueeze unstack view",
    rearranging: "expand expand_as flip repeat_interleave roll tile tril triu",
    sorting: "argsort sort topk",
    reduction: "all any argmax argmin cumprod cumsum logsumexp max mean min prod std sum var",
}
IN_PLACE = """
abs add ceil clip cos divide exp floor floor_divide log multiply neg pow remainder rsqrt scale
sigmoid sin sqrt square subtract tanh tril triu
cumsum logical_and logical_not logical_or masked_fill
acos asin atan log10 log1p log2 put_along_axis round scatter tan
"""
CASTS = {"bool": "bool", "double": "float64", "float": "float32", "int": "int32", "long": "int64"}
RESHAPING_IN_PLACE = "cast flatten reshape squeeze transpose unsqueeze"
ARITHMETIC = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.floor_divide,
    "mod": arithmetic.remainder,
    "pow": arithmetic.pow,
}


def _reflected(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, other: function(other, x)


def _equality(function: Callable[..., Tensor]) -> Callable[..., Any]:
    """``tensor == None`` is False, as it is for any two unrelated objects in Python."""

    def compare(x: Tensor, other: Any) -> Any:
        is_comparable = isinstance(other, Tensor | np.ndarray) or is_number(other)
        return function(x, other) if is_comparable else NotImplemented

    return compare


def _deepcopy(x: Tensor, memo: dict[int, Any]) -> Tensor:
    """A copy in new memory on the same device, without the autograd history."""
    twin = type(x).__new__(type(x))
    Tensor.__init__(twin, creation.clone(x.detach())._dense)
    twin.__dict__.update(copy.deepcopy(x.__dict__, memo))
    if "name" in x.__dict__:
        twin.name = name_of_copy(x.name)
    twin.stop_gradient = x.stop_gradient
    return twin


def _getstate(x: Tensor) -> tuple[Any, ...]:
    """A pickle holds host values: no card memory, no packs and no history."""
    return x.numpy(), x.place.name, x.stop_gradient, x.__dict__


def _setstate(x: Tensor, state: tuple[Any, ...]) -> None:
    values, place, stop_gradient, attributes = state
    Tensor.__init__(x, creation.to_tensor(values, place=place)._dense)
    x.__dict__.update(attributes)
    if isinstance(x, Parameter):  # the original, or a new layer, may have this name
        x.name = name_of_copy(x.name)
    x.stop_gradient = stop_gradient


def _set_data(x: Tensor, values: Tensor) -> None:
    shape_of("data", values)
    inplace.rebind(x, values.detach())


def _dense_of(data: Any) -> DenseTensor:
    return creation.to_tensor(data, "float32" if isinstance(data, list | tuple) else None)._dense


def _cuda(x: Tensor, device_id: int | None = None, blocking: bool = True) -> Tensor:
    """The tensor on the GPU with this id, or on GPU 0 if no id is given."""
    return creation.to(x, Place("gpu", device_id or 0))


def _astype(x: Tensor, dtype: Any) -> Tensor:
    """The tensor converted to ``dtype``, or the tensor itself if it already has that dtype."""
    return creation.as_type(x, as_dtype(dtype))


def _cpu(x: Tensor) -> Tensor:
    """A copy of the tensor on the CPU, or the tensor itself if it is already there."""
    return creation.moved(x, CPU)


def _contiguous(x: Tensor) -> Tensor:
    """The tensor itself. No copy is needed, because the kernels accept any strides."""
    return x


def _gradient(x: Tensor) -> np.ndarray | None:
    """The tensor's gradient as a NumPy array, or ``None`` if it has no gradient."""
    return None if x.grad is None else x.grad.numpy()


def _element_size(x: Tensor) -> int:
    """The size of one element in bytes."""
    return x.dtype.itemsize


def _permute(x: Tensor, *dims: Any) -> Tensor:
    """Reorder the axes, as ``transpose`` does. The order is a list, or separate arguments."""
    return manipulation.transpose(x, dims if len(dims) > 1 else dims[0])


def _register_hook(x: Tensor, hook: Callable[..., Any]) -> gradients.GradientHook:
    """Call ``hook(grad)`` when backward has computed this tensor's gradient. A result other than
    ``None`` replaces the gradient.
    """
    return gradients.GradientHook(x, hook)


_ops = {
    name: with_keywords(getattr(module, name))
    for module, names in METHODS.items()
    for name in names.split()
}
_members: dict[str, Any] = {
    **_ops,
    **{f"{name}_": inplace.in_place(_ops[name]) for name in IN_PLACE.split()},
    **{f"{name}_": inplace.reshaping(_ops[name]) for name in RESHAPING_IN_PLACE.split()},
    **{f"__{name}__": function for name, function in ARITHMETIC.items()},
    **{f"__r{name}__": _reflected(function) for name, function in ARITHMETIC.items()},
    "__radd__": arithmetic.add,
    "__rmul__": arithmetic.multiply,
    "__matmul__": arithmetic.matmul,
    "__neg__": arithmetic.neg,
    "__pos__": lambda x: x,
    "__abs__": arithmetic.abs,
    "__eq__": _equality(comparison.equal),
    "__ne__": _equality(comparison.not_equal),
    "__lt__": comparison.less_than,
    "__le__": comparison.less_equal,
    "__gt__": comparison.greater_than,
    "__ge__": comparison.greater_equal,
    "__and__": comparison.bitwise_and,
    "__or__": comparison.bitwise_or,
    "__xor__": comparison.bitwise_xor,
    "__invert__": comparison.bitwise_not,
    "__getitem__": indexing.getitem,
    "__setitem__": indexing.setitem,
    "__deepcopy__": _deepcopy,
    "__getstate__": _getstate,
    "__setstate__": _setstate,
    "astype": _astype,
    "clear_grad": gradients.clear_gradient,
    "cpu": _cpu,
    "cuda": _cuda,
    "data": property(Tensor.detach, _set_data),
    "normal_": inplace.normal_,
    "uniform_": inplace.uniform_,
    "broadcast_to": _ops["expand"],
    "contiguous": _contiguous,
    "gradient": _gradient,
    "element_size": _element_size,
    "mT": property(manipulation.matrix_transpose),
    "ndimension": Tensor.dim,
    "permute": _permute,
    "_dense_of": staticmethod(_dense_of),
    **{name: partialmethod(creation.as_type, as_dtype(dtype)) for name, dtype in CASTS.items()},
    "mm": _ops["matmul"],
    "mod": _ops["remainder"],
    "register_hook": _register_hook,
    "slice": selecting.slice_,
    "T": property(manipulation.reversed_axes),
}
for _name, _member in _members.items():
    setattr(Tensor, _name, _member)
