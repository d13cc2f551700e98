"""The protobuf messages of Paddle 2's files, described here so that no generated code is needed.

Only the fields that we read are listed; the library skips the others.
"""

import functools
from typing import Any

# For each message, its fields as "number name type". A star marks a repeated field.
_MESSAGES = {
    "Program": "1 blocks *Block",
    "Block": "1 idx int32, 2 parent_idx int32, 3 vars *Variable, 4 ops *Op",
    "Variable": "1 name string, 2 type VariableType, 3 persistable bool",
    "VariableType": "1 kind int32, 3 dense Dense, 4 array Dense",
    "Dense": "1 tensor Tensor",
    "Tensor": "1 dtype int32, 2 shape *int64",
    "Op": "1 inputs *Slot, 2 outputs *Slot, 3 type string, 4 attrs *Attribute",
    "Slot": "1 name string, 2 variables *string",
    "Attribute": """
        1 name string, 2 kind int32, 3 int int32, 4 float float, 5 string string, 6 ints *int32,
        7 floats *float, 8 strings *string, 10 bool bool, 11 bools *bool, 12 block int32,
        13 long int64, 14 blocks *int32, 15 longs *int64, 16 doubles *double, 17 variable string,
        18 variables *string, 19 double double, 20 scalar Scalar, 21 scalars *Scalar
    """,
    "Scalar": "1 kind int32, 2 bool bool, 3 long int64, 4 double double",
    "ShapeRanges": "1 shape_range_info *ShapeRange",
    "ShapeRange": """
        1 name string, 2 min_shape *int32, 3 max_shape *int32, 4 opt_shape *int32,
        5 min_value *int32, 6 max_value *int32, 7 opt_value *int32
    """,
}


def new_message(name: str) -> Any:
    from google.protobuf.message_factory import GetMessageClass

    return GetMessageClass(_pool().FindMessageTypeByName(name))()


@functools.cache
def _pool() -> Any:
    """Our own descriptor pool, so that our messages do not conflict with real Paddle's."""
    from google.protobuf import descriptor_pb2, descriptor_pool

    file = descriptor_pb2.FileDescriptorProto(name="paddle_ref.proto")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, name, type in map(str.split, fields.split(",")):
            field = message.field.add(name=name, number=int(number))
            field.label = field.LABEL_REPEATED if type.startswith("*") else field.LABEL_OPTIONAL
            if (type := type.removeprefix("*")) in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{type}"
            else:
                field.type = getattr(field, f"TYPE_{type.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool
