"""Choosing a kernel: from the key that an op expects to the best one that exists."""

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from paddle_ref.core import flags
from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import ALL_DTYPES, DType, float32, promote
from paddle_ref.core.errors import InvalidArgument, NotFound
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.dispatch.devices import BACKENDS, titled
from paddle_ref.dispatch.hints import NO_HINT, Hint, checked_library
from paddle_ref.dispatch.key import KernelKey, actual_key
from paddle_ref.dispatch.registry import KERNELS, LIBRARIES, OPS, Kernel, Op
from paddle_ref.dispatch.variants import FOR_LARGE, IN_INT8, INT8
from paddle_ref.dispatch.views import STAND_INS, StandIn, gives_copies, is_strided

Inputs = Sequence[DenseTensor | None]


class Rejection(NamedTuple):
    key: KernelKey
    reason: str


@dataclass(frozen=True)
class Choice:
    """All that selection decided for one op and one set of input keys, and why."""

    op: Op
    kernel: Kernel
    expected: KernelKey
    key: KernelKey
    dtype: DType  # the dtype of the computation; the card's kernel list may use another
    actual: tuple[KernelKey | None, ...]  # what each input is
    needed: tuple[KernelKey | None, ...]  # what the kernel needs it to be
    home: Place  # where the results belong
    home_layout: Layout  # and in which layout, if they are images
    rejected: tuple[Rejection, ...]
    fallback: str | None  # why the op left the place where it was expected
    library_reason: str | None  # None if the op has only one library
    doubt: str | None  # why the real card may or may not have the kernel
    stand_in: StandIn | None  # set if another view op's kernel does the work
    copies: bool  # the kernel returns views, but the op must return copies
    arithmetic: Arithmetic | None = None  # if the kernel itself gives up precision
    for_large: tuple[Callable[..., bool], "Choice"] | None = None  # a size test, and its choice

    @functools.cached_property
    def is_direct(self) -> bool:
        """Whether the kernel can run without transforming any input or result."""
        return self.actual == self.needed and self.key.place == self.home and not self.copies


def select(
    op: Op, inputs: Inputs, attrs: Mapping[str, Any], hint: Hint, home: Place, refused: str = ""
) -> Choice:
    """Take the first candidate that has a kernel, and note why each earlier one had none."""
    libraries, library_reason = library_order(op, hint)
    # A view computes nothing, and on another device it would stop being a view.
    place = CPU if hint.force_cpu and not op.is_view else home
    expected = expected_key(op, inputs, attrs, place, libraries[0])
    rejected: list[Rejection] = []
    stand_in = None if BACKENDS[place.device].kernels(op.name) else STAND_INS.get(op.name)
    served = OPS[stand_in.op] if stand_in else op
    for key in candidates(expected, libraries, layout_order(op, expected.layout)):
        found = refused if refused and key.place != CPU else find_kernel(served, key, hint)
        if isinstance(found, Kernel):
            break
        rejected.append(Rejection(key, found))
    else:
        raise NotFound(_no_kernel_message(op, expected, rejected))

    key = key._replace(layout=found.layout)
    actual = tuple(actual_key(tensor) if tensor else None for tensor in inputs)
    needed = tuple(has and needed_key(op, i, has, key) for i, has in enumerate(actual))
    on_card = [reason for tried, reason in rejected if tried.place != key.place]
    fallback = on_card[-1] if on_card else None
    # A blocked image stays blocked, because the next op probably wants that layout too.
    stays = key.place == home and expected.layout != Layout.NHWC
    choice = Choice(
        op,
        found,
        _listed(op, expected, hint),
        _listed(op, key, hint),
        key.dtype,
        actual,
        needed,
        home=key.place if hint.in_predictor and fallback else home,
        home_layout=key.layout if stays else expected.layout,
        rejected=tuple(rejected),
        fallback=fallback,
        library_reason=library_reason,
        doubt=None if hint.inner else BACKENDS[key.place.device].doubt(op.name),
        stand_in=stand_in,
        copies=gives_copies(op, hint) and not fallback,
    )
    return (
        _with_variants(choice, hint) if key.dtype is float32 and found.device == "cpu" else choice
    )


