"""An optimizer's state in Paddle's form, whose keys are such as ``linear_0.w_0_velocity_0``."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.core.dtype import HALVES, float32
from paddle_ref.core.errors import Mismatch
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor

State = dict[Tensor, dict[str, Tensor]]
MASTER = "fp32_master"
_KEY = re.compile(
    rf"(.+?)(?:_{MASTER}_\d+)?_(velocity|moment1|moment2|moment2_max|beta[12]_pow_acc)_\d+"
)


def under_paddles_names(state: State, parameters: Sequence[Tensor]) -> dict[str, Any]:
    saved: dict[str, Any] = {}
    for parameter in parameters:
        kept = state.get(parameter, {})
        owner = f"{parameter.name}_{MASTER}_0" if MASTER in kept else parameter.name
        for slot, tensor in kept.items():
            tensor.name = owner if slot == MASTER else f"{owner}_{slot}_0"
            if slot == MASTER:
                saved.setdefault("master_weights", {})[parameter.name] = tensor
            else:
                saved[tensor.name] = tensor
    return saved


def restored(saved: Mapping[str, Any], parameters: Sequence[Tensor], slots: Sequence[str]) -> State:
    by_owner: dict[str, dict[str, Any]] = {}
    for key, value in saved.items():
        if found := _KEY.fullmatch(key):
            by_owner.setdefault(found[1], {})[found[2]] = value
        elif key not in ("LR_Scheduler", "master_weights"):
            raise Mismatch(f"{key} is not part of an optimizer's state. Is this a .pdopt file?")
    for owner, value in saved.get("master_weights", {}).items():
        by_owner.setdefault(owner, {})[MASTER] = value

    state: State = {}
    for owner, parameter in _matched(list(by_owner), parameters).items():
        if missing := [slot for slot in slots if slot not in by_owner[owner]]:
            raise Mismatch(f"The state of {owner} has no {missing[0]}. Is it another optimizer's?")
        has_master = MASTER in by_owner[owner]
        for slot, value in by_owner[owner].items():
            # Adam's state is always wide; a velocity is only beside a master weight.
            is_wide = parameter.dtype in HALVES and (has_master or slot != "velocity")
            tensor = to_tensor(value, float32 if is_wide else parameter.dtype, parameter.place)
            if tensor.shape != ([1] if "pow" in slot else parameter.shape):
                raise Mismatch(
                    f"The {slot} of {owner} has the shape {tensor.shape}, "
                    f"but {parameter.name} has {parameter.shape}."
                )
            state.setdefault(parameter, {})[slot] = tensor
    return state


def _matched(owners: list[str], parameters: Sequence[Tensor]) -> dict[str, Tensor]:
    """Names hold process-wide counters, so a rebuilt model has others, in the same order."""
    trained = {p.name: p for p in parameters if not p.stop_gradient or p.name in owners}
    if set(owners) <= trained.keys() and len(owners) in (0, len(trained)):
        return {owner: trained[owner] for owner in owners}
    old, new = sorted(owners, key=_counters), sorted(trained, key=_counters)
    if [_counters(name)[0] for name in old] == [_counters(name)[0] for name in new]:
        return {owner: trained[name] for owner, name in zip(old, new, strict=True)}
    if set(owners) <= trained.keys():  # some parameters have never had a gradient
        return {owner: trained[owner] for owner in owners}
    raise Mismatch(
        f"The saved state is of {len(old)} parameters, such as {min(set(old) - set(new))}, "
        f"which do not correspond to this optimizer's {len(new)}."
    )


def _counters(name: str) -> tuple[str, list[int]]:
    """A name without its numbers, and those numbers."""
    name = name.removesuffix("_deepcopy")
    return re.sub(r"(?<=_)\d+", "", name), [int(n) for n in re.findall(r"(?<=_)\d+", name)]
