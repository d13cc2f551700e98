"""Choosing what uses low precision: ``auto_cast`` chooses ops, and ``decorate`` casts weights."""

import tomllib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from paddle_ref.amp.overflow import WATCH
from paddle_ref.backends.kernel_lists import phi_names
from paddle_ref.core import checks
from paddle_ref.core.dtype import DType, as_dtype, float32
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.amp import Policy, current_policy
from paddle_ref.dispatch.devices import BACKENDS, current_place, titled
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.ops.inplace import rebind
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.layer import Layer
from paddle_ref.nn.normalization import Normalization

_LISTS = tomllib.loads(Path(__file__).with_name("lists.toml").read_text(encoding="utf-8"))
WHITE, ALWAYS_BLACK, BLACK_AT_O1 = (
    frozenset(_LISTS[name].split()) for name in ("white", "always_black", "black_at_o1")
)

# Scripts use the names in Paddle's lists. These are neither a kernel's nor its old one.
_SYNONYMS = {
    "linear": "matmul",
    "mul": "matmul",
    "lookup_table": "embedding",
    "cross_entropy": "cross_entropy_with_softmax",
}
_LEVELS = ("O0", "OD", "O1", "O2")


@contextmanager
def auto_cast(
    enable: bool = True,
    custom_white_list: Iterable[str] | None = None,
    custom_black_list: Iterable[str] | None = None,
    level: str = "O1",
    dtype: Any = "float16",
    use_promote: bool = True,
) -> Iterator[None]:
    """A context for mixed precision. Ops on the white list run in low precision, and ops on the
    black list run in float32.
    """
    level = checks.one_of("auto_cast", "level", level.upper(), _LEVELS)
    white = set(map(_kernel_name, custom_white_list or ()))
    black = set(map(_kernel_name, custom_black_list or ()))
    if white & black:
        raise InvalidArgument(f"auto_cast: {min(white & black)} is on both custom lists.")
    policy = None
    if enable and level != "O0" and (narrow := _if_supported("auto_cast", dtype)):
        by_level = ALWAYS_BLACK | (BLACK_AT_O1 if level == "O1" else set())
        others = "promote" if use_promote or level == "O1" else "narrow"
        if level == "OD":
            others = "wide"
        policy = Policy(narrow, (WHITE - black) | white, (by_level - white) | black, others)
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
    """At level O2, cast the weights to low precision, and let the optimizers keep float32 master
    weights.
    """
    level = checks.one_of("decorate", "level", level.upper(), _LEVELS)
    if level == "O2" and (narrow := _if_supported("decorate", dtype)):
        for model in checks.listed(models):
            wide = _excluded_parameters(model, checks.listed(excluded_layers))
            for parameter in model.parameters():
                if parameter not in wide and parameter.dtype is float32:
                    rebind(parameter, parameter.detach().astype(narrow))
                    parameter._own_vertex().dtype = float32 if master_grad else narrow
            model._save_dtype = save_dtype and as_dtype(save_dtype)
        for optimizer in checks.listed(optimizers or []):
            optimizer._multi_precision = master_weight is not False
    return models if optimizers is None else (models, optimizers)


def _excluded_parameters(model: Layer, excluded: list[Any]) -> set[Tensor]:
    """Those of normalization, and of the layers and the classes of layers in ``excluded``."""
    kinds = (Normalization, *(each for each in excluded if isinstance(each, type)))
    layers: list[Any] = [each for each in excluded if isinstance(each, Layer)]
    layers += [layer for layer in model.sublayers(include_self=True) if isinstance(layer, kinds)]
    return {parameter for layer in layers for parameter in layer.parameters()}


def _if_supported(op: str, dtype: Any) -> DType | None:
    name = checks.one_of(op, "dtype", as_dtype(dtype).name, ["float16", "bfloat16"])
    place = current_place()
    if name in BACKENDS[place.device].amp_dtypes():
        return as_dtype(name)
    where = titled(place)
    warnings.warn(f"{op} does nothing: {where} has no mixed precision in {name}.", stacklevel=4)
    return None


def _kernel_name(name: str) -> str:
    if name in OPS:
        return name
    return _SYNONYMS.get(name) or phi_names().get(name) or name.removesuffix("_v2")
