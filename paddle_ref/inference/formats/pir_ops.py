"""How the ops of a ``.json`` differ from nodes. The reader and the writer both go by this."""

INTS = "ints"  # a list of numbers, as one tensor
EACH = "each"  # a list of numbers, as one tensor for each
OWN = "own"  # a number in the dtype of the op's result

_SLICING = {"starts": INTS, "ends": INTS}

# The attributes that an op takes as its last inputs, in this order, so that they can be computed.
# A number that is not of one of the kinds above has the dtype that is named.
_TENSOR_ATTRS = {
    "empty expand gaussian randint reshape": {"shape": INTS},
    "max mean min prod squeeze sum unsqueeze": {"axis": INTS},
    "concat cumsum gather split_with_num": {"axis": "int32"},
    "argmax argmin": {"axis": "int64"},
    "bicubic_interp bilinear_interp linear_interp nearest_interp trilinear_interp": {
        "out_size": INTS,
        "size_tensor": EACH,
        "scale_tensor": INTS,
    },
    "allclose": {"rtol": "float64", "atol": "float64"},
    "arange": {"start": OWN, "end": OWN, "step": OWN},
    "clip": {"min": OWN, "max": OWN},
    "conv2d_transpose depthwise_conv2d_transpose": {"output_size": INTS},
    "dropout": {"p": "float32"},
    "eye": {"num_rows": "int64", "num_columns": "int64"},
    "full_like": {"value": OWN},
    "full_with_tensor": {"value": OWN, "shape": INTS},
    "linspace": {"start": OWN, "stop": OWN, "number": "int32"},
    "one_hot": {"num_classes": "int32"},
    "pad": {"pad_value": OWN},
    "pad3d": {"paddings": INTS},
    "pool2d": {"kernel_size": INTS},
    "scale": {"scale": "float32"},
    "set_value set_value_with_tensor": _SLICING | {"steps": INTS},
    "slice": _SLICING,
    "split": {"sections": INTS, "axis": "int32"},
    "strided_slice": _SLICING | {"strides": INTS},
    "tile": {"repeat_times": INTS},
    "topk": {"k": "int32"},
    "uniform": {"shape": INTS, "min": "float32", "max": "float32"},
}
TENSOR_ATTRS = {op: attrs for ops, attrs in _TENSOR_ATTRS.items() for op in ops.split()}

# The short names of dtypes.
ELEMENTS = {"bool": "bool", "uint8": "ui8", "bfloat16": "bf16"}
ELEMENTS |= {f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}
ELEMENTS |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}
ELEMENTS |= {f"complex{bits}": f"c{bits}" for bits in (64, 128)}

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
