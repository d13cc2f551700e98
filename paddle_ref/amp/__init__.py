"""``paddle.amp``: automatic mixed precision."""

from paddle_ref.amp.casting import auto_cast, decorate
from paddle_ref.amp.scaler import GradScaler
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__getattr__ = _missing_names(globals())
