"""``paddle.regularizer``: penalties that an optimizer adds to a gradient."""

from dataclasses import dataclass

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.eager.tensor import Tensor

__all__ = ["L2Decay"]


@dataclass
class L2Decay:
    """The penalty ``coeff / 2 * sum(w**2)``."""

    coeff: float = 0.0

    def _gradient(self, weight: Tensor) -> Tensor:
        return weight.scale(self.coeff)


__getattr__ = _missing_names(globals())
