"""For each kernel, how to say the same with Paddle's ops.

A rule takes the builder, the type of the result, the inputs, and the kernel's attributes. Any
number among the sizes and attributes may be ``Varying``.
"""

from collections.abc import Callable
from typing import Any

from paddle_ref.jit.rules import arithmetic, creation, images, layers, shapes

RULES: dict[str, Callable[..., Any]] = {
    **arithmetic.RULES,
    **creation.RULES,
    **images.RULES,
    **layers.RULES,
    **shapes.RULES,
}
