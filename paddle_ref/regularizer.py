"""``paddle.regularizer``: penalties that an optimizer adds to a gradient."""

from dataclasses import dataclass

from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = ["L1Decay", "L2Decay"]


@dataclass
class L1Decay:
    """The penalty ``coeff * sum(abs(w))``, which drives small weights to zero."""

    coeff: float = 0.0

    def _gradient(self, weight: Tensor) -> Tensor:
        return weight.sign().scale(self.coeff)


@dataclass
class L2Decay:
    """The penalty ``coeff / 2 * sum(w**2)``."""

    coeff: float = 0.0

    def _gradient(self, weight: Tensor) -> Tensor:
        return weight.scale(self.coeff)


__getattr__ = _missing_names(globals())
