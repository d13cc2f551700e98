"""``paddle.optimizer``."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.optimizer import lr
from paddle_ref.optimizer.adam import Adam, AdamW
from paddle_ref.optimizer.base import Optimizer
from paddle_ref.optimizer.descent import SGD, Momentum

__getattr__ = _missing_names(globals())