def _with_variants(choice: Choice, hint: Hint) -> Choice:
    """Switch to an int8 kernel if the hint allows it, or attach a kernel for large calls."""
    name, backend = choice.op.name, BACKENDS[choice.key.place.device]
    if hint.arithmetic == "int8" and choice.key.place == CPU and name in IN_INT8:
        kernel = IN_INT8[name].get(choice.key.library, IN_INT8[name]["plain"])
        key = choice.key._replace(library=kernel.library)
        return replace(choice, kernel=kernel, key=key, arithmetic=INT8)
    runs_on_host = choice.key.place == CPU or backend._refuses_by_list
    if name not in FOR_LARGE or not runs_on_host or choice.kernel is not KERNELS[name][-1]:
        return choice
    (kernel, size), asked = FOR_LARGE[name], hint.library or _library_in_environment()
    if asked not in (None, kernel.library):
        return choice

    def suits(arrays: Sequence[Any], attrs: Mapping[str, Any]) -> bool:
        found = size(*arrays, **attrs)
        return (found > 0 if asked else found >= 1) and not LIBRARIES[kernel.library]()

    key, reason = choice.key._replace(library=kernel.library), "request" if asked else "its size"
    return replace(
        choice, for_large=(suits, replace(choice, kernel=kernel, key=key, library_reason=reason))
    )


def _library_in_environment() -> str | None:
    name = os.environ.get("PADDLE_REF_LIBRARY", "").strip()
    return checked_library(name) if name else None


def _listed(op: Op, key: KernelKey, hint: Hint) -> KernelKey:
    """The key under which Paddle launches the kernel. ``listed_as`` affects only forward
    kernels.
    """
    is_own = hint.listed_as is None or hint.inner or op.name.endswith("_grad")
    return key if is_own else key._replace(dtype=hint.listed_as or key.dtype)


def home_place(op: Op, inputs: Inputs) -> Place:
    """The place where an op should run: the card that any of its inputs is on, or else the CPU."""
    cards = sorted({tensor.place for tensor in inputs if tensor} - {CPU})
    if len(cards) > 1:
        raise InvalidArgument(
            f"{op.name}: the inputs are on different cards, {cards[0].name} and {cards[1].name}. "
            f"Move one with tensor.to({cards[0].name!r})."
        )
    return cards[0] if cards else CPU


def expected_key(
    op: Op, inputs: Inputs, attrs: Mapping[str, Any], place: Place, library: str
) -> KernelKey:
    """The key of the kernel that the op would prefer.

    Inputs that keep their own dtype, such as labels and indices, decide the dtype only if there are
    no other inputs.
    """
    voters = [t for i, t in enumerate(inputs) if t and not op.keeps_dtype(i)]
    dtypes = [t.dtype for t in voters or filter(None, inputs)] or [attrs["dtype"]]
    dtype = functools.reduce(promote, dtypes)
    return KernelKey(place, dtype, common_layout([t.layout for t in voters]), library)


def common_layout(layouts: Sequence[Layout]) -> Layout:
    """The layout of the first image. The blocked layout is kept only if all inputs are blocked,
    because other tensors cannot be broadcast against it.
    """
    first = next((layout for layout in layouts if layout != Layout.ANY), Layout.ANY)
    return Layout.NCHW if first == Layout.BLOCKED and len(set(layouts)) > 1 else first


def candidates(
    expected: KernelKey, libraries: Sequence[str], layouts: Sequence[Layout]
) -> Iterator[KernelKey]:
    """The keys to try, in order. The cheapest compromise comes first: another layout, then another
    library, then the CPU. The dtype never changes.
    """
    may_fall_back = flags.get("FLAGS_enable_api_kernel_fallback") and expected.place != CPU
    for place in [expected.place, CPU] if may_fall_back else [expected.place]:
        for library in libraries:
            for layout in layouts:
                yield KernelKey(place, expected.dtype, layout, library)


