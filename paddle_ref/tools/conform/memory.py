"""The checks of a device's memory, on which the checks of its kernels depend."""

from collections.abc import Callable, Iterator

import numpy as np

from paddle_ref.core.dtype import DType
from paddle_ref.core.place import Place
from paddle_ref.dispatch.execute import write_back
from paddle_ref.tools.conform.trials import downloaded, is_same, strided, transposed, uploaded

SHAPES = [(3, 4), (2, 3, 4), (1031,), (), (0, 3)]


def sample(shape: tuple[int, ...], dtype: DType) -> np.ndarray:
    """Values that use all bits of the dtype, to detect a card that stores them in fewer bits."""
    random = np.random.default_rng(0)
    if dtype.kind == "float":
        return np.asarray(random.normal(size=shape)).astype(dtype.numpy)
    low, high = (0, 1) if dtype.kind == "bool" else _limits(dtype)
    return np.asarray(random.integers(low, high, shape, endpoint=True)).astype(dtype.numpy)


def _limits(dtype: DType) -> tuple[int, int]:
    limits = np.iinfo(dtype.numpy)
    return limits.min, limits.max


def copy(array: np.ndarray, place: Place) -> Iterator[str]:
    sent = array.T.copy().T  # the host's array need not be contiguous
    tensor = uploaded(sent, place)
    if not is_same(downloaded(tensor), array):
        yield "what is uploaded does not come back the same"
    sent[...] = 0
    if (fetched := downloaded(tensor)).flags.writeable:
        fetched[...] = 0
    if not is_same(downloaded(tensor), array):
        yield "the card's memory changes when the host's array does"


def write(array: np.ndarray, place: Place) -> Iterator[str]:
    target, source = uploaded(np.zeros_like(array), place), uploaded(array, place)
    write_back(target, source)
    if not is_same(downloaded(target), array):
        yield "the write is lost"
    write_back(source, uploaded(np.zeros_like(array), place))
    if not is_same(downloaded(target), array):
        yield "the target shares the memory of what was written"


def write_views(array: np.ndarray, place: Place) -> Iterator[str]:
    base = uploaded(np.zeros_like(array), place)
    view = transposed(base)
    if view.storage is base.storage:  # without that kernel the device has no views
        write_back(base, uploaded(array, place))
        if not is_same(downloaded(view), array.T):
            yield "a view does not see a write to its tensor"
        write_back(base, uploaded(np.zeros_like(array), place))
        write_back(view, uploaded(array.T.copy(), place))
        if not is_same(downloaded(base), array):
            yield "a write to a view is lost, or lands elsewhere"
    target = uploaded(np.zeros_like(array), place)
    write_back(target, strided(array, place))
    if not is_same(downloaded(target), array):
        yield "a write misreads a view"


MEMORY_CHECKS: dict[str, Callable[[np.ndarray, Place], Iterator[str]]] = {
    check.__name__: check for check in (copy, write, write_views)
}
