"""Where eager code meets ``jit.save``.

While a model is traced, a size in ``x.shape`` may be a traced number. It computes like an ``int``,
and ``size.__class__`` is ``int``, but ``type(size)`` is not. So that a function can be exported,
it should hand sizes on to ops, and compare them only to check its arguments.
"""

from typing import Any

active: Any = None  # the `jit.trace.Trace` that is being recorded
