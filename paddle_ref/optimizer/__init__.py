"""``paddle.optimizer``."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.optimizer import lr
from paddle_ref.optimizer.adam import Adam, AdamW
from paddle_ref.optimizer.base import Optimizer
from paddle_ref.optimizer.descent import SGD, Momentum
from paddle_ref.optimizer.rmsprop import RMSProp

__getattr__ = _missing_names(globals())
