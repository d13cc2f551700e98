"""How the ops of a ``.json`` file differ from nodes. The reader and the writer both use this."""

import functools

from paddle_ref.core.phi import schema

INTS = "ints"  # a list of numbers, as one tensor
EACH = "each"  # a list of numbers, as one tensor for each
INTS32, FLOATS = "ints32", "floats"  # the same as INTS, in other dtypes
LISTS = {INTS: "int64", EACH: "int64", INTS32: "int32", FLOATS: "float32"}
OWN = "own"  # a number in the dtype of the op's result
REAL = "real"  # a number that may have a fraction

_KINDS = {"i64[]": INTS, "i32[]": INTS, "i32": "int32", "i64": "int64"}

# Inputs of phi's ops that only hold numbers. A node has them as attributes.
_NUMBER_INPUTS = {
    "out_size": INTS32,
    "size_tensor": EACH,
    "scale_tensor": FLOATS,
    "rtol": "float64",
    "atol": "float64",
    "arange.start": OWN,
    "arange.end": OWN,
    "arange.step": OWN,
    "full_with_tensor.value": OWN,
    "linspace.start": OWN,
    "linspace.stop": OWN,
    "linspace.number": "int32",
}
# The same for the ops on tensor arrays, which are not phi's.
_ARRAY_OPS = {
    "array_read": {"index": "int64"},
    "array_write": {"index": "int64"},
    "slice_array": {"starts": INTS, "ends": INTS},
}


@functools.cache
def tensor_attrs(op: str) -> dict[str, str]:
    """The attributes that an op takes as its last inputs, so that they can be computed.

    Each has one of the kinds above, or is a number of the dtype that is named.
    """
    if (facts := schema(op)) is None:
        return _ARRAY_OPS.get(op, {})
    names = [slot.name for slot in facts.inputs]
    inputs = {
        n: kind for n in names if (kind := _NUMBER_INPUTS.get(f"{op}.{n}", _NUMBER_INPUTS.get(n)))
    }
    return inputs | {a.name: _KINDS.get(a.type, REAL) for a in facts.attrs if a.is_tensor}


# The short names of dtypes.
ELEMENTS = {"bool": "bool", "uint8": "ui8", "bfloat16": "bf16"}
ELEMENTS |= {f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}
ELEMENTS |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}
ELEMENTS |= {f"complex{bits}": f"c{bits}" for bits in (64, 128)}
DTYPES = {short: name for name, short in ELEMENTS.items()}

# Paddle's passes look for batch norm under the name of its in-place form.
FILE_NAMES = {"batch_norm": "batch_norm_"}

# Attributes that a file must have, although the eager op lacks them.
ONLY_IN_FILES = {"unique": {"is_sorted": True}}
