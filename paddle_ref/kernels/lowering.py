"""From a call in Paddle's terms to the launch of a kernel.

An op has the name and the attributes that it has in phi, Paddle's library of ops. For most ops the
kernel has them too. The others have a lowering beside their kernel, which checks the arguments and
works out the kernel's. It sees shapes and dtypes, never values.
"""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from paddle_ref.core import checks
from paddle_ref.core.dtype import DType, as_dtype
from paddle_ref.core.errors import Error, InvalidArgument, Unimplemented
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.dispatch.registry import OPS
from paddle_ref.kernels.seeds import is_random, last_draw

Shape = tuple[int, ...]
Ints = Sequence[int]
Floats = Sequence[float]
Function = TypeVar("Function", bound=Callable[..., Any])
SCALAR_TYPES = frozenset([bool, int, float, str, DType, type(None)])

# For each op that a model's file may name, the function whose signature is the op's.
CALLS: dict[str, Callable[..., Any]] = {}
_SETTINGS: dict[str, Callable[[], Hashable]] = {}
_ANSWERS: dict[tuple[Any, ...], Any] = {}
MOST_REMEMBERED, LONGEST_REMEMBERED = 1024, 16  # answers, and entries of one attribute


@dataclass(slots=True)
class Operand(checks.Shaped):
    """What a lowering knows of an input."""

    shape: Shape
    dtype: DType
    position: int = 0

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Call:
    """An op, its inputs and its attributes. An input may be the result of another call.

    A lowering may answer with simpler calls. The one with the op's own name is then the launch that
    Paddle makes, and the others are steps that Paddle takes inside that kernel.
    """

    kernel_inputs: Sequence[Any] | None = None  # once it is lowered, if they are not `inputs`

    def __init__(self, op: str, /, *inputs: Any, **attrs: Any) -> None:
        self.op, self.inputs, self.attrs = op, inputs, attrs


class Attrs(dict[str, Any]):
    """A kernel's attributes, and the call that they stand for. A gradient has its forward's."""

    call: Call | None = None

    def of(self, call: Call | None) -> "Attrs":
        self.call = call
        return self

    @classmethod
    def like(cls, attrs: Mapping[str, Any], /, **changes: Any) -> "Attrs":
        """A copy that still knows its call."""
        return cls(attrs, **changes).of(getattr(attrs, "call", None))


class Launch(NamedTuple):
    """A lowering's answer, where the kernel's attributes alone do not say enough."""

    attrs: dict[str, Any]
    inputs: Sequence[Any] | None = None  # if they are not the op's own, in the same order
    layout: Layout = Layout.ANY  # the axes of the inputs that are `images`
    images: Shape = (0,)
    place: Place | None = None
    kernel: str | None = None  # if it has another name than the op
    gradient_of: str | None = None  # if it is differentiated as another op, which has no kernel


def name_of(op: Callable[..., Any] | str) -> str:
    """``sum_`` is ``sum``, without hiding the built-in."""
    return op if isinstance(op, str) else op.__name__.removesuffix("_")


def lowers(
    *ops: Callable[..., Any] | str,
    shape: Callable[..., Any] | None = None,
    setting: Callable[[], Hashable] | None = None,
) -> Callable[[Function], Function]:
    """Give these ops the signature of this function. It gets the op's name first.

    Its answers are remembered, except those for which it drew a seed. If it looks at more than its
    arguments, such as a flag, ``setting`` must return that.
    """

    def define(function: Function) -> Function:
        for name in map(name_of, ops):
            CALLS[name] = functools.partial(function, name)
            if setting:
                _SETTINGS[name] = setting
            if shape:
                OPS[name] = dataclasses.replace(OPS[name], shape=shape)
        return function

    return define


def lower(op: str, operands: Sequence[Operand | None], given: Mapping[str, Any]) -> Launch | Call:
    """Check a call, and say how to run it."""
    if op not in CALLS:  # it has no other signature than its kernel's
        return Launch(dict(given))
    function, attrs = CALLS[op], read_attrs(op, given)
    for operand, is_required in zip(operands, _required(function), strict=False):
        if is_required and operand is None:
            checks.tensor(op, operand)
    if isinstance(function, functools.partial):
        answer = function(*operands, **attrs)
    elif "axis" in attrs and operands and operands[0]:
        answer = attrs | {"axis": checks.axis_of(op, attrs["axis"], operands[0].ndim)}
    else:
        answer = attrs
    if isinstance(answer, Call):
        return answer
    launch = answer if isinstance(answer, Launch) else Launch(answer)
    call = Call(op, *operands, **attrs)
    call.kernel_inputs = launch.inputs
    return Launch(Attrs(launch.attrs).of(call), *launch[1:])


