"""Making an image larger or smaller: by interpolation, or by padding."""

from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor, shape_of
from paddle_ref.kernels.interpolation import Resize

_FORMATS = {3: ["NCW", "NCL", "NWC", "NLC"], 4: ["NCHW", "NHWC"], 5: ["NCDHW", "NDHWC"]}
# For each mode: its method along one axis, and the ranks that it takes.
_MODES = {
    "nearest": ("nearest", [3, 4, 5]),
    "area": ("area", [3, 4, 5]),
    "linear": ("linear", [3]),
    "bilinear": ("linear", [4]),
    "trilinear": ("linear", [5]),
    "bicubic": ("cubic", [4]),
}


def interpolate(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    op, mode = "interpolate", checks.one_of("interpolate", "mode", mode.lower(), list(_MODES))
    method, ranks = _MODES[mode]
    if len(shape_of(op, x)) not in ranks or not x.size:
        raise InvalidArgument(f"{op}: the mode {mode} cannot resize the shape {x.shape}.")
    if (size is None) == (scale_factor is None):
        raise InvalidArgument(f"{op}: give either size or scale_factor.")
    if align_corners and method in ("nearest", "area"):
        raise InvalidArgument(f"{op}: the mode {mode} has no align_corners.")
    if antialias and mode not in ("bilinear", "bicubic"):
        raise InvalidArgument(f"{op}: the mode {mode} has no antialias.")
    axes = _spatial_axes(op, x, data_format)
    given = scale_factor if size is None else size
    given = given.tolist() if hasattr(given, "tolist") else given
    given = list(given) if isinstance(given, list | tuple) else [given]
    given = [checks.number(op, "each size or factor", each) for each in given]
    if len(given) not in (1, len(axes)):
        raise InvalidArgument(f"{op}: {len(axes)} axes are resized, but {given} is given.")

    resizes = []
    for axis, number in zip(axes, given * len(axes), strict=False):
        old = x.shape[axis]
        new = int(old * number if size is None else number)
        if new < 1:
            raise InvalidArgument(f"{op}: axis {axis} would have the size {new}.")
        step = 1 / number if size is None and not recompute_scale_factor else old / new
        step = (old - 1) / max(new - 1, 1) if align_corners else step
        if new == 1 and (align_corners or (mode in ("bilinear", "bicubic") and not antialias)):
            step = 0  # Paddle then samples the first edge, and not the centre
        half_pixel = antialias or (not align_corners and (align_mode == 0 or method == "cubic"))
        resizes.append(Resize(axis, new, step, method, half_pixel, antialias))
    if all(resize.size == x.shape[resize.axis] for resize in resizes):  # Paddle only copies it
        resizes = [resize._replace(step=1) for resize in resizes]
    kernel = {3: "linear", 4: "bilinear", 5: "trilinear"}[x.ndim] if mode == "area" else mode
    if mode == "nearest" and x.dtype.kind != "float":  # such as a mask of labels
        return apply("nearest_interp", x.astype("float64"), resizes=tuple(resizes)).astype(x.dtype)
    return apply(f"{kernel}_interp", x, resizes=tuple(resizes))


def pad(
    x: Tensor,
    pad: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """``pad`` has two margins for each axis, or for the spatial axes, beginning with the last."""
    checks.one_of("pad", "mode", mode, ["constant", "reflect", "replicate", "circular"])
    numbers, ndim = checks.integers("pad", "pad", pad), len(shape_of("pad", x))
    pairs = list(zip(numbers[::2], numbers[1::2], strict=False))
    is_spatial = ndim in _FORMATS and len(pairs) == ndim - 2
    if len(numbers) % 2 or len(pairs) > ndim or not (is_spatial or mode == "constant"):
        raise InvalidArgument(f"pad: {list(numbers)} does not suit {x.shape} in the mode {mode}.")
    axes = _spatial_axes("pad", x, data_format) if is_spatial else range(ndim)
    from_left = len(pairs) == ndim and pad_from_left_axis
    by_axis = dict(zip(axes if from_left else reversed(axes), pairs, strict=False))
    margins = [by_axis.get(axis, (0, 0)) for axis in range(ndim)]
    if min(numbers, default=0) < 0:  # a negative margin cuts
        x = x[tuple(slice(max(-a, 0), min(b, 0) or None) for a, b in margins)]
        margins = [(max(a, 0), max(b, 0)) for a, b in margins]
    for size, margin in zip(x.shape, margins, strict=True):
        least = max(margin) + 1 if mode == "reflect" else 1
        if mode != "constant" and any(margin) and size < least:
            raise InvalidArgument(f"pad: an axis of size {size} is too short to {mode} {margin}.")
    attrs = {"margins": tuple(margins), "mode": mode, "value": checks.number("pad", "value", value)}
    return apply("pad3d" if is_spatial else "pad", x, **attrs) if ndim else x.clone()


def _spatial_axes(op: str, x: Tensor, data_format: str | None) -> range:
    formats = _FORMATS[x.ndim]
    chosen = checks.one_of(op, "data_format", (data_format or formats[0]).upper(), formats)
    return range(2, x.ndim) if chosen[1] == "C" else range(1, x.ndim - 1)