def find_kernel(op: Op, key: KernelKey, hint: Hint = NO_HINT) -> Kernel | str:
    """The kernel for exactly this key, or the reason why there is none."""
    backend = BACKENDS[key.place.device]
    skips_list = backend._refuses_by_list and (hint.inner or is_strided(op, hint))
    if not skips_list and (refusal := backend.refusal(op.name, _listed(op, key, hint).dtype)):
        return refusal
    kernels = [kernel for kernel in backend.kernels(op.name) if kernel.library == key.library]
    if not kernels:
        return f"no {key.library} kernel on {backend.name}"
    kernels = [kernel for kernel in kernels if key.dtype in kernel.dtypes]
    if not kernels:
        return f"no {key.dtype.name} kernel"
    kernels = [kernel for kernel in kernels if kernel.layout in (key.layout, Layout.ANY)]
    if not kernels:
        return f"no {key.layout} kernel"
    return LIBRARIES[key.library]() or kernels[0]


def needed_key(op: Op, position: int, actual: KernelKey, chosen: KernelKey) -> KernelKey:
    """What one input has to become before the chosen kernel can read it."""
    layout = actual.layout if Layout.ANY in (actual.layout, chosen.layout) else chosen.layout
    if layout == Layout.BLOCKED != chosen.layout:  # other kernels cannot read a blocked image
        layout = Layout.NCHW
    dtype = actual.dtype if op.keeps_dtype(position) else chosen.dtype
    return KernelKey(chosen.place, dtype, layout)


def layout_order(op: Op, expected: Layout) -> list[Layout]:
    """An image may take any layout in which the op has a kernel. Other tensors have none."""
    offered = {k.layout for backend in BACKENDS.values() for k in backend.kernels(op.name)}
    others = [] if expected == Layout.ANY else sorted(offered - {expected, Layout.ANY})
    return [expected, *others]


def library_order(op: Op, hint: Hint) -> tuple[list[str], str | None]:
    """The libraries to try, among those that have this op at all, and the reason for the order."""
    offered = {k.library for backend in BACKENDS.values() for k in backend.kernels(op.name)}
    order = [library for library in LIBRARIES if library in offered]
    by_default = order, f"the default order: {', '.join(order)}" if len(order) > 1 else None
    use_mkl = flags.get("FLAGS_use_mkl_packed")
    if hint.library:
        asked, reason = hint.library, "kernel_hint"
    elif in_environment := _library_in_environment():
        asked, reason = in_environment, "PADDLE_REF_LIBRARY"
    elif use_mkl:
        asked, reason = "mkl", "FLAGS_use_mkl_packed"
    elif use_mkl is False and "mkl" in order:
        return [library for library in order if library != "mkl"], "FLAGS_use_mkl_packed"
    else:
        return by_default
    if asked not in order or len(order) == 1:
        return by_default
    if problem := LIBRARIES[asked]():
        raise NotFound(f"{reason} asks for the {asked} library, but {problem}.")
    return sorted(order, key=lambda library: library != asked), reason


def _no_kernel_message(op: Op, expected: KernelKey, rejected: Sequence[Rejection]) -> str:
    last_reasons = {key.place: reason for key, reason in rejected}
    message = f"{op.name} has no kernel for {expected.dtype.name}."
    for place, reason in last_reasons.items():
        backend = BACKENDS[place.device]
        offered = {dtype for kernel in backend.kernels(op.name) for dtype in kernel.dtypes}
        names = [d.name for d in ALL_DTYPES if d in offered and not backend.refusal(op.name, d)]
        message += f" On {titled(place)}: {reason}"
        message += f"; it has {', '.join(names)}." if names else "."
    if CPU not in last_reasons:
        message += " The cpu was not tried, because FLAGS_enable_api_kernel_fallback is false."
    return message
