"""The dtype and layout transforms. Both are ordinary kernels, run where the tensor is."""

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout, blocked_shape
from paddle_ref.dispatch.execute import run
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.dispatch.transforms import register_transform


def change_dtype(tensor: DenseTensor, dtype: DType) -> DenseTensor:
    (result,) = run("cast", [tensor.read_as(Layout.ANY)], {"dtype": dtype})
    return result.read_as(tensor.layout)


@inner_steps()
def change_layout(tensor: DenseTensor, layout: Layout) -> DenseTensor:
    order = tuple(tensor.layout.index(axis) for axis in layout)
    return _reordered(tensor, order).read_as(layout)


@inner_steps()
def to_blocks(tensor: DenseTensor, layout: Layout) -> DenseTensor:
    image = tensor if tensor.layout == Layout.NCHW else change_layout(tensor, Layout.NCHW)
    batch, blocks, height, width, block = blocked_shape(image.shape)
    in_blocks = _reshaped(image, (batch, blocks, block, height, width))
    if block > 4:
        by_pixel = _reordered(in_blocks, (0, 1, 3, 4, 2))
    else:  # NumPy copies a short last axis slowly, so a photo's colours go one by one
        indices = [(slice(None), slice(None), colour) for colour in range(block)]
        planes = [run("slice", [in_blocks], {"index": index})[0] for index in indices]
        (by_pixel,) = run("stack", planes, {"axis": 4})
    return _reshaped(by_pixel, image.shape).read_as(layout)


@inner_steps()
def from_blocks(tensor: DenseTensor, layout: Layout) -> DenseTensor:
    in_blocks = _reshaped(tensor, blocked_shape(tensor.shape))
    image = _reshaped(_reordered(in_blocks, (0, 1, 4, 2, 3)), tensor.shape).read_as(Layout.NCHW)
    return change_layout(image, layout) if layout == Layout.NHWC else image.read_as(layout)


def _reordered(tensor: DenseTensor, order: tuple[int, ...]) -> DenseTensor:
    (view,) = run("transpose", [tensor], {"perm": order})
    return run("assign", [view], {})[0]  # `transpose` is a view; this moves the bytes


def _reshaped(tensor: DenseTensor, shape: tuple[int, ...]) -> DenseTensor:
    return run("reshape", [tensor.read_as(Layout.ANY)], {"shape": shape})[0]


register_transform("dtype", change_dtype)
register_transform("layout", change_layout, source=Layout.NHWC, target=Layout.NCHW)
register_transform("layout", change_layout, source=Layout.NCHW, target=Layout.NHWC)
register_transform("layout", to_blocks, source=Layout.NCHW, target=Layout.BLOCKED)
register_transform("layout", to_blocks, source=Layout.NHWC, target=Layout.BLOCKED)
for _layout in (Layout.NCHW, Layout.NHWC, Layout.ANY):
    register_transform("layout", from_blocks, source=Layout.BLOCKED, target=_layout)
