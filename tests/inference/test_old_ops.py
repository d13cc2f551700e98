"""Ops and layouts of files that no Paddle still writes, built by hand and judged by real Paddle."""

import numpy as np
import pytest
from exports import our_outputs
from support import assert_same_results

from paddle_ref.core.errors import Unimplemented
from paddle_ref.inference.formats import find_model, read_program
from paddle_ref.inference.formats.files import BadFile
from paddle_ref.inference.formats.legacy import FIELDS
from paddle_ref.inference.formats.messages import new_message
from paddle_ref.storing import tensor_file

random = np.random.default_rng(0)
X = {"x": random.normal(size=(2, 3, 4, 5)).astype(np.float32)}
SHAPES = {"matrix": (20, 6), "square": (5, 5), "channels": (3,), "filter": (2, 3, 1, 1)}
WEIGHTS = {name: random.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}
RESIZE = {"interp_method": "bilinear", "out_h": -1, "out_w": -1, "data_layout": "NCHW"}
CONV = {"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1], "groups": 1}


def write(folder, ops, weights=WEIGHTS):
    """Each op is its type, its inputs, and its attributes. All write to the variable ``y``."""
    program = new_message("Program")
    block = program.blocks.add(idx=0, parent_idx=-1)
    for name, kind in (("feed", 9), ("fetch", 10)):
        block.vars.add(name=name, persistable=True).type.kind = kind
    for name, array in {**weights, **X, "y": X["x"]}.items():
        variable = block.vars.add(name=name, persistable=name in weights)
        variable.type.kind, variable.type.dense.tensor.dtype = 7, 5
        variable.type.dense.tensor.shape.extend(array.shape if name != "y" else [-1] * 4)
    feed, fetch = ("feed", {"X": "feed"}, {"col": 0}), ("fetch", {"X": "y"}, {"col": 0})
    for type, inputs, attrs in [feed, *ops, fetch]:
        op, result = block.ops.add(type=type), {"feed": "x", "fetch": "fetch"}.get(type, "y")
        op.outputs.add(name="Output" if type == "conv2d" else "Out", variables=[result])
        for slot, names in inputs.items():
            op.inputs.add(name=slot, variables=names.split())
        for name, value in attrs.items():
            field = {list: "ints", str: "string"}.get(value.__class__, value.__class__.__name__)
            op.attrs.add(name=name, kind=FIELDS.index(field), **{field: value})
    (folder / "__model__").write_bytes(program.SerializeToString())
    combined = b"".join(tensor_file.encode(weights[name]) for name in sorted(weights))
    (folder / "__params__").write_bytes(combined)
    return folder


OLD = {
    "mul": [("mul", {"X": "x", "Y": "matrix"}, {"x_num_col_dims": 2, "y_num_col_dims": 1})],
    "matmul": [
        (
            "matmul",
            {"X": "x", "Y": "square"},
            {"transpose_X": False, "transpose_Y": True, "alpha": 0.5},
        )
    ],
    "axis": [("elementwise_sub", {"X": "x", "Y": "channels"}, {"axis": 1})],
    "sum": [("sum", {"X": "x x x"}, {})],
    "mean": [("mean", {"X": "x"}, {})],
    "reduce_all": [("reduce_max", {"X": "x"}, {"dim": [0], "keep_dim": True, "reduce_all": True})],
    "one name written twice": [
        ("relu", {"X": "x"}, {}),
        ("scale", {"X": "y"}, {"scale": 2.0, "bias": 1.0, "bias_after_scale": False}),
    ],
    "bilinear": [
        (
            "bilinear_interp",
            {"X": "x"},
            RESIZE | {"scale": 1.7, "align_corners": False, "align_mode": 0},
        )
    ],
    "global pooling": [
        (
            "pool2d",
            {"X": "x"},
            {"pooling_type": "max", "global_pooling": True, "ksize": [7, 7], "paddings": [1, 1]},
        )
    ],
}


@pytest.mark.parametrize("name", OLD)
def test_equals_real_paddle(name, tmp_path, paddle_outputs):
    model = write(tmp_path, OLD[name])
    assert_same_results(our_outputs(model, X), paddle_outputs(model, X), 1e-5)


def test_legacy_names_become_phi_names(tmp_path):
    model = write(
        tmp_path, [*OLD["mul"], *OLD["sum"], ("grid_sampler", {"Grid": "y", "X": "x"}, {})]
    )
    nodes = read_program(find_model(model)[0]).nodes
    assert [node.op for node in nodes] == ["matmul_with_flatten", "add_n", "grid_sample"]
    assert nodes[-1].inputs[0] == "x"


def test_one_file_for_each_parameter(tmp_path):
    model = write(tmp_path, OLD["mul"])
    expected = our_outputs(model, X)
    (model / "__params__").unlink()
    for name, array in WEIGHTS.items():
        (model / name).write_bytes(tensor_file.encode(array))
    assert_same_results(our_outputs(model, X), expected, 0)


def test_a_parameters_name_cannot_leave_the_folder(tmp_path):
    (model := tmp_path / "model").mkdir()
    (tmp_path / "secret").write_bytes(tensor_file.encode(WEIGHTS["channels"]))
    write(model, OLD["sum"], {"../secret": WEIGHTS["channels"]})
    (model / "__params__").unlink()
    with pytest.raises(BadFile, match="cannot hold a parameter that is named"):
        our_outputs(model, X)


def test_attributes_that_would_change_the_result_are_refused_together(tmp_path):
    convolved = {"Input": "x", "Filter": "filter"}
    ops = [
        ("hard_swish", {"X": "x"}, {"threshold": 5.0}),
        ("conv2d", convolved, CONV | {"fuse_activation": "relu", "use_mkldnn": True}),
        ("conv2d", convolved | {"Bias": "channels"}, CONV),
        ("cumsum", {"X": "x"}, {"reverse": True}),
        ("dropout", {"X": "x"}, {"is_test": False, "dropout_prob": 0.5}),
        ("cast", {"X": "x"}, {"out_dtype": 23}),
        ("evil\x1b[2J", {"X": "x"}, {}),
    ]
    with pytest.raises(Unimplemented) as error:
        our_outputs(write(tmp_path, ops), X)
    assert [line.split(" (x1")[0].strip() for line in str(error.value).splitlines()[1:-1]] == [
        "cast in 'complex64'",
        "conv2d with 'Bias' = 'a tensor'",
        "conv2d with 'fuse_activation' = 'relu'",
        "cumsum with 'reverse' = True",
        "dropout with 'is_test' = False",
        "evil\\x1b[2J",
        "hardswish with 'threshold' = 5.0",
    ]
