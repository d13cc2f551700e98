"""How far a right kernel may be from the specification, and what is special about which op."""

from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.tools.tables import table

# For each dtype: its unit of rounding, the error that counts as noise, and what may count as zero.
UNIT = {"float64": 2.0**-53, "float32": 2.0**-24, "float16": 2.0**-11, "bfloat16": 2.0**-8}
NOISE = {"float64": 1e-9, "float32": 1e-4, "float16": 4e-3, "bfloat16": 2e-2}
TINY = {"float64": 2.0**-1022, "float32": 2.0**-126, "float16": 2.0**-23, "bfloat16": 2.0**-126}

ROUNDED_NOISE = 4e-3  # the most that a declared arithmetic excuses without further proof
DAMAGE = 2e-2  # a loss that the arithmetic explains is reported from here on
RUIN = 1e-1  # or from here on, if it strikes only a few rows or channels


def _gradients(names: str) -> frozenset[str]:
    return frozenset(f"{name}_grad" for name in names.split())


def _with_gradients(names: str) -> frozenset[str]:
    return _gradients(names).union(names.split())


UPDATES = frozenset(["sgd", "momentum", "adam", "adamw"])

# These add up many terms, in an order of the device's choosing.
SUMS = _with_gradients(
    "matmul bmm matmul_with_flatten fc rnn conv2d depthwise_conv2d conv2d_transpose "
    "depthwise_conv2d_transpose fused_conv2d fused_conv2d_transpose batch_norm layer_norm softmax "
    "squeeze_excitation_block add_n sum mean mean_all cumsum squared_l2_norm"
) | _gradients(
    "add subtract multiply divide remainder elementwise_pow maximum minimum where expand tile pad "
    "pad3d embedding gather index_select gather_nd index_put set_value log_softmax pool2d "
    "max_pool2d_with_index"
)

# Their usual formulas hold a term like `1 - y`, so a tiny result has the error of a result near 1.
SATURATING = _with_gradients(
    "sigmoid tanh gelu silu swish hardsigmoid hardswish log_softmax logsumexp "
    "cross_entropy_with_softmax log rnn"
)

# Their weights are fractions of pixel positions, which round more the larger the image is.
RESAMPLING = _with_gradients("linear_interp bilinear_interp trilinear_interp bicubic_interp")

# These choose by comparing their inputs. They jump at a tie, so rounding excuses nothing in them.
CHOOSING = _with_gradients(
    "max min maximum minimum max_pool2d_with_index topk argsort floor ceil sign"
) | {"pool2d_grad", "clip_grad", "relu6_grad"}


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
