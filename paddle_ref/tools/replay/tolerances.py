"""How far the results of a correct kernel may be from the specification's."""

from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.tools.tables import table

# For each dtype: its unit of rounding, the error that counts as noise, and what may count as zero.
UNIT = {"float64": 2.0**-53, "float32": 2.0**-24, "float16": 2.0**-11, "bfloat16": 2.0**-8}
NOISE = {"float64": 1e-9, "float32": 1e-4, "float16": 4e-3, "bfloat16": 2e-2}
TINY = {"float64": 2.0**-1022, "float32": 2.0**-126, "float16": 2.0**-23, "bfloat16": 2.0**-126}

ROUNDED_NOISE = 4e-3  # the largest error accepted at once from a declared arithmetic
DAMAGE = 2e-2  # an error that the arithmetic explains is reported from this size on
RUIN = 1e-1  # or from this size on, if it affects only a few rows or channels


def noise(dtype: str, arithmetic: Arithmetic | None = None) -> float:
    """The relative error that passes without a closer look."""
    if arithmetic is None:
        return NOISE[dtype]
    # A tensor's largest element may well be 32 times its typical one.
    rounding = 8 * 2.0**-arithmetic.bits * (32 if arithmetic.per_tensor else 1)
    return max(NOISE[dtype], min(rounding, ROUNDED_NOISE))


def describe_tolerances() -> str:
    rows = [[dtype, f"{tolerance:g}"] for dtype, tolerance in NOISE.items()]
    rows += [["int16 or tf32 arithmetic", f"{ROUNDED_NOISE:g}"], ["integers and bool", "0"]]
    return (
        f"{table(['result', 'relative tolerance'], rows)}\n"
        "A larger error passes only where rounding the inputs would cause as much. "
        f"Such a loss counts as damage above {DAMAGE:g}."
    )
