"""Parameter groups: some of an optimizer's parameters, with options of their own."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.eager.tensor import Tensor
from paddle_ref.regularizer import L1Decay, L2Decay

Group = dict[str, Any]


def checked_groups(op: str, given: Sequence[Group], options: Mapping[str, Any]) -> list[Group]:
    """Each group with all options: those that it leaves out are the optimizer's."""
    groups, known = [], ["learning_rate", *options]
    for group in given:
        if not isinstance(group, dict) or "params" not in group:
            raise InvalidArgument(f"{op}: each group must be a dict that has the key 'params'.")
        for key in sorted(group.keys() - {"params", "name", *known}):
            _warn(f"{op}: a group's {key!r} has no effect. A group can set {', '.join(known)}.")
        members = (
            [group["params"]] if isinstance(group["params"], Tensor) else list(group["params"])
        )
        if not all(isinstance(parameter, Tensor) for parameter in members):
            raise InvalidType(f"{op}: each parameter must be a Tensor.")
        groups.append({**options, **group, "params": list(dict.fromkeys(members))})
    everyone = [parameter for group in groups for parameter in group["params"]]
    if len(set(everyone)) < len(everyone):
        raise InvalidArgument(f"{op}: a parameter is in more than one group.")
    return groups


def impose(op: str, group: Group, on_regularizers: bool) -> None:
    """As in Paddle, a group's options replace those of ``ParamAttr``, even if it names none."""
    ratio = checks.number(op, "a group's learning_rate", group.get("learning_rate", 1.0))
    regularizer = as_regularizer(group["weight_decay"]) if on_regularizers else None
    for parameter in group["params"]:
        own = vars(parameter)
        if (
            "learning_rate" not in group
            and own.get("optimize_attr", {}).get("learning_rate", 1) != 1
        ):
            _warn(f"{op}: in a group, ParamAttr's learning_rate has no effect. Set the group's.")
        own["optimize_attr"] = {"learning_rate": ratio}
        if on_regularizers:
            if own.get("regularizer") and not regularizer:
                _warn(f"{op}: in a group, ParamAttr's regularizer has no effect. Set weight_decay.")
            own["regularizer"] = regularizer


def as_regularizer(weight_decay: Any) -> L1Decay | L2Decay | None:
    if weight_decay is None or isinstance(weight_decay, L1Decay | L2Decay):
        return weight_decay
    return L2Decay(checks.number("The optimizer", "weight_decay", weight_decay))


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)
