"""Deciding whether a difference is noise, an expected loss of precision, or a wrong kernel.

An element is right if its error is within the tolerance, relative to its own size, or if rounding
the inputs could change it by as much. A result that is right in this sense may still be too
inaccurate to use. We then call it damaged, and the cause is the arithmetic, not the kernel.
"""

from collections.abc import Iterator

import numpy as np

from paddle_ref.core.dtype import HALVES, float32
from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.kernels.errors import UPDATES
from paddle_ref.tools.replay.calls import Arrays, Call, is_finite, specified
from paddle_ref.tools.replay.comparison import Comparison
from paddle_ref.tools.replay.randomness import DISTRIBUTIONS, draws_inside, implausibility
from paddle_ref.tools.replay.sensitivity import reaches
from paddle_ref.tools.replay.sizes import as_real, damaged
from paddle_ref.tools.replay.ties import only_breaks_ties_otherwise
from paddle_ref.tools.replay.verdict import AGREES, Kind, Verdict

OVERFLOWS = "it overflows"
_OVERFLOW_CURE = (
    "keep this op in float32 with auto_cast(custom_black_list=...), or use bfloat16; "
    "in a gradient, GradScaler skips the step and lowers its scale"
)
_UNDERFLOW_CURE = "scale the loss with GradScaler, keep this op in float32, or use bfloat16"
_LOST_STEP_CURE = "give the optimizer multi_precision=True"


def judge(
    call: Call, got: Arrays, expected: Arrays, arithmetic: Arithmetic | None = None
) -> Verdict:
    """The most serious verdict on any output. ``arithmetic`` is what either device declares."""
    with np.errstate(all="ignore"):
        if malformed := _malformed(call, got, expected):
            return malformed
        verdicts = [AGREES, _against_expected(call, got, expected, arithmetic)]
        if not verdicts[-1].differs:
            verdicts += _losses_to_narrow_dtypes(call, got)
        return max(verdicts, key=lambda verdict: verdict.gravity)


def _malformed(call: Call, got: Arrays, expected: Arrays) -> Verdict | None:
    """Check the number, shapes and dtypes of the results. Extra results are allowed, such as a
    gradient that was not requested.
    """
    for position, wanted in enumerate(expected):
        given = got[position] if position < len(got) else None
        if wanted is None:
            continue
        if given is None or (given.dtype, given.shape) != (wanted.dtype, wanted.shape):
            reason = f"it is {_form(given)}, not {_form(wanted)}"
            return Verdict(Kind.WRONG, reason, np.inf, call.output_name(position))
    return None


def _form(array: np.ndarray | None) -> str:
    return "missing" if array is None else f"{array.dtype} {list(array.shape)}"


def _against_expected(
    call: Call, got: Arrays, expected: Arrays, arithmetic: Arithmetic | None
) -> Verdict:
    unequal = {
        position: (given, wanted)
        for position, (given, wanted) in enumerate(zip(got, expected, strict=False))
        if given is not None and wanted is not None and not identical(given, wanted)
    }
    if call.op == "check_finite_and_unscale" and expected[1]:
        unequal.pop(0, None)  # the step is skipped, so nobody reads the gradient
    if not unequal or call.op == "empty":  # whose contents are undefined
        return AGREES
    if call.op in DISTRIBUTIONS:
        return _by_distribution(call, got)
    comparisons = [Comparison(call, at, *pair, arithmetic) for at, pair in unequal.items()]
    if any(each.is_unexplained for each in comparisons):
        if draws_inside(call):
            return Verdict(Kind.NOT_CHECKED, "the device draws its own dropout mask inside it")
        if arithmetic and not all(map(is_finite, call.inputs)):
            return Verdict(Kind.NOT_CHECKED, f"{arithmetic.name} has no rule for NaN or infinity")
        if only_breaks_ties_otherwise(call, got, expected):
            return AGREES
        for reach in reaches(call, arithmetic):
            for each in comparisons:
                each.excuse(reach[each.position])
            if not any(each.is_unexplained for each in comparisons):
                break
    verdicts = [each.verdict() for each in comparisons]
    wrong = (verdict for verdict in verdicts if verdict.kind is Kind.WRONG)
    return next(wrong, None) or max(verdicts, key=lambda verdict: verdict.gravity)


def identical(a: np.ndarray, b: np.ndarray) -> bool:
    """Compare the bits. That is fast in any dtype, and makes NaN equal to itself."""
    if a.size < 4096:
        return a.tobytes() == b.tobytes()
    bits = f"u{a.itemsize}"
    return bool((a.view(bits) == b.view(bits)).all())


def _by_distribution(call: Call, got: Arrays) -> Verdict:
    if reason := implausibility(call, got):
        return Verdict(Kind.WRONG, reason, 1.0, call.output_name(len(got) - 1))
    if call.op != "dropout":
        return AGREES
    masking = Call(
        "dropout_grad", call.dtype, [got[1], *call.inputs], {"factor": call.attrs["factor"]}
    )
    verdict = _against_expected(masking, got[:1], specified(masking), None)
    return verdict._replace(output="out")


def _losses_to_narrow_dtypes(call: Call, got: Arrays) -> Iterator[Verdict]:
    """Both devices lose the same accuracy in float16, so compare with the result in float32."""
    is_update = call.op in UPDATES and call.dtype in HALVES
    suspects = [
        position
        for position, array in enumerate(got)
        if array is not None and (_nears_float16_limits(array) or (is_update and position == 0))
    ]
    if not suspects or call.op in DISTRIBUTIONS or draws_inside(call):
        return
    exact = specified(call.as_dtype(float32))
    for position in suspects:
        given, wanted = got[position], exact[position]
        if given is None or wanted is None:
            continue
        each = Comparison(call, position, given, wanted, None)
        is_step = is_update and position == 0
        if (overflowed := np.isfinite(wanted) & ~np.isfinite(as_real(given))).any():
            off, reason, cure = overflowed, OVERFLOWS, _OVERFLOW_CURE
            each.error = np.where(overflowed, np.inf, each.error)
        elif (ruined := damaged(each.error, each.measure, by_slice=False)) is None:
            continue
        elif is_step:
            off, reason, cure = ruined, "the step is too small for the weight", _LOST_STEP_CURE
        else:
            off, reason, cure = ruined, "it underflows", _UNDERFLOW_CURE
        verdict = each.worst(Kind.PRECISION, off, reason)
        yield verdict._replace(arithmetic=given.dtype.name, cure=cure)


def _nears_float16_limits(array: np.ndarray) -> bool:
    if array.dtype != np.float16 or not array.size:
        return False
    largest = (array.view(np.uint16) & 0x7FFF).max().view(np.float16)  # NumPy's float16 is slow
    return not 1e-3 < largest < np.inf
