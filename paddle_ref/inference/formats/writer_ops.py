"""What Paddle's ops expect that a node does not say: which attributes are tensors, and how wide."""

INTS = "ints"  # a list of integers, as one int64 tensor
EACH = "each"  # a list of integers, as one tensor for each
OWN = "own"  # a number in the dtype of the op's result
ABSENT = "absent"  # an optional input that we never write

_INTERPOLATION = {"out_size": ABSENT, "size_tensor": EACH, "scale_tensor": ABSENT}
_SLICING = {"starts": INTS, "ends": INTS}

# The attributes that an op takes as inputs, after its tensors and in this order. A number that is
# not of one of the kinds above has the dtype that is named.
TENSOR_ATTRS: dict[str, dict[str, str]] = {
    **{op: {"shape": INTS} for op in ("reshape", "expand", "full_with_tensor")},
    **{op: {"shape": INTS} for op in ("gaussian", "randint")},
    **{op: {"axis": INTS} for op in ("squeeze", "unsqueeze", "sum", "mean", "max", "min")},
    **{op: {"axis": "int32"} for op in ("concat", "gather", "cumsum")},
    **{op: {"axis": "int64"} for op in ("argmax", "argmin")},
    **{f"{mode}_interp": _INTERPOLATION for mode in ("nearest", "linear", "bilinear")},
    **{f"{mode}_interp": _INTERPOLATION for mode in ("trilinear", "bicubic")},
    "allclose": {"rtol": "float64", "atol": "float64"},
    "arange": {"start": OWN, "end": OWN, "step": OWN},
    "clip": {"min": OWN, "max": OWN},
    "conv2d_transpose": {"output_size": INTS},
    "eye": {"num_rows": "int64", "num_columns": "int64"},
    "linspace": {"start": OWN, "stop": OWN, "number": "int32"},
    "one_hot": {"num_classes": "int32"},
    "pad": {"pad_value": OWN},
    "pad3d": {"paddings": INTS},
    "pool2d": {"kernel_size": INTS},
    "rnn": {"dropout_state_in": "state"},
    "scale": {"scale": "float32"},
    "set_value_with_tensor": _SLICING | {"steps": INTS},
    "slice": _SLICING,
    "strided_slice": _SLICING | {"strides": INTS},
    "tile": {"repeat_times": INTS},
    "topk": {"k": "int32"},
    "uniform": {"shape": INTS, "min": "float32", "max": "float32"},
}

# The types of the other attributes, where they are not the i32 or f32 that the value suggests.
ATTR_TYPES: dict[str, dict[str, str]] = {
    **{op: {"axis": "i64"} for op in ("all", "any")},
    **{op: {"scale": "f64"} for op in TENSOR_ATTRS if op.endswith("_interp")},
    "batch_norm": {"momentum": "f32", "epsilon": "f32"},
    "embedding": {"padding_idx": "i64"},
    "full": {"value": "f64", "shape": "intarray"},
    "full_int_array": {"value": "i64"},
    "data": {"shape": "intarray"},
    "gaussian": {"mean": "f32", "std": "f32"},
    "layer_norm": {"epsilon": "f32"},
    "leaky_relu": {"negative_slope": "f64"},
    "pad3d": {"pad_value": "f64"},
    "pool2d": {"strides": "i64", "paddings": "i64"},
    "set_value_with_tensor": dict.fromkeys(["axes", "decrease_axes", "none_axes"], "i64"),
    "slice": dict.fromkeys(["axes", "infer_flags", "decrease_axis"], "i64"),
}

# The ops that make a tensor from nothing, and so have to be told a place.
PLACED = {"data", "full", "arange", "linspace", "eye", "uniform", "gaussian", "randint", "randperm"}

# Paddle's passes look for batch norm under the name of its in-place form.
FILE_NAMES = {"batch_norm": "batch_norm_"}
