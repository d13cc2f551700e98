"""The emulated cards. They enter through ``paddle_ref.plugin``, as an outside package would."""

from paddle_ref.backends.mlu import EmulatedMLU
from paddle_ref.backends.xpu import EmulatedXPU
from paddle_ref.plugin import register_backend

register_backend(EmulatedMLU())
register_backend(EmulatedXPU())
