"""An optimizer's state in Paddle's form, whose keys are such as ``linear_0.w_0_velocity_0``."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.core.dtype import HALVES, float32
from paddle_ref.core.errors import Mismatch
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer import owners

State = dict[Tensor, dict[str, Tensor]]
MASTER = "fp32_master"
ORDER = "parameter_names"  # saved only if the other keys cannot say whose state they hold
_ADAMS = ("moment1", "moment2", "moment2_max", "beta1_pow_acc", "beta2_pow_acc")
_KEY = re.compile(
    rf"(.+?)(?:_{MASTER}_\d+)?_"
    r"(velocity|moment1|moment2|moment2_max|beta[12]_pow_acc|momentum|mean_square|mean_grad)_\d+"
)


def under_paddles_names(state: State, parameters: Sequence[Tensor]) -> dict[str, Any]:
    saved: dict[str, Any] = {}
    named = owners.by_name(parameters)
    for name, parameter in named.items():
        kept = state.get(parameter, {})
        owner = f"{name}_{MASTER}_0" if MASTER in kept else name
        for slot, tensor in kept.items():
            tensor.name = owner if slot == MASTER else f"{owner}_{slot}_0"
            if slot == MASTER:
                saved.setdefault("master_weights", {})[name] = tensor
            else:
                saved[tensor.name] = tensor
    shapes = {name: parameter.shape for name, parameter in named.items() if parameter in state}
    if owners.is_ambiguous(shapes, named):
        saved[ORDER] = list(named)
    return saved


def restored(saved: Mapping[str, Any], parameters: Sequence[Tensor], slots: Sequence[str]) -> State:
    by_owner: dict[str, dict[str, Any]] = {}
    for key, value in saved.items():
        if found := _KEY.fullmatch(key):
            by_owner.setdefault(found[1], {})[found[2]] = value
        elif key not in ("LR_Scheduler", "master_weights", ORDER):
            raise Mismatch(f"{key} is not part of an optimizer's state. Is this a .pdopt file?")
    for owner, value in saved.get("master_weights", {}).items():
        by_owner.setdefault(owner, {})[MASTER] = value
    for owner, values in by_owner.items():
        if missing := [slot for slot in slots if slot not in values]:
            raise Mismatch(f"The state of {owner} has no {missing[0]}. Is it another optimizer's?")

    state: State = {}
    shapes = {owner: _weight_shape(values) for owner, values in by_owner.items()}
    for owner, parameter in owners.matched(shapes, parameters, saved.get(ORDER, ())).items():
        has_master = MASTER in by_owner[owner]
        for slot, value in by_owner[owner].items():
            # Adam's state is never in low precision. A velocity is float32 too if there is a master
            # weight.
            is_wide = parameter.dtype in HALVES and (has_master or slot in _ADAMS)
            with inner_steps():
                tensor = to_tensor(value, float32 if is_wide else parameter.dtype, parameter.place)
            if tensor.shape != ([1] if "pow" in slot else parameter.shape):
                raise Mismatch(
                    f"The {slot} of {owner} has the shape {tensor.shape}, "
                    f"but {parameter.name} has {parameter.shape}."
                )
            state.setdefault(parameter, {})[slot] = tensor
    return state


def _weight_shape(values: Mapping[str, Any]) -> list[int]:
    return next((list(value.shape) for slot, value in values.items() if "pow" not in slot), [])
