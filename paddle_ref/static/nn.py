"""``paddle.static.nn``: a branch and a loop that can be exported, and that also run eagerly."""

from collections.abc import Callable, Sequence
from typing import Any

from paddle_ref.core.errors import InvalidArgument, InvalidType, Mismatch
from paddle_ref.core.nests import mapped
from paddle_ref.eager import tracing
from paddle_ref.eager.apply import apply_inner
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = ["cond", "while_loop"]


def cond(
    pred: Any,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    name: str | None = None,
    return_names: Any = None,
) -> Any:
    """What ``true_fn`` returns if ``pred`` holds, and otherwise what ``false_fn`` returns."""
    _require_functions("cond", true_fn=true_fn, false_fn=false_fn)
    pred = _condition("cond", pred)

    def then() -> Any:
        return _copied(true_fn()) if true_fn else None

    def otherwise() -> Any:
        return _copied(false_fn()) if false_fn else None

    if tracing.active and tracing.active.varies(pred):
        return tracing.active.cond(pred, then, otherwise)
    return then() if pred else otherwise()


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    is_test: bool = False,
    name: str | None = None,
) -> Any:
    """Replace ``loop_vars`` by ``body(*loop_vars)`` for as long as ``cond(*loop_vars)`` holds."""
    _require_functions("while_loop", cond=cond, body=body)
    if not isinstance(loop_vars, list | tuple):
        raise InvalidType(f"while_loop: loop_vars must be a list, not {type(loop_vars).__name__}.")
    if not loop_vars:
        raise InvalidArgument("while_loop: loop_vars must not be empty.")

    def goes_on(state: Any) -> Any:
        return _condition("while_loop", cond(*state))

    def step(state: Any) -> Any:
        new = body(*state)
        new = new if isinstance(new, list | tuple) else [new]
        if len(new) != len(state):
            raise InvalidArgument(
                f"while_loop: body takes {len(state)} values, but it returns {len(new)}."
            )
        return _copied(list(new) if isinstance(state, list) else tuple(new))

    state = _copied(loop_vars)
    if tracing.active and tracing.active.concerns(state):
        return tracing.active.while_loop(goes_on, step, state)
    while goes_on(state):
        state = step(state)
    return state


def _require_functions(op: str, **functions: Any) -> None:
    for name, function in functions.items():
        if not callable(function) and (function is not None or op != "cond"):
            raise InvalidType(f"{op}: {name} must be a function, not {type(function).__name__}.")


def _condition(op: str, pred: Any) -> Any:
    if isinstance(pred, Tensor) and pred.size != 1:
        raise Mismatch(f"{op}: the condition must have one element, not the shape {pred.shape}.")
    return pred


def _copied(nest: Any) -> Any:
    """In a file, no result shares its memory with another tensor. So none does here."""
    return mapped(lambda x: apply_inner("assign", x) if isinstance(x, Tensor) else x, nest)


__getattr__ = _missing_names(globals())
