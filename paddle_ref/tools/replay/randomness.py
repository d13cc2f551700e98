"""A real card draws different numbers from the same seed, so we check only their distribution."""

import math
from collections.abc import Callable

import numpy as np

from paddle_ref.tools.replay.calls import Arrays, Call
from paddle_ref.tools.replay.tolerances import UNIT

# By Hoeffding's inequality, a fair draw fails a test here less than once in 10^10 times.
_SURPRISE = math.log(2 / 1e-10)

IGNORES_SEED = "it draws the same numbers from another seed"


def is_unrepeatable(drawn: np.ndarray) -> bool:
    """Whether the result is too unlikely to occur twice by chance. A mask that drops almost
    nothing, for example, may well repeat.
    """
    values = drawn.astype(np.float64)
    return values.size > 0 and bool(np.count_nonzero(values != np.median(values)) >= 40)


def draws_inside(call: Call) -> bool:
    """Whether the op uses random numbers that it does not return, so that it cannot be compared."""
    return call.op in ("rnn", "rnn_grad") and call.attrs["spec"].dropout > 0


def implausibility(call: Call, got: Arrays) -> str | None:
    """Why the results cannot come from the right distribution, or None if they can."""
    values = np.asarray(got[-1]).astype(np.float64).reshape(-1)
    return DISTRIBUTIONS[call.op](call, values) if values.size else None


def _unless_shares_fit(
    values: np.ndarray, points: np.ndarray, shares: np.ndarray, slack: float, what: str
) -> str | None:
    """Check that the fraction of the values at or below each of ``points`` is the matching entry of
    ``shares``, within ``slack``.
    """
    ordered, allowed = np.sort(values), math.sqrt(_SURPRISE / (2 * values.size))
    least, most = (
        np.searchsorted(ordered, points + shift, "right") / values.size for shift in (-slack, slack)
    )
    fits = (least - allowed <= shares).all() and (shares <= most + allowed).all()
    if fits and np.isfinite(values).all():
        return None
    return f"not {what}: the mean is {values.mean():.4g}, the deviation {values.std():.4g}"


def _uniform(call: Call, values: np.ndarray) -> str | None:
    low, high = sorted([call.attrs["low"], call.attrs["high"]])
    slack = 4 * UNIT[call.dtype.name] * max(abs(low), abs(high))
    if values.min() < low - slack or values.max() > high + slack:
        return f"values outside {low:g} to {high:g}"
    shares = np.linspace(0, 1, 17)
    points = low + shares * (high - low)
    return _unless_shares_fit(values, points, shares, slack + 1e-30, "uniform")


def _gaussian(call: Call, values: np.ndarray) -> str | None:
    mean, std = call.attrs["mean"], abs(call.attrs["std"])
    scores = np.linspace(-3, 3, 25)
    shares = np.array([(1 + math.erf(score / math.sqrt(2))) / 2 for score in scores])
    slack = 4 * UNIT[call.dtype.name] * (abs(mean) + 3 * std) + 1e-30
    what = f"normal with mean {mean:g} and deviation {std:g}"
    if np.abs(values - mean).max() > 9 * std + slack:
        return f"not {what}: some values are too far out"
    return _unless_shares_fit(values, mean + scores * std, shares, slack, what)


def _truncated(call: Call, values: np.ndarray) -> str | None:
    mean, std, low, high = (call.attrs[name] for name in ("mean", "std", "a", "b"))
    slack = 4 * UNIT[call.dtype.name] * (abs(mean) + 9 * std)
    if values.min() < low - slack or values.max() > high + slack:
        return f"values outside {low:g} to {high:g}"
    points = np.linspace(
        max(low, min(mean, high) - 6 * std), min(high, max(mean, low) + 6 * std), 25
    )
    below = np.array([math.erf((point - mean) / std / math.sqrt(2)) for point in points])
    shares = (below - below[0]) / (below[-1] - below[0])
    return _unless_shares_fit(values, points, shares, slack, "normal between its bounds")


def _bernoulli(call: Call, values: np.ndarray) -> str | None:
    chances = np.asarray(call.inputs[0], np.float64).ravel()
    if not (((values == 1) & (chances > 0)) | ((values == 0) & (chances < 1))).all():
        return "a value that had no chance"
    is_fair = abs(values.mean() - chances.mean()) <= math.sqrt(_SURPRISE / (2 * values.size))
    return None if is_fair else f"{values.mean():.1%} are ones, not {chances.mean():.1%}"


def _multinomial(call: Call, values: np.ndarray) -> str | None:
    """Without replacement, only the first draw of each row follows the weights."""
    weights = np.atleast_2d(np.asarray(call.inputs[0], np.float64))
    draws, positions = values.reshape(len(weights), -1).astype(int), np.arange(weights.shape[1])
    if not np.isin(draws, positions).all() or not np.take_along_axis(weights, draws, 1).all():
        return "a position that had no chance"
    if not call.attrs["replacement"] and not np.diff(np.sort(draws)).all():
        return "a position that was drawn twice"
    fair = draws if call.attrs["replacement"] else draws[:, 0]
    shares = (weights.cumsum(1) / weights.sum(1, keepdims=True)).mean(0)
    return _unless_shares_fit(fair.ravel(), positions, shares, 0, "in proportion to the weights")


def _randint(call: Call, values: np.ndarray) -> str | None:
    low, high = call.attrs["low"], call.attrs["high"]
    if values.min() < float(low) or values.max() > float(high - 1):
        return f"values outside {low} to {high - 1}"
    points = np.floor(np.linspace(low, high - 1, 17))
    return _unless_shares_fit(values, points, (points - low + 1) / (high - low), 0, "uniform")


def _randperm(call: Call, values: np.ndarray) -> str | None:
    in_order = np.arange(values.size).astype(call.dtype.numpy).astype(np.float64)
    if not np.array_equal(np.sort(values), in_order):
        return "not a permutation"
    return "not shuffled" if values.size > 15 and np.array_equal(values, in_order) else None


def _dropout(call: Call, mask: np.ndarray) -> str | None:
    p, dropped = call.attrs["p"], 1 - np.count_nonzero(mask) / mask.size
    spread = math.sqrt(2 * p * (1 - p) * _SURPRISE / mask.size)  # Bernstein's bound: a small p
    allowed = spread + 2 * _SURPRISE / (3 * mask.size) if 0 < p < 1 else 0
    return f"it drops {dropped:.1%}, not {p:.1%}" if abs(dropped - p) > allowed else None


DISTRIBUTIONS: dict[str, Callable[[Call, np.ndarray], str | None]] = {
    "uniform": _uniform,
    "uniform_inplace": _uniform,
    "gaussian": _gaussian,
    "gaussian_inplace": _gaussian,
    "truncated_gaussian_random": _truncated,
    "bernoulli": _bernoulli,
    "multinomial": _multinomial,
    "randint": _randint,
    "randperm": _randperm,
    "dropout": _dropout,
}
