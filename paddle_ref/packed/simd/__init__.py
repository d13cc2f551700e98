"""Our own packed kernels, compiled by Numba. Numba is loaded when the first of them runs.

From the bottom up: ``target``, ``jit``, ``vectors``, ``micro_kernel``, ``panels``, ``helpers``,
``team``, ``gemm``; for recurrent layers ``cells`` and the sweeps ``forward`` and ``backward``; for
the predictor ``epilogue``, ``dense``, ``depthwise``, ``excitation`` and ``convolution``.
"""

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn import stack


@functools.cache
def why_unavailable() -> str | None:
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return "NUMBA_DISABLE_JIT is set"
    try:
        import numba
    except ImportError as error:
        return f"Numba does not load ({error}); install it with `pip install numba`"
    return None


def rnn(*tensors: Array, pack: Callable[..., Array], **attrs: Any) -> tuple[Any, ...]:
    from paddle_ref.packed.simd.forward import sweep
    from paddle_ref.packed.simd.panels import aligned

    return stack.forward(functools.partial(sweep, pack), *tensors, **attrs, allocate=aligned)


def rnn_grad(*tensors: Array, pack: Callable[..., Array], **attrs: Any) -> tuple[Any, ...]:
    from paddle_ref.packed.simd.backward import sweep

    return stack.backward(functools.partial(sweep, pack), *tensors, **attrs)


def fused_conv2d(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().fused_conv2d(pack, *tensors, **attrs)


def fused_conv2d_transpose(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().fused_conv2d_transpose(pack, *tensors, **attrs)


def squeeze_excitation_block(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().squeeze_excitation_block(pack, *tensors, **attrs)


def fc(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().fc(pack, *tensors, **attrs)


@functools.cache
def _convolution() -> Any:
    return importlib.import_module("paddle_ref.packed.simd.convolution")
