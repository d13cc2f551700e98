"""Adam and AdamW."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import float32, promote
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer.base import Optimizer, is_sparse, with_decay
from paddle_ref.optimizer.groups import Group


class Adam(Optimizer):
    """Gradient descent with a step size for each element, computed from running averages of the
    gradient and of its square.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        op = type(self).__name__
        if not (0 <= beta1 < 1 and 0 <= beta2 < 1 and epsilon >= 0):
            raise InvalidArgument(f"{op}: each beta must be in [0, 1), and epsilon not negative.")
        options = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "lazy_mode": lazy_mode}
        super().__init__(
            learning_rate, parameters, weight_decay, grad_clip, multi_precision, **options
        )
        self._amsgrad, self._is_merged = amsgrad, use_multi_tensor

    def _slots(self) -> Sequence[str]:
        return ["moment1", "moment2", "beta1_pow_acc", "beta2_pow_acc"]

    def _update(
        self, parameter: Tensor, weight: Tensor, grad: Tensor, rate: float, group: Group
    ) -> None:
        grad = with_decay(parameter, weight, grad, self._weight_decay)
        self._run("adam", parameter, weight, grad, group, learning_rate=rate)

    def _run(
        self, op: str, parameter: Tensor, weight: Tensor, grad: Tensor, group: Group, **attrs: float
    ) -> None:
        attrs |= {name: float(group[name]) for name in ("beta1", "beta2", "epsilon")}
        kept = self._state.setdefault(parameter, {})
        with inner_steps():  # float16 cannot hold a small square
            wide = weight.astype(promote(weight.dtype, float32))
        moments = [self._slot(parameter, name, wide) for name in ("moment1", "moment2")]
        for beta in ("beta1", "beta2"):
            if f"{beta}_pow_acc" not in kept:
                kept[f"{beta}_pow_acc"] = to_tensor([attrs[beta]], wide.dtype, wide.place)
        largest = self._slot(parameter, "moment2_max", wide) if self._amsgrad else None
        changing = [tensor for tensor in (weight, *moments, largest) if tensor is not None]
        sparse = is_sparse(parameter)
        with inner_steps():
            before = {each: each.clone() for each in changing if sparse and group["lazy_mode"]}
        state = *moments, kept["beta1_pow_acc"], kept["beta2_pow_acc"], largest
        self._launch(op, parameter, weight, grad, *state, sparse=sparse, **attrs)
        for tensor, old in before.items():  # a sparse embedding's unused rows must not change
            with inner_steps():
                tensor.set_value(grad.not_equal(0).any(1, keepdim=True).where(tensor, old))


class AdamW(Adam):
    """``Adam`` with decoupled weight decay: the decay shrinks the weights directly, and is not
    added to the gradient.
    """

    _groups_set_regularizers = False  # its weight decay is separate from any regularizer

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Any = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        checks.left_at_default("AdamW", use_lowprecision_moment=not use_lowprecision_moment)
        weight_decay = checks.number("AdamW", "weight_decay", weight_decay)
        super().__init__(
            learning_rate,
            beta1,
            beta2,
            epsilon,
            parameters,
            weight_decay,
            grad_clip,
            lazy_mode,
            multi_precision=multi_precision,
            amsgrad=amsgrad,
        )
        self._lr_ratio, self._decays = lr_ratio, apply_decay_param_fun

    def _update(
        self, parameter: Tensor, weight: Tensor, grad: Tensor, rate: float, group: Group
    ) -> None:
        decays = self._decays is None or self._decays(parameter.name)
        rate *= self._lr_ratio(parameter) if self._lr_ratio else 1
        decay = checks.number("AdamW", "weight_decay", group["weight_decay"]) if decays else 0
        grad = with_decay(parameter, weight, grad, None)
        self._run("adamw", parameter, weight, grad, group, learning_rate=rate, decay=float(decay))
