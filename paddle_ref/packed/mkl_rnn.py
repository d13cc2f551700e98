"""The ``mkl`` kernels of ``rnn``: the specification's sweeps, multiplying by packed weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn import stack, sweep
from paddle_ref.packed.mkl import PackedMatrix

# A pack is cached under the function that made it, so each orientation has one of its own.
PACKERS = {transposed: partial(PackedMatrix, transposed=transposed) for transposed in (False, True)}


def packed_multiplier(pack: Callable[..., PackedMatrix]) -> sweep.Multiplier:
    return lambda weight, transposed: pack(weight, PACKERS[transposed]).multiply


def rnn(*tensors: Array, pack: Callable[..., PackedMatrix], **attrs: Any) -> tuple[Any, ...]:
    packed_sweep = partial(sweep.forward, multiplier=packed_multiplier(pack))
    return stack.forward(packed_sweep, *tensors, **attrs)


def rnn_grad(*tensors: Array, pack: Callable[..., PackedMatrix], **attrs: Any) -> tuple[Any, ...]:
    packed_sweep = partial(sweep.backward, multiplier=packed_multiplier(pack))
    return stack.backward(packed_sweep, *tensors, **attrs)
