"""``paddle.vision``: models, transforms and data sets for images."""

from paddle_ref.core.lazy import on_first_use as _on_first_use

__getattr__, __dir__ = _on_first_use(globals(), modules=["models"], members={})
