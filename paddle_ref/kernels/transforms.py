"""The dtype and layout transforms. Both are ordinary kernels, run where the tensor is."""

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout
from paddle_ref.dispatch.execute import run
from paddle_ref.dispatch.transforms import register_transform


def change_dtype(tensor: DenseTensor, dtype: DType) -> DenseTensor:
    (result,) = run("cast", [tensor], {"dtype": dtype})
    return result.read_as(tensor.layout)


def change_layout(tensor: DenseTensor, layout: Layout) -> DenseTensor:
    order = tuple(tensor.layout.index(axis) for axis in layout)
    (reordered,) = run("transpose", [tensor], {"perm": order})
    (result,) = run("assign", [reordered], {})  # `transpose` is a view; this moves the bytes
    return result.read_as(layout)


register_transform("dtype", change_dtype)
register_transform("layout", change_layout, source=Layout.NHWC, target=Layout.NCHW)
register_transform("layout", change_layout, source=Layout.NCHW, target=Layout.NHWC)
