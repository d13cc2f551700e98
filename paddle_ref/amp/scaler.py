"""Loss scaling: multiply the loss, so that small gradients survive in float16."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from paddle_ref.amp.overflow import WATCH
from paddle_ref.core.errors import InvalidArgument, NotFound, missing_api
from paddle_ref.dispatch.events import StepEvent, announce
from paddle_ref.dispatch.execute import run, write_back
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor

# Each key of the saved state, and the attribute that holds it.
_STATE = {
    "incr_ratio": "_incr_ratio",
    "decr_ratio": "_decr_ratio",
    "incr_every_n_steps": "_incr_every",
    "decr_every_n_nan_or_inf": "_decr_every",
    "incr_count": "_good_steps",
    "decr_count": "_bad_steps",
    "use_dynamic_loss_scaling": "_is_dynamic",
}


class GradScaler:
    """Scales the loss so that small gradients do not underflow, and skips steps that overflow.
    After a skipped step, ``first_overflow`` names the op that overflowed first.
    """

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 2.0**16,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 2000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        if enable and not (0 < decr_ratio < 1 < incr_ratio and init_loss_scaling > 0):
            raise InvalidArgument(
                "GradScaler needs a positive scale, incr_ratio above 1, and decr_ratio below 1."
            )
        self._enable, self._is_dynamic = enable, use_dynamic_loss_scaling
        self._scale = self._init_loss_scaling = float(init_loss_scaling)
        self._incr_ratio, self._decr_ratio = incr_ratio, decr_ratio
        self._incr_every, self._decr_every = incr_every_n_steps, decr_every_n_nan_or_inf
        self._good_steps = self._bad_steps = 0
        self._overflowed: dict[Any, bool] = {}  # for each optimizer that was unscaled in this step
        self._blamed: str | None = None
        self.first_overflow: str | None = None

    def scale(self, var: Tensor) -> Tensor:
        if not self._enable:
            return var
        WATCH.start_backward()
        wide = var.astype("float32") if var.dtype.itemsize == 2 else var
        return wide * to_tensor(self._scale, wide.dtype, wide.place)

    def unscale_(self, optimizer: Any) -> None:
        """Divide the gradients by the scale, on the card, and note whether all are finite."""
        if not self._enable:
            return
        if optimizer in self._overflowed:
            raise NotFound("These gradients were already unscaled. Call update() after each step.")
        blamed, found = WATCH.stop(), None
        for grad in (p.grad for p in optimizer._parameter_list if p.grad is not None):
            unscaled, is_bad = run(
                "check_finite_and_unscale", [grad._dense], {"scale": self._scale}
            )
            write_back(grad._dense, unscaled)
            flag: Any = Tensor(is_bad)
            found = flag | (flag if found is None else found)  # on the card, so it is read once
        if not self._overflowed:
            self._blamed, self.first_overflow = blamed, None
        self._overflowed[optimizer] = bool(found)
        if self._overflowed[optimizer]:
            self.first_overflow = self._blamed

    def step(self, optimizer: Any) -> None:
        """The optimizer's step, unless a gradient is not finite."""
        if optimizer not in self._overflowed:
            self.unscale_(optimizer)
        if self._overflowed.get(optimizer):
            announce(StepEvent())  # skipped, yet it counts for --max-steps
        else:
            optimizer.step()

    def update(self) -> None:
        """Adjust the loss scale, on the host. It shrinks after a run of steps whose gradients
        overflowed, and grows after a run of steps without overflow.
        """
        is_bad, self._overflowed = any(self._overflowed.values()), {}
        if not (self._enable and self._is_dynamic):
            return
        self._bad_steps = self._bad_steps + 1 if is_bad else 0
        self._good_steps = 0 if is_bad else self._good_steps + 1
        if self._bad_steps == self._decr_every:
            self._scale, self._bad_steps = self._scale * self._decr_ratio, 0
        if self._good_steps == self._incr_every:
            self._scale, self._good_steps = self._scale * self._incr_ratio, 0

    def minimize(self, optimizer: Any, *args: Any, **kwargs: Any) -> None:
        self.step(optimizer)
        self.update()

    def is_enable(self) -> bool:
        return self._enable

    def is_use_dynamic_loss_scaling(self) -> bool:
        return self._is_dynamic

    def get_init_loss_scaling(self) -> float:
        return self._init_loss_scaling

    def set_init_loss_scaling(self, new_init_loss_scaling: float) -> None:
        self._scale = self._init_loss_scaling = float(new_init_loss_scaling)

    def __getattr__(self, name: str) -> Any:
        """``get_incr_ratio``, ``set_incr_ratio`` and so on, for each key of the state."""
        verb, _, key = name.partition("_")
        if verb not in ("get", "set") or key not in _STATE:
            raise missing_api("paddle.amp.GradScaler", name, dir(self))
        return partial(getattr if verb == "get" else setattr, self, _STATE[key])

    def state_dict(self) -> dict[str, Any]:
        state = {key: getattr(self, attribute) for key, attribute in _STATE.items()}
        return {"scale": np.array([self._scale], np.float32), **state} if self._enable else {}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if not self._enable:
            return
        if missing := [key for key in ("scale", *_STATE) if key not in state_dict]:
            raise InvalidArgument(f"The scaler's state lacks {missing[0]}. Was it switched off?")
        self.set_init_loss_scaling(to_tensor(state_dict["scale"]).item())
        for key, attribute in _STATE.items():
            setattr(self, attribute, state_dict[key])
