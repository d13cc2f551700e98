"""Libraries that pack a weight once and multiply by it many times."""

from paddle_ref.dispatch.registry import register_kernel, register_library
from paddle_ref.packed import mkl, mkl_rnn, simd

# A library is preferred to those before it.
for _name, _why_unavailable, _kernels in [
    ("mkl", mkl.why_unavailable, mkl_rnn),
    ("simd", simd.why_unavailable, simd),
]:
    register_library(_name, _why_unavailable)
    register_kernel("rnn", _kernels.rnn, library=_name)
    register_kernel("rnn_grad", _kernels.rnn_grad, library=_name)
