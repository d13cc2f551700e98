"""``paddle.callbacks``: objects that ``Model`` calls at each step and each epoch."""

from paddle_ref.hapi.callbacks import Callback, EarlyStopping, LRScheduler, ModelCheckpoint
from paddle_ref.hapi.progress import ProgBarLogger
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = ["Callback", "EarlyStopping", "LRScheduler", "ModelCheckpoint", "ProgBarLogger"]

__getattr__ = _missing_names(globals())
