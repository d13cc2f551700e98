"""Facts about cards for ``run`` and ``audit``: which cards exist, and which ops each one lacks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from paddle_ref.backends.emulated import EmulatedBackend, Model
from paddle_ref.backends.xpu import MODELS
from paddle_ref.core.dtype import DTYPE_NAMED, DType
from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import BACKENDS, parse_place, plain_backends
from paddle_ref.dispatch.registry import CHOICES


def every_card() -> dict[str, Model]:
    """The emulated cards, with each generation of the XPU as a card of its own."""
    backends = [each for each in plain_backends().values() if isinstance(each, EmulatedBackend)]
    return {name: model for backend in backends for name, model in backend.products().items()}


@contextmanager
def chosen_card(device: str) -> Iterator[tuple[str, Place]]:
    """Select a card for a ``with`` block. For ``xpu@KUNLUN3``, this selects ``xpu`` and sets the
    environment variable for its generation.
    """
    name, at, generation = device.strip().partition("@")
    generation = generation.upper()
    if at and generation not in MODELS:
        raise InvalidArgument(unknown("XPU generation", generation, MODELS))
    with environment({"XPUSIM_DEVICE_MODEL": generation} if at else {}):
        place = parse_place(name)
        if at and place.device != "xpu":
            raise InvalidArgument(f"--device {device}: only the emulated xpu has generations.")
        yield name.lower() + at + generation, place


@contextmanager
def environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    CHOICES.clear()
    try:
        yield
    finally:
        for name in settings:
            os.environ.pop(name, None)
        os.environ.update(before)
        CHOICES.clear()


def refusal(op: str, dtype: DType, card: Place) -> str | None:
    """Why ``op`` would fall back, also for an op that we cannot run. If the card has no kernel
    list, we ask its back end.
    """
    backend = BACKENDS[card.device]
    is_offered = backend.emulated or any(dtype in kernel.dtypes for kernel in backend.kernels(op))
    return backend.refusal(op, dtype) or (None if is_offered else f"no kernel on {backend.name}")


def any_dtype(name: str) -> DType:
    """A card's list also names dtypes that we lack, such as complex64."""
    return DTYPE_NAMED.get(name) or DType(name, "float" if "complex" in name else "int", 0)
