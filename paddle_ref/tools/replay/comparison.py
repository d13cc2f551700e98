"""One output of a call, compared with its expected value."""

import numpy as np

from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.dispatch.registry import OPS
from paddle_ref.kernels.errors import RESAMPLING, SATURATING, SUMS, UPDATES
from paddle_ref.tools.replay.calls import Arrays, Call, is_float
from paddle_ref.tools.replay.sizes import as_real, damaged, finite_part, local_size, overall_size
from paddle_ref.tools.replay.tolerances import TINY, UNIT, noise
from paddle_ref.tools.replay.verdict import Kind, Verdict


class Comparison:
    """``unexplained`` marks the elements whose error has no explanation yet."""

    def __init__(
        self,
        call: Call,
        position: int,
        got: np.ndarray,
        expected: np.ndarray,
        arithmetic: Arithmetic | None,
    ) -> None:
        self.call, self.position, self.arithmetic = call, position, arithmetic
        self.is_step = call.op in UPDATES and position == 0
        self.got, self.expected = as_real(got), as_real(expected)
        self.error = _distance(self.got, self.expected, got.dtype)
        # A weight hardly changes in one update, so we compare the change instead of the new weight.
        self.measure = (
            self.expected - as_real(call.input("param")) if self.is_step else self.expected
        )
        self.overall = overall_size(self.measure)
        if is_float(got):
            self.unexplained = self._beyond_noise(got.dtype.name)
        else:
            self.unexplained = np.asarray(got != expected)

    @property
    def is_unexplained(self) -> bool:
        return bool(self.unexplained.any())

    def excuse(self, reach: np.ndarray | None) -> None:
        if reach is not None:
            self.unexplained &= self.error > reach

    def verdict(self) -> Verdict:
        if self.is_unexplained:
            return self.worst(Kind.WRONG, self.unexplained, "rounding does not explain it")
        if arithmetic := self.arithmetic:
            # A sample that is already learnt has a tiny gradient, and losing that does no harm.
            is_gradient = self.call.op.endswith("_grad")
            if (ruined := damaged(self.error, self.measure, not is_gradient)) is not None:
                reason = f"{arithmetic.name} rounds the operands"
                if arithmetic.per_tensor:
                    reason += " in steps that their largest element sets"
                verdict = self.worst(Kind.PRECISION, ruined, reason)
                return verdict._replace(arithmetic=arithmetic.name, cure=arithmetic.cure)
        error = overall_size(self.error) / self.overall if self.overall else 0.0
        return Verdict(Kind.AGREES, error=error, arithmetic=arithmetic.name if arithmetic else None)

    def worst(self, kind: Kind, is_off: np.ndarray, reason: str) -> Verdict:
        size = np.abs(finite_part(self.measure))
        typical = float(np.median(size[is_off])) or float(np.median(self.error[is_off]))
        relative = np.nan_to_num(self.error / np.maximum(size, typical), nan=np.inf, posinf=np.inf)
        index = np.unravel_index(np.where(is_off, relative, -1).argmax(), is_off.shape)
        before = float(self.call.input("param")[index]) if self.is_step else 0
        return Verdict(
            kind,
            reason,
            float(relative[index]),
            "the step of param" if self.is_step else self.call.output_name(self.position),
            tuple(map(int, index)),
            float(self.got[index]) - before,
            float(self.expected[index]) - before,
            int(is_off.sum()),
            is_off.size,
        )

    def _beyond_noise(self, dtype: str) -> np.ndarray:
        call, error = self.call, self.error
        dtype = max(dtype, call.dtype.name, key=lambda name: UNIT.get(name, 0))
        tolerance, unit = noise(dtype, self.arithmetic), UNIT[dtype]
        if call.op in SUMS or call.op == "pool2d":
            # When equal terms are added one by one, their rounding errors have the same sign.
            terms = max(array.size for array in call.inputs if array is not None) / error.size
            tolerance = max(tolerance, min(terms * _inner_unit(dtype) / 4, 1e-2))
        floor = self._floor(dtype, tolerance)
        if error.max() <= floor:
            return np.zeros(error.shape, bool)
        allowed = tolerance * np.abs(finite_part(self.measure)) + floor
        if self.is_step:  # the new weight is rounded, once for its decay and once for the step
            allowed = allowed + 4 * unit * np.abs(finite_part(self.expected))
        is_beyond = np.asarray(error > allowed)
        if call.op in SUMS and is_beyond.any():
            return np.asarray(error > allowed + tolerance * local_size(self.measure))
        return is_beyond

    def _floor(self, dtype: str, tolerance: float) -> float:
        """The error that any element may have, however small it is."""
        call, unit = self.call, _inner_unit(dtype)
        floor = TINY[dtype]
        if call.op in SUMS:
            is_even = self.arithmetic is not None and self.arithmetic.per_tensor
            floor += self.overall * (tolerance if is_even else 4 * unit)
        if call.op in SATURATING:
            grads = [call.input(name) for name in OPS[call.op].inputs if name.endswith("_grad")]
            floor += (64 * unit + UNIT[dtype]) * (_largest(grads) if grads else 1)
        if call.op in RESAMPLING:
            (given,) = call.inputs
            longest = max(np.shape(given)[2:] + self.got.shape[2:])  # type: ignore[arg-type]
            floor += 8 * unit * longest * _largest([given, self.expected])
        if call.output_name(self.position).endswith("variance"):  # taken around a rounded mean
            floor += (tolerance * overall_size(as_real(call.input("x")))) ** 2
        return floor


def _distance(got: np.ndarray, expected: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The absolute difference. It is infinite if only one value is NaN. An infinity counts as close
    to the largest finite number.
    """
    error = np.asarray(np.abs(got - expected))
    if np.isfinite(error.max(initial=0)):
        return error
    top = 65504.0 if dtype == np.float16 else float(np.finfo(got.dtype).max)
    gap = np.abs(np.clip(got, -top, top) - np.clip(expected, -top, top))
    error = np.where(np.isfinite(error), error, np.where(gap < top / 256, 0, np.inf))
    return np.where(np.isnan(got) & np.isnan(expected), 0, error).astype(got.dtype)


def _inner_unit(dtype: str) -> float:
    """A kernel for a low-precision dtype computes in float32 internally."""
    return min(UNIT[dtype], UNIT["float32"])


def _largest(arrays: Arrays) -> float:
    sizes = [np.abs(finite_part(as_real(a))).max(initial=0) for a in arrays if a is not None]
    return float(max(sizes, default=0))
