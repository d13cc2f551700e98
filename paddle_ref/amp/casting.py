"""Choosing what runs in a narrow dtype: ops by ``auto_cast``, and weights by ``decorate``."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from paddle_ref.amp.overflow import WATCH
from paddle_ref.core.dtype import DType, as_dtype, float32
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.amp import Policy, current_policy
from paddle_ref.dispatch.devices import BACKENDS, current_place
from paddle_ref.eager import checks
from paddle_ref.eager.ops.inplace import rebind
from paddle_ref.nn.layer import Layer
from paddle_ref.nn.normalization import Normalization

# Paddle 3.3's lists, as far as we have their ops, under the kernels' names.
WHITE = {"conv2d", "matmul", "max_pool2d_with_index"}
ALWAYS_BLACK = {"embedding"} | {
    f"{mode}_interp" for mode in ("nearest", "linear", "bilinear", "bicubic", "trilinear")
}
BLACK_AT_O1 = {"cross_entropy_with_softmax", "cumsum", "exp", "layer_norm", "log", "log_softmax"}
BLACK_AT_O1 |= {"mean", "pow", "rsqrt", "softmax", "square", "sum"}

# Paddle's own lists use older names, so scripts do too.
_OLD_NAMES = {
    "linear": "matmul",
    "mul": "matmul",
    "elementwise_sub": "subtract",
    "elementwise_mul": "multiply",
    "elementwise_div": "divide",
    "elementwise_add": "add",
    "lookup_table": "embedding",
    "cross_entropy": "cross_entropy_with_softmax",
    "softmax_with_cross_entropy": "cross_entropy_with_softmax",
}


@contextmanager
def auto_cast(
    enable: bool = True,
    custom_white_list: Iterable[str] | None = None,
    custom_black_list: Iterable[str] | None = None,
    level: str = "O1",
    dtype: Any = "float16",
    use_promote: bool = True,
) -> Iterator[None]:
    """Inside, ops on the white list run narrow, and those on the black list in float32."""
    level = checks.one_of("auto_cast", "level", level.upper(), ["O0", "OD", "O1", "O2"])
    white, black = _kernel_names(custom_white_list), _kernel_names(custom_black_list)
    if white & black:
        raise InvalidArgument(f"auto_cast: {min(white & black)} is on both custom lists.")
    policy = None
    if enable and level != "O0" and (narrow := _if_supported("auto_cast", dtype)):
        by_level = ALWAYS_BLACK | (BLACK_AT_O1 if level == "O1" else set())
        others = (
            "wide" if level == "OD" else "promote" if use_promote or level == "O1" else "narrow"
        )
        white, black = (WHITE - black) | white, (by_level - white) | black
        policy = Policy(narrow, frozenset(white), frozenset(black), others)
    token = current_policy.set(policy)
    try:
        with WATCH.during_forward() if policy else nullcontext():
            yield
    finally:
        current_policy.reset(token)


def decorate(
    models: Any,
    optimizers: Any = None,
    level: str = "O1",
    dtype: Any = "float16",
    master_weight: bool | None = None,
    save_dtype: Any = None,
    master_grad: bool = False,
    excluded_layers: Any = None,
) -> Any:
    """At O2, narrow the weights, and let the optimizers keep float32 master weights."""
    level = checks.one_of("decorate", "level", level.upper(), ["O0", "OD", "O1", "O2"])
    if level == "O2" and (narrow := _if_supported("decorate", dtype)):
        kinds = tuple(each for each in checks.listed(excluded_layers) if isinstance(each, type))
        for model in checks.listed(models):
            layers = model.sublayers(include_self=True)
            kept: list[Any] = [x for x in layers if isinstance(x, (Normalization, *kinds))]
            kept += [each for each in checks.listed(excluded_layers) if isinstance(each, Layer)]
            wide = {parameter for layer in kept for parameter in layer.parameters()}
            for parameter in model.parameters():
                if parameter not in wide and parameter.dtype is float32:
                    rebind(parameter, parameter.detach().astype(narrow))
                    parameter._own_vertex().dtype = float32 if master_grad else narrow
            model._save_dtype = save_dtype and as_dtype(save_dtype)
        for optimizer in checks.listed(optimizers or []):
            optimizer._multi_precision = master_weight is not False
    return models if optimizers is None else (models, optimizers)


def _if_supported(op: str, dtype: Any) -> DType | None:
    name = checks.one_of(op, "dtype", as_dtype(dtype).name, ["float16", "bfloat16"])
    place = current_place()
    if name in BACKENDS[place.device].amp_dtypes():
        return as_dtype(name)
    where = place.name + (" (emulated)" if BACKENDS[place.device].emulated else "")
    warnings.warn(f"{op} does nothing: {where} has no mixed precision in {name}.", stacklevel=4)
    return None


def _kernel_names(names: Iterable[str] | None) -> set[str]:
    bare = (name.removesuffix("_v2").removeprefix("reduce_") for name in names or ())
    return {_OLD_NAMES.get(name, name) for name in bare}
