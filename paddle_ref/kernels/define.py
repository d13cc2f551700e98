"""The decorators that turn a NumPy function into an op.

A function's signature is the kernel's: tensors are positional, attributes are keyword-only. It is
the op's as well, unless a lowering says otherwise.
"""

import dataclasses
import functools
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddle_ref.core.dtype import FLOATS, HALVES, DType
from paddle_ref.core.layout import Layout
from paddle_ref.dispatch.registry import KERNELS, OPS, Op, register_kernel
from paddle_ref.kernels.errors import ERROR_CLASSES
from paddle_ref.kernels.lowering import CALLS, Function, Shape, name_of

Array = NDArray[Any]


class Gradient(NamedTuple):
    """How an op's gradient is computed: by which op, from which tensors, with which attributes."""

    op: str
    inputs: tuple[str, ...]
    attrs: Callable[[Mapping[str, Any]], dict[str, Any]]
    is_call: bool = False  # it is an ordinary op, and these are phi's attributes
    recompute: Callable[..., dict[str, Any]] | None = None
    first_order_only: bool = False


GRADIENTS: dict[str, Gradient] = {}


def kernel(
    dtypes: Sequence[DType] = FLOATS,
    *,
    as_is: tuple[str, ...] = (),
    wide: tuple[str, ...] = (),
    outputs: tuple[str, ...] = ("out",),
    layout: Layout = Layout.ANY,
    view: bool = False,
    only_moves: bool = False,
    listed: bool = False,
    auto_cast: bool = True,
    in_files: bool = True,
    shape: Callable[..., Any] | None = None,
    error: Sequence[set[str]] = (),
) -> Callable[[Function], Function]:
    """Define an op, with this function as its ``plain`` kernel on the CPU.

    ``shape`` is its shape rule, and ``error`` its classes of rounding error. A kernel that takes
    other arguments than phi's, and has no lowering, is not ``in_files``.
    """

    def define(function: Function) -> Function:
        name = name_of(function)
        parameters = inspect.signature(function).parameters.values()
        OPS[name] = Op(
            name,
            inputs=tuple(p.name for p in parameters if p.kind < p.KEYWORD_ONLY),
            attrs=frozenset(p.name for p in parameters if p.kind is p.KEYWORD_ONLY),
            outputs=outputs,
            variadic=any(p.kind is p.VAR_POSITIONAL for p in parameters),
            as_is=as_is,
            wide=wide,
            is_view=view,
            listed=listed,
            auto_cast=auto_cast and not view,
            shape=shape,
        )
        if in_files:
            CALLS[name] = function
        for error_class in error:
            error_class.add(name)
        narrow = [] if view or only_moves else [dtype for dtype in dtypes if dtype in HALVES]
        register_kernel(name, function, dtypes=set(dtypes) - set(narrow), layout=layout)
        for dtype in narrow:
            register_kernel(
                name, widened(OPS[name], function, dtype), dtypes=[dtype], layout=layout
            )
        return function

    return define


def gradient(
    forward: Callable[..., Any] | str,
    *,
    view: bool = False,
    error: Sequence[set[str]] = (),
    recompute: Callable[..., dict[str, Any]] | None = None,
    first_order_only: bool = False,
) -> Callable[[Function], Function]:
    """Define the gradient of ``forward``. Its parameters' names say what backward has to keep.

    They may name an input, an output, an output's gradient (``out_grad``), an attribute, an
    input's shape (``x_shape``), or ``wanted``, which says which gradients anyone will read. It
    returns one gradient for each input that is not ``as_is``. It has the error classes of
    ``forward``, and those in ``error``.

    For ``create_graph`` the same source runs on tensors, so it makes new arrays ``like`` one that
    it was given. If it reads an output but not that output's gradient, ``recompute`` gives that
    output again, from the same arguments and the first input. A source that tensors cannot run is
    ``first_order_only``.
    """
    op = OPS[name_of(forward)]
    kernels = KERNELS[op.name]
    dtypes = [dtype for dtype in FLOATS if any(dtype in k.dtypes for k in kernels)]
    results = tuple(f"{name}_grad" for name in op.inputs if name not in op.as_is)

    def define(function: Function) -> Function:
        wide = (*op.wide, *(f"{name}_grad" for name in op.wide))
        options = {"as_is": op.as_is, "wide": wide, "outputs": results, "layout": kernels[0].layout}
        classes = [*error, *(each for each in ERROR_CLASSES if op.name in each)]
        kernel(dtypes, view=view, in_files=False, error=classes, **options)(function)  # type: ignore[arg-type]
        backward = OPS[function.__name__]
        GRADIENTS[op.name] = Gradient(
            backward.name,
            backward.inputs,
            lambda known: {a: known[a] for a in backward.attrs},
            recompute=recompute,
            first_order_only=first_order_only,
        )
        return function

    return define


def alias(name: str, op: str, in_files: bool = True) -> None:
    """The same computation under another of Paddle's names, which the cards list separately."""
    names = {name: op} | ({f"{name}_grad": f"{op}_grad"} if op in GRADIENTS else {})
    for new, old in names.items():
        OPS[new] = dataclasses.replace(OPS[old], name=new)
        KERNELS[new] = [dataclasses.replace(each, op=new) for each in KERNELS[old]]
        for error_class in ERROR_CLASSES:
            error_class.update([new] if old in error_class else [])
    if op in GRADIENTS:
        GRADIENTS[name] = GRADIENTS[op]._replace(op=f"{name}_grad")
    if in_files:
        CALLS[name] = CALLS[op]


def gradient_is(
    forward: Callable[..., Any], op: str, attrs: Callable[[Mapping[str, Any]], dict[str, Any]]
) -> None:
    """Say that the gradient of ``forward`` is a call of ``op`` on ``out_grad``, for each input."""
    GRADIENTS[name_of(forward)] = Gradient(op, ("out_grad",), attrs, is_call=True)


def widened(op: Op, function: Callable[..., Any], dtype: DType) -> Callable[..., Any]:
    """Add low precision to a kernel: cast to float32, run it, and round the results once."""

    def widen(array: Any) -> Any:
        is_narrow = array is not None and array.dtype == dtype.numpy
        return array.astype(np.float32) if is_narrow else array

    def round_back(array: Any, name: str | None = None) -> Any:
        is_wide = array is not None and array.dtype.kind == "f" and name not in op.wide
        return array.astype(dtype.numpy) if is_wide else array

    @functools.wraps(function)
    def run_widened(*arrays: Any, **attrs: Any) -> Any:
        results = function(*map(widen, arrays), **attrs)
        if type(results) is not tuple:
            return round_back(results)
        return tuple(map(round_back, results, itertools.chain(op.outputs, itertools.repeat(None))))

    return run_widened


def overridable(helper: Function) -> Function:
    """Let an array-like object override this helper, as it can override NumPy's own functions."""

    @functools.wraps(helper)
    def call(x: Any, *others: Any) -> Any:
        if isinstance(x, np.ndarray | np.generic):
            return helper(x, *others)
        return x.__array_function__(helper, (), (x, *others), {})

    return call  # type: ignore[return-value]


def unbroadcast(grad: Array, shape: Shape) -> Array:
    """Undo broadcasting: an element that was used many times gets the sum of their gradients."""
    if grad.shape == shape:
        return grad.copy()
    padded = (1,) * (grad.ndim - len(shape)) + shape
    stretched = tuple(axis for axis, size in enumerate(padded) if size != grad.shape[axis])
    return grad.sum(axis=stretched, keepdims=True).reshape(shape)
