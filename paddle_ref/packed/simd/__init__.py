"""Our own packed kernels, compiled by Numba. Numba is loaded when the first of them runs.

From the bottom up: ``target``, ``jit``, ``vectors``, ``micro_kernel``, ``panels``, ``helpers``,
``team``, ``gemm``; for recurrent layers ``cells`` and the sweeps ``forward`` and ``backward``; for
the predictor ``epilogue``, ``dense``, ``depthwise``, ``excitation`` and ``convolution``; for
int8 ``words``, ``int8`` and ``int8_layers``; and for large eager calls ``scattered``,
``eager_convolution``, ``norms`` and ``element_wise``.
"""

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

from paddle_ref.kernels import int8 as specification
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn import stack
from paddle_ref.packed.replay import is_replayable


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
    from paddle_ref.packed.simd.forward import IN_FLOAT32

    return _forward(pack, IN_FLOAT32, tensors, attrs)


def rnn_in_int8(*tensors: Array, pack: Callable[..., Array], **attrs: Any) -> tuple[Any, ...]:
    from paddle_ref.packed.simd.int8 import DEEPEST
    from paddle_ref.packed.simd.int8_layers import IN_INT8

    if tensors[0].shape[2] > DEEPEST:
        return specification.rnn(*tensors, pack=pack, **attrs)  # type: ignore[arg-type]
    return _forward(pack, IN_INT8, tensors, attrs)


def _forward(pack: Any, precision: Any, tensors: Any, attrs: Any) -> tuple[Any, ...]:
    from paddle_ref.packed.simd.forward import sweep
    from paddle_ref.packed.simd.panels import aligned

    own_sweep = functools.partial(sweep, pack, precision)
    return stack.forward(own_sweep, *tensors, **attrs, allocate=aligned)


def rnn_grad(*tensors: Array, pack: Callable[..., Array], **attrs: Any) -> tuple[Any, ...]:
    from paddle_ref.packed.simd.backward import sweep

    return stack.backward(functools.partial(sweep, pack), *tensors, **attrs)


@is_replayable
def fused_conv2d(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().fused_conv2d(pack, *tensors, **attrs)


@is_replayable
def fused_conv2d_transpose(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().fused_conv2d_transpose(pack, *tensors, **attrs)


@is_replayable
def squeeze_excitation_block(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().squeeze_excitation_block(pack, *tensors, **attrs)


@is_replayable
def fc(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    return _convolution().fc(pack, *tensors, **attrs)


def fc_in_int8(*tensors: Any, pack: Callable[..., Array], **attrs: Any) -> Array:
    from paddle_ref.packed.simd import int8_layers

    return int8_layers.fc(pack, *tensors, **attrs)


@functools.cache
def _convolution() -> Any:
    return importlib.import_module("paddle_ref.packed.simd.convolution")
