"""How each of Paddle 2's ops is expressed in Paddle 3."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from paddle_ref.backends.kernel_lists import phi_names
from paddle_ref.inference.formats.builder import Builder
from paddle_ref.inference.graph import Computed
from paddle_ref.storing.tensor_file import DTYPE_NAMES

# Each row is "input slots > output slots", and then, after a semicolon, any of:
#   old=new    an attribute that was renamed, or with a dash as the new name, that has no effect
#   Slot:name  an input that overrides an attribute; [] for a list, [each] for its entries
#   Slot:-     an input that has no effect
_INTERPOLATION = "X > Out; data_layout=data_format OutSize:out_size[] SizeTensor:size_tensor[each]"
_SLICE = "StartsTensorList:starts[each] StartsTensor:starts[] EndsTensorList:ends[each]"
_SHAPE = "ShapeTensorList:shape[each] ShapeTensor:shape[]"
_ROWS = {
    "conv2d depthwise_conv2d": "Input Filter > Output",
    "conv2d_transpose depthwise_conv2d_transpose": "Input Filter > Output",
    "batch_norm": "X Mean Variance Scale Bias > Y; data_layout=data_format MomentumTensor:-",
    "fc": "Input W Bias > Out",
    "layer_norm": "X Scale Bias > Y",
    "pool2d": "X > Out; ksize=kernel_size",
    "max_pool2d_with_index": "X > Out Mask; ksize=kernel_size",
    "matmul_v2": "X Y > Out; trans_x=transpose_x trans_y=transpose_y",
    "matmul": "X Y > Out; transpose_X=transpose_x transpose_Y=transpose_y",
    "lookup_table_v2": "Ids W > Out; trainer_id=- slot=- epmap=- table_names=- height_sections=-",
    "rnn": "Input PreState SequenceLength WeightList > Out State; DropoutState:-",
    "dropout": "X > Out; dropout_prob=p dropout_implementation=mode Seed:-",
    "softmax": "X > Out; data_format=-",
    "leaky_relu": "X > Out; alpha=negative_slope",
    "pow": "X > Out; factor=y FactorTensor:y",
    "scale": "X > Out; ScaleTensor:scale",
    "clip": "X > Out; Min:min Max:max",
    "cast": "X > Out; out_dtype=dtype in_dtype=-",
    "where": "Condition X Y > Out",
    "allclose": "Input Other > Out; Rtol:rtol Atol:atol",
    "reduce_sum": "X > Out; dim=axis keep_dim=keepdim out_dtype=dtype in_dtype=-",
    "reduce_all reduce_any reduce_max reduce_mean reduce_min reduce_prod": (
        "X > Out; dim=axis keep_dim=keepdim out_dtype=- in_dtype=-"
    ),
    "top_k_v2": "X > Out Indices; K:k",
    "argsort": "X > Out Indices",
    "reshape reshape2": "X > Out; Shape:shape[] ShapeTensor:shape[each]",
    "transpose transpose2": "X > Out; axis=perm data_format=-",
    "flatten_contiguous_range": "X > Out",
    "squeeze squeeze2": "X > Out; axes=axis",
    "unsqueeze unsqueeze2": "X > Out; axes=axis AxesTensorList:axis[each] AxesTensor:axis[]",
    "concat": "X > Out; AxisTensor:axis",
    "split": "X > Out; AxisTensor:axis SectionsTensorList:sections[each]",
    "slice": f"Input > Out; {_SLICE} EndsTensor:ends[]",
    "strided_slice": f"""
        Input > Out; {_SLICE} EndsTensor:ends[] StridesTensorList:strides[each]
        StridesTensor:strides[]
    """,
    "set_value": """
        Input ValueTensor > Out; StartsTensorList:starts[each] EndsTensorList:ends[each]
        StepsTensorList:steps[each] dtype=-
    """,
    "gather": "X Index > Out; Axis:axis overwrite=-",
    "index_select": "X Index > Out; dim=axis",
    "take_along_axis": "Input Index > Result; Axis=axis",
    "expand_v2": "X > Out; expand_shapes_tensor:shape[each] Shape:shape[]",
    "tile": "X > Out; repeat_times_tensor:repeat_times[each] RepeatTimes:repeat_times[]",
    "pad3d": "X > Out; value=pad_value Paddings:paddings[]",
    "one_hot_v2": "X > Out; depth=num_classes depth_tensor:num_classes dtype=-",
    "fill_constant": f"> Out; ValueTensor:value {_SHAPE}",
    "range": "> Out; Start:start End:end Step:step",
    "linspace": "> Out; Start:start Stop:stop Num:number",
    "fill_constant_batch_size_like": "Input > Out",
    "empty gaussian_random randint": f"> Out; {_SHAPE}",
    "uniform_random": f"> Out; {_SHAPE} diag_step=- diag_val=-",
    "expand_as_v2": "X Y > Out",
    "masked_select": "X Mask > Y",
    "masked_fill": "x mask value > out",
    "index_put": "x indices value > out",
    "gather_nd": "X Index > Out",
    "repeat_interleave": "X > Out; Repeats=repeats dim=axis",
    "label_smooth": "X PriorDist > Out",
    "accuracy": "Out Indices Label > Accuracy Correct Total",
    "softmax_with_cross_entropy": "Logits Label > Softmax Loss",
    "viterbi_decode": "Input Transition Length > Scores Path",
    "increment": "X > Out; step=value",
    "assert": "Cond Data > ; summarize=-",
    "select_input": "Mask X > Out",
    "write_to_array": "Array X > Out; I:index",
    "read_from_array": "X > Out; I:index",
    "tensor_array_to_tensor": "X > Out OutIndex",
    "bilinear_interp nearest_interp": _INTERPOLATION,
    "bicubic_interp_v2 bilinear_interp_v2 linear_interp_v2 nearest_interp_v2 trilinear_interp_v2": (
        f"{_INTERPOLATION} Scale:scale_tensor[]"
    ),
}
# The cards' kernel lists give the new name of most ops. For these, they give none, or one that we
# do not use.
_NAMES = {"matmul": "matmul", "bilinear_interp": "bilinear_interp"}
_NAMES |= {"nearest_interp": "nearest_interp", "isinf_v2": "isinf", "isfinite_v2": "isfinite"}
_NAMES |= {f"{mode}_interp_v2": f"{mode}_interp" for mode in ("linear", "trilinear", "bicubic")}
_NAMES |= {"write_to_array": "array_write", "read_from_array": "array_read"}
_NAMES |= {"lod_array_length": "array_length", "tensor_array_to_tensor": "array_to_tensor"}
# Attributes that Paddle 3 dropped, with the value that it always computes with.
_FIXED = {"hardswish": {"threshold": 6, "scale": 6, "offset": 3}, "relu6": {"threshold": 6}}
_FIXED |= {"swish": {"beta": 1}, "uniform": {"diag_num": 0}}
_FIXED |= {"one_hot": {"allow_out_of_range": False}}
_COMPARISONS = ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
_FIXED |= {op: {"axis": -1} for op in _COMPARISONS}


class Rule(NamedTuple):
    op: str
    inputs: list[str]
    outputs: list[str]
    renamed: Mapping[str, str] = {}
    tensor_attributes: Mapping[str, str] = {}
    unused: tuple[str, ...] = ()


def dtype_named(code: int) -> str:
    others = {-1: "undefined", 23: "complex64", 24: "complex128"}
    return DTYPE_NAMES.get(code) or others.get(code, f"dtype {code}")


def rule_for(type: str, inputs: list[str], outputs: list[str]) -> Rule:
    """The rule for an op. Without a row in the table, its slots are sorted, main slot first."""
    return _rules().get(type) or Rule(
        _phi_names().get(type, type),
        sorted(inputs, key=lambda slot: (slot not in ("X", "Input", "x"), slot)),
        sorted(outputs, key=lambda slot: (slot not in ("Out", "Output", "Y", "out"), slot)),
    )


@functools.cache
def _phi_names() -> dict[str, str]:
    return phi_names() | _NAMES


@functools.cache
def _rules() -> dict[str, Rule]:
    rules = {}
    for types, row in _ROWS.items():
        slots, _, rest = row.partition(";")
        inputs, outputs = map(str.split, slots.split(">"))
        renamed = dict(word.split("=") for word in rest.split() if "=" in word)
        tensors = dict(word.split(":") for word in rest.split() if ":" in word)
        unused = tuple(slot for slot, name in tensors.items() if name == "-")
        for type in types.split():
            op = _phi_names().get(type, type)
            rules[type] = Rule(op, inputs, outputs, renamed, tensors, unused)
    return rules


def modernised(
    graph: Builder,
    type: str,
    op: str,
    inputs: list[str | None],
    outputs: list[str],
    attrs: dict[str, Any],
    source: str,
) -> None:
    """Add the op, after the changes that a row of the table cannot express."""
    if isinstance(attrs.get("dtype"), int):
        attrs["dtype"] = dtype_named(attrs["dtype"])
    for name, value in _FIXED.get(op, {}).items():
        if attrs.get(name) == value:
            del attrs[name]
    if attrs.get("data_format") == "AnyLayout":
        attrs["data_format"] = "NCHW"
    if attrs.pop("reduce_all", False):
        attrs["axis"] = []
    match type:
        case "fill_constant" | "fill_constant_batch_size_like":
            text = attrs.pop("str_value", "")  # `value` is only a float32
            if text and isinstance(attrs.get("value", 0), int | float):
                attrs["value"] = int(text) if text.lstrip("-").isdigit() else float(text)
        case "assign_value" | "set_value":
            lists = [attrs.pop(name) for name in list(attrs) if name.endswith("values")]
            attrs["values"] = max(lists, key=len, default=[])
            if type == "set_value" and inputs[1]:
                op = "set_value_with_tensor"
                attrs = {k: v for k, v in attrs.items() if k not in ("values", "shape")}
            if type == "set_value":
                attrs["ends"] = _ends(attrs["ends"], attrs["steps"])
            inputs = list(filter(None, inputs))
        case "slice" if op == "slice_array":
            attrs = {"starts": attrs["starts"], "ends": attrs["ends"]}
        case "slice" if op == "array_read":
            attrs = {"index": attrs["starts"][0]}
        case "assert":
            inputs = list(filter(None, inputs))
        case "slice" if attrs.get("decrease_axis") and graph.types[outputs[0]].shape == (1,):
            # Before 2.5, indexing every axis left one of size 1.
            if len(attrs["decrease_axis"]) == len(graph.types[inputs[0] or ""].shape or ()):
                attrs["decrease_axis"] = attrs["decrease_axis"][1:]
        case "strided_slice":
            attrs["ends"] = _ends(attrs["ends"], attrs["strides"])
        case "allclose":
            attrs |= {
                name: float(attrs[name])
                for name in ("rtol", "atol")
                if isinstance(attrs[name], str)
            }
        case "range":
            attrs["dtype"] = graph.types[outputs[0]].dtype
        case "tril_triu":
            op = "tril" if attrs.pop("lower") else "triu"
        case "split":
            op = "split_with_num" if attrs.get("num") else op
            attrs.pop("sections" if attrs.get("num") else "num", None)
        case "rnn" if attrs["mode"] != "LSTM":
            inputs.insert(2, None)
        case "bilinear_interp" | "nearest_interp":
            attrs["scale"] = [attrs.get("scale", 0)] * 2
        case "matmul" if (alpha := attrs.pop("alpha", 1)) != 1:
            product = graph.new_value(outputs[0], graph.types[outputs[0]])
            graph.add(op, inputs, [product], attrs, source)
            op, inputs = "scale", [product]
            attrs = {"scale": alpha, "bias": 0.0, "bias_after_scale": True}
    graph.add(op, inputs, outputs, attrs, source)


def _ends(ends: Any, steps: Any) -> Any:
    """With a negative step, an end of -1 means "before the first element" in Paddle 2."""
    if isinstance(ends, Computed) or isinstance(steps, Computed):
        return ends
    pairs = zip(ends, steps, strict=True)
    return [-(2**63) if end == -1 and isinstance(s, int) and s < 0 else end for end, s in pairs]
