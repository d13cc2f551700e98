"""Libraries that pack a weight once and multiply by it many times."""

from paddle_ref.core.layout import Layout
from paddle_ref.dispatch.registry import register_kernel, register_library
from paddle_ref.dispatch.variants import register_int8
from paddle_ref.packed import blocked, for_large, mkl, mkl_rnn, simd

register_library("mkl", mkl.why_unavailable)
register_library("simd", simd.why_unavailable)  # the later library is preferred

for _name, _kernels in [("mkl", mkl_rnn), ("simd", simd)]:
    register_kernel("rnn", _kernels.rnn, library=_name)
    register_kernel("rnn_grad", _kernels.rnn_grad, library=_name)

for _kernel in (simd.fused_conv2d, simd.fused_conv2d_transpose, simd.squeeze_excitation_block):
    register_kernel(_kernel.__name__, _kernel, library="simd", layout=Layout.BLOCKED)
register_kernel("fc", simd.fc, library="simd")
register_int8("fc", simd.fc_in_int8, library="simd")
register_int8("rnn", simd.rnn_in_int8, library="simd")
