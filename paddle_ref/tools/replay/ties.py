"""Accepts other choices among equal values. For example, ``argmax`` may return any of them."""

from collections.abc import Callable

import numpy as np

from paddle_ref.core.dtype import float64
from paddle_ref.tools.replay.calls import Arrays, Call, specified
from paddle_ref.tools.replay.sizes import as_real, overall_size
from paddle_ref.tools.replay.tolerances import NOISE


def only_breaks_ties_otherwise(call: Call, got: Arrays, expected: Arrays) -> bool:
    is_fair = _RULES.get(call.op)
    try:
        return is_fair is not None and is_fair(call, got, expected)
    except IndexError:  # the device's indices point outside the tensor
        return False


def _same(a: np.ndarray | None, b: np.ndarray | None) -> bool:
    return a is not None and b is not None and np.array_equal(a, b, equal_nan=True)


def _picked(x: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    if (indices < 0).any():
        raise IndexError
    return np.take_along_axis(x, indices, axis)


def _arg_extreme(call: Call, got: Arrays, expected: Arrays) -> bool:
    x, axis = call.input("x"), call.attrs["axis"]
    x, axis = (x.reshape(-1), 0) if axis is None else (x, axis)
    shape = [1 if each == axis % x.ndim else size for each, size in enumerate(x.shape)]
    theirs, ours = (np.asarray(results[0]).reshape(shape) for results in (got, expected))
    return _same(_picked(x, theirs, axis), _picked(x, ours, axis))


def _top_k(call: Call, got: Arrays, expected: Arrays) -> bool:
    indices, axis = np.asarray(got[1]), call.attrs["axis"]
    are_distinct = np.diff(np.sort(indices, axis), axis=axis).all()
    picked = _picked(call.input("x"), indices, axis)
    return bool(are_distinct) and _same(got[0], expected[0]) and _same(picked, expected[0])


def _pool_with_index(call: Call, got: Arrays, expected: Arrays) -> bool:
    x, mask = call.input("x"), np.asarray(got[1])
    picked = _picked(x.reshape(*x.shape[:2], -1), mask.reshape(*x.shape[:2], -1), 2)
    is_near = _within_a_window(call, mask, np.asarray(expected[1]))
    return is_near and _same(got[0], expected[0]) and _same(picked.reshape(mask.shape), got[0])


def _within_a_window(call: Call, a: np.ndarray, b: np.ndarray) -> bool:
    width, window = call.input("x").shape[3], call.attrs["pool"].window
    distances = np.abs(np.subtract(np.divmod(a, width), np.divmod(b, width)))
    return all((apart < size).all() for apart, size in zip(distances, window, strict=True))


def _moved_among_equals(call: Call, got: Arrays, expected: Arrays, axes: tuple[int, ...]) -> bool:
    """Whether the gradient only went to other elements with the same value. The total gradient of
    each distinct value must be unchanged.
    """
    x = as_real(call.input("x"))
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    contest = np.broadcast_to(np.arange(np.prod(shape, dtype=int)).reshape(shape), x.shape)
    ours, theirs = (as_real(np.asarray(results[0])) for results in (expected, got))
    differs = ours != theirs
    _, groups = np.unique(contest[differs] + 1j * x[differs], return_inverse=True)
    surplus = np.bincount(groups, (theirs - ours)[differs])
    volume = np.bincount(groups, np.abs(ours[differs]) + np.abs(theirs[differs]))
    return bool((np.abs(surplus) <= NOISE[call.dtype.name] * volume).all())


def _extreme_grad(call: Call, got: Arrays, expected: Arrays) -> bool:
    """Some versions of Paddle give the whole gradient to each of the winners."""
    axes, out, grad = call.attrs["axes"], call.input("out"), call.input("out_grad")
    if not call.attrs["keepdim"]:
        out, grad = np.expand_dims(out, axes), np.expand_dims(grad, axes)
    whole = np.where(call.input("x") == out, grad, 0)
    return _same(got[0], whole) or _moved_among_equals(call, got, expected, axes)


def _either_operand(call: Call, got: Arrays, expected: Arrays) -> bool:
    """The specification shares the gradient. A device may give all of it to one side."""
    x, *rest = call.as_dtype(float64).inputs
    tolerance = NOISE[call.dtype.name]
    for side in (-np.inf, np.inf):
        nudged = Call(call.op, float64, [np.nextafter(np.asarray(x), side), *rest], call.attrs)
        pairs = [
            (np.asarray(a), np.asarray(b)) for a, b in zip(got, specified(nudged), strict=True)
        ]
        if all(
            np.allclose(as_real(a), b, tolerance, tolerance * overall_size(b)) for a, b in pairs
        ):
            return True
    return False


def _max_pool_grad(call: Call, got: Arrays, expected: Arrays) -> bool:
    return call.attrs["pool"].kind == "max" and _moved_among_equals(call, got, expected, (2, 3))


def _viterbi(call: Call, got: Arrays, expected: Arrays) -> bool:
    """Compute the score of the device's path, by decoding with all other paths ruled out."""
    potentials, paths = call.input("potentials"), np.asarray(got[1])
    barred = np.full_like(potentials, -np.inf)
    steps = paths[..., None]
    np.put_along_axis(
        barred[:, : paths.shape[1]], steps, _picked(potentials[:, : paths.shape[1]], steps, 2), 2
    )
    scores = specified(call._replace(inputs=[barred, *call.inputs[1:]]))[0]
    best, tolerance = np.asarray(expected[0]), NOISE[call.dtype.name]
    is_padding = np.arange(paths.shape[1]) >= call.input("lengths")[:, None]
    return not paths[is_padding].any() and all(
        np.allclose(np.asarray(each), best, tolerance, tolerance) for each in (scores, got[0])
    )


_RULES: dict[str, Callable[[Call, Arrays, Arrays], bool]] = {
    "argmax": _arg_extreme,
    "argmin": _arg_extreme,
    "topk": _top_k,
    "argsort": _top_k,
    "max_pool2d_with_index": _pool_with_index,
    "max_grad": _extreme_grad,
    "min_grad": _extreme_grad,
    "maximum_grad": _either_operand,
    "minimum_grad": _either_operand,
    "pool2d_grad": _max_pool_grad,
    "max_pool2d_with_index_grad": _max_pool_grad,
    "viterbi_decode": _viterbi,
}