def lowered(op: str, types: tuple[Any, ...], attrs: Mapping[str, Any]) -> Any:
    """Like ``lower``, given each input's shape and dtype. Its cache halves the time of a
    tiny op.
    """
    question: tuple[Any, ...] = (op, types, op in _SETTINGS and _SETTINGS[op]())
    for name, value in attrs.items():
        if (kind := type(value)) in SCALAR_TYPES:
            # As keys, 1, 1.0 and True are equal, and 0.0 differs from -0.0 only in its text.
            question += (name, kind, repr(value) if kind is float else value)
            continue
        kinds = tuple(map(type, value)) if isinstance(value, (list, tuple)) else (kind,)
        if len(kinds) > LONGEST_REMEMBERED or not SCALAR_TYPES.issuperset(kinds):
            return _lowered(op, types, attrs)
        question += (name, kind, kinds, float in kinds and repr(value[:]), *value)
    if (answer := _ANSWERS.get(question)) is None:
        if len(_ANSWERS) >= MOST_REMEMBERED:
            _ANSWERS.clear()
        copies = {name: list(a) if type(a) is list else a for name, a in attrs.items()}
        draw, answer = last_draw(), _lowered(op, types, copies)
        if draw is last_draw():
            _ANSWERS[question] = answer
    return answer


def may_vary(op: str) -> bool:
    """Whether two calls with the same arguments may launch their kernel differently."""
    return op in _SETTINGS or is_random(op)


def _lowered(op: str, types: tuple[Any, ...], attrs: Mapping[str, Any]) -> Launch | Call:
    return lower(op, [each and Operand(each[0], each[1], i) for i, each in enumerate(types)], attrs)


def read_attrs(op: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """All of the op's attributes as plain values, although some were given as tensors."""
    readers, defaults = _attributes(CALLS[op])
    attrs = defaults.copy()
    for name, value in given.items():
        if name not in readers:
            raise InvalidArgument(f"{op} has no attribute {name}.")
        attrs[name] = readers[name](op, name, value)
    return attrs


def result_shapes(op: str, operands: Sequence[Any], attrs: Mapping[str, Any]) -> list[Any] | None:
    """What the op's shape rule can tell. A size or a number that is not known is NaN."""
    if op not in CALLS or op not in OPS or (rule := OPS[op].shape) is None:
        return None
    readers, defaults = _attributes(CALLS[op])
    known = defaults | {
        name: checks.listed(value) if readers[name] in (checks.integers, checks.numbers) else value
        for name, value in attrs.items()
        if name in readers
    }
    try:
        shapes = rule(*operands, **known)
    except (Error, ArithmeticError, LookupError, TypeError, ValueError):  # too little is known
        return None
    return shapes if shapes is None or isinstance(shapes, list) else [shapes]


@functools.cache
def _attributes(function: Callable[..., Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """How to read each attribute, which follows from its annotation, and the defaults."""
    named = [p for p in inspect.signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]
    defaults = {p.name: p.default for p in named if p.default is not p.empty}
    return {p.name: _reader(p.annotation) for p in named}, defaults


@functools.cache
def _required(function: Callable[..., Any]) -> list[bool]:
    """For each input, whether it must not be ``None``."""
    inputs = [p for p in inspect.signature(function).parameters.values() if p.kind < p.KEYWORD_ONLY]
    return [p.annotation is not None and type(None) not in get_args(p.annotation) for p in inputs]


def _reader(annotation: Any) -> Callable[[str, str, Any], Any]:
    def choice(op: str, name: str, value: Any) -> Any:
        choices = get_args(annotation)
        if value not in choices and len(choices) == 1:
            raise Unimplemented(f"{op}: paddle_ref does not implement {name} = {value!r}.")
        return checks.one_of(op, name, value, choices)

    if get_origin(annotation) is Literal:
        return choice
    return _READERS.get(annotation, lambda op, name, value: value)


def _dtype_if_any(op: str, name: str, value: Any) -> DType | None:
    is_undefined = value is None or str(value).lower().startswith("undefined")
    return None if is_undefined else as_dtype(value)


_READERS: dict[Any, Callable[[str, str, Any], Any]] = {
    int: checks.integer,
    float: checks.number,
    bool: lambda op, name, value: bool(value),
    Ints: checks.integers,
    Floats: checks.numbers,
    DType: lambda op, name, value: as_dtype(value),
    DType | None: _dtype_if_any,
}
