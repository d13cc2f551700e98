"""What all optimizers share: the parameters, clipping, decay, master weights and their state."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import HALVES, DType, float32, promote
from paddle_ref.core.errors import InvalidArgument, InvalidType, NotFound
from paddle_ref.core.place import Place
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.events import StepEvent, announce, working_on
from paddle_ref.dispatch.execute import run, write_back
from paddle_ref.dispatch.hints import hinted, inner_steps
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer import state
from paddle_ref.optimizer.groups import Group, as_regularizer, checked_groups, impose
from paddle_ref.optimizer.lr import LRScheduler

# By their ids. The report of `run` adds up the memory of their state.
LIVE_OPTIMIZERS: "weakref.WeakValueDictionary[int, Optimizer]" = weakref.WeakValueDictionary()


class Optimizer:
    """The base class of optimizers. ``parameters`` is a list of tensors, or a list of dicts that
    each hold some tensors under ``params``, with options for that group.
    """

    _groups_set_regularizers = True
    _is_merged = False  # `use_multi_tensor`, for which Paddle has other kernels

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        **options: Any,
    ) -> None:
        op = type(self).__name__
        if parameters is None or isinstance(parameters, Tensor | dict):
            raise InvalidArgument(f"{op}: parameters must be a list, such as model.parameters().")
        if not (grad_clip is None or callable(grad_clip)):
            raise InvalidType(f"{op}: grad_clip must be a ClipGradByGlobalNorm, not {grad_clip!r}.")
        entries = list(parameters)
        self._weight_decay = weight_decay
        options |= {"weight_decay": weight_decay, "grad_clip": grad_clip}
        has_groups = bool(entries) and isinstance(entries[0], dict)
        self._param_groups = checked_groups(
            op, entries if has_groups else [{"params": entries}], options
        )
        self._parameter_list = [p for group in self._param_groups for p in group["params"]]
        for group in self._param_groups if has_groups else ():
            impose(op, group, on_regularizers=self._groups_set_regularizers)
        if not isinstance(learning_rate, LRScheduler):
            learning_rate = float(checks.number(op, "learning_rate", learning_rate))
        self._learning_rate, self._multi_precision = learning_rate, multi_precision
        self._state: state.State = {}
        self._rate: Tensor | None = None
        LIVE_OPTIMIZERS[id(self)] = self

    def get_lr(self) -> float:
        """The current learning rate."""
        return self._learning_rate() if callable(self._learning_rate) else self._learning_rate

    def set_lr(self, value: float) -> None:
        """Set the learning rate to a number. This is an error if a scheduler controls the rate."""
        if callable(self._learning_rate):
            raise NotFound("set_lr: this optimizer's learning rate belongs to a scheduler.")
        self._learning_rate = float(checks.number("set_lr", "value", value))
        if self._rate is not None:
            self._rate = self._rate_on(self._rate.place, self._rate.dtype)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        """Take the learning rate from ``scheduler`` from now on."""
        self._learning_rate = scheduler

    def step(self) -> None:
        """Update each parameter that has a gradient."""
        token = current_policy.set(None)  # mixed precision never applies to an update
        try:
            with no_grad():
                for group in self._param_groups:
                    self._step_group(group)
        finally:
            current_policy.reset(token)
        announce(StepEvent())

    def minimize(self, loss: Tensor) -> None:
        """The same as ``step``: as in eager Paddle, ``loss.backward()`` has to come first."""
        self.step()

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Set the gradients of all parameters to zeros, or to ``None`` if ``set_to_zero``
        is false.
        """
        for parameter in self._parameter_list:
            parameter.clear_gradient(set_to_zero)

    clear_gradients = clear_grad

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Like ``clear_grad``, but by default the gradients become ``None``."""
        self.clear_grad(not set_to_none)

    def _set_grad_clip(self, grad_clip: Any) -> None:
        for group in self._param_groups:
            group["grad_clip"] = grad_clip

    _grad_clip = property(lambda self: self._param_groups[0]["grad_clip"], _set_grad_clip)

    def state_dict(self) -> dict[str, Any]:
        """The state needed to resume training, such as moments and the scheduler's state."""
        saved = state.under_paddles_names(self._state, self._parameter_list)
        if isinstance(self._learning_rate, LRScheduler):
            saved["LR_Scheduler"] = self._learning_rate.state_dict()
        return saved

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restore a saved state. The parameters may have other names than when it was saved."""
        restored = state.restored(state_dict, self._parameter_list, self._slots())
        if isinstance(self._learning_rate, LRScheduler) and "LR_Scheduler" in state_dict:
            self._learning_rate.set_state_dict(state_dict["LR_Scheduler"])
        self._state = restored

    load_state_dict = set_state_dict

    def _slots(self) -> Sequence[str]:
        """The names of the state that each parameter has."""
        return ()

    def _step_group(self, group: Group) -> None:
        trained = [parameter for parameter in group["params"] if not parameter.stop_gradient]
        pairs = [(parameter, parameter.grad) for parameter in trained if parameter.grad is not None]
        if clip := group["grad_clip"]:
            pairs = clip(pairs)
        if pairs and (self._rate is None or callable(self._learning_rate)):
            first = pairs[0][0]
            self._rate = self._rate_on(first.place, promote(first.dtype, float32))
        for parameter, grad in pairs:
            with working_on(parameter):
                self._step_one(parameter, grad, group)

    def _rate_on(self, place: Place, dtype: DType) -> Tensor:
        """Our kernels take the rate as a number. Paddle's take this tensor, so it is made too."""
        return create("full", place, shape=(), value=self.get_lr(), dtype=dtype)

    def _step_one(self, parameter: Tensor, grad: Tensor, group: Group) -> None:
        ratio = vars(parameter).get("optimize_attr", {}).get("learning_rate", 1.0)
        if ratio != 1 and self._rate is not None:
            self._rate.scale(ratio)
        weight = self._weight_of(parameter)
        self._update(parameter, weight, grad, self.get_lr() * ratio, group)
        if weight is not parameter:
            write_back(parameter._dense, weight._dense)

    def _weight_of(self, parameter: Tensor) -> Tensor:
        """The parameter, or its float32 master weight, in which a small step is not lost."""
        if not (self._multi_precision and parameter.dtype in HALVES):
            return parameter
        kept = self._state.setdefault(parameter, {})
        if state.MASTER not in kept:
            kept[state.MASTER] = parameter.detach().astype(float32)
        return kept[state.MASTER]

    def _update(
        self, parameter: Tensor, weight: Tensor, grad: Tensor, rate: float, group: Group
    ) -> None:
        """Change ``weight``, which is the parameter or its master weight."""
        raise NotImplementedError

    def _slot(self, parameter: Tensor, name: str, like: Tensor) -> Tensor:
        kept = self._state.setdefault(parameter, {})
        if name not in kept:
            kept[name] = create("full", like.place, shape=like.shape, value=0, dtype=like.dtype)
        return kept[name]

    def _launch(
        self,
        op: str,
        parameter: Tensor,
        weight: Tensor,
        grad: Tensor,
        *slots: Any,
        sparse: bool,
        **attrs: Any,
    ) -> None:
        """Run an update kernel, and write its results over the weight and the slots."""
        if sparse and op != "adamw":
            op = f"{op}_dense_param_sparse_grad"
        elif self._is_merged:
            op = f"merged_{op}"
        targets = [None if tensor is None else tensor._dense for tensor in (weight, *slots)]
        dtype = slots[0].dtype if slots else weight.dtype  # Adam's moments may be wider
        with inner_steps():
            weight, grad = weight.astype(dtype), grad.astype(dtype)
        with hinted(listed_as=parameter.dtype):  # even if a master weight is what changes
            results = run(op, [weight._dense, grad._dense, *targets[1:]], attrs)
        for target, result in zip(targets, results, strict=True):
            if target:
                write_back(target, result)


def is_sparse(parameter: Tensor) -> bool:
    return vars(parameter).get("_is_sparse", False)


def with_decay(parameter: Tensor, weight: Tensor, grad: Tensor, decay: Any) -> Tensor:
    """The gradient with weight decay. A parameter's own regularizer overrides the optimizer's."""
    if not (regularizer := vars(parameter).get("regularizer") or as_regularizer(decay)):
        return grad
    decayed = parameter if parameter.dtype is grad.dtype else weight
    return apply("add_n", grad, regularizer._gradient(decayed).astype(grad.dtype))
