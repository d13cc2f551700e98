import dataclasses
from collections import Counter

import numpy as np
import pytest
from graphs import LONG_KINDS, Sketch, long_graph, random_graph
from support import assert_same_results, events, fallbacks

import paddle_ref as paddle
from paddle_ref.core.place import CPU, Place
from paddle_ref.inference.graph import Computed, Node, Type
from paddle_ref.inference.passes import DEFAULT_PASSES, folding, optimize, run_passes
from paddle_ref.inference.passes.target import Target, report

MLU = Place("mlu")


def ops(graph):
    return [node.op for node in graph.nodes]


def optimized(sketch, *outputs, place=CPU):
    """The ops that remain and the report, once it is known that the results have not changed."""
    graph, target = sketch.graph(*outputs), Target(place)
    after = run_passes(graph, target)
    with paddle.kernel_hint(library="plain"):
        assert_same_results(sketch.run(after, place), sketch.expected(graph), 1e-5)
    return ops(after), report(target.notes)


def test_passes_keep_the_results_of_random_graphs():
    changes = Counter()
    for seed in range(300):
        sketch, graph = random_graph(seed)
        # Mostly the default list, and sometimes a part of it in any order.
        names = DEFAULT_PASSES if seed % 4 else sketch.random.choice(DEFAULT_PASSES, 20)
        target = Target(MLU if seed % 5 == 0 else CPU)
        after = run_passes(graph, target, names)
        with paddle.kernel_hint(library="plain"):
            assert_same_results(sketch.run(after, target.place), sketch.expected(graph), 1e-4)
        assert all(np.array_equal(w, sketch.weights[name]) for name, w in graph.weights.items())
        assert not any(target.lacks(op, "float32") for op in {*ops(after)} - {*ops(graph)})
        changes.update(note.pass_name for note in target.notes if not note.text.startswith("left"))
    assert all(changes[name] >= 5 for name in DEFAULT_PASSES), changes


def test_a_program_without_weights_gets_the_same_ops():
    for seed in range(60):
        _, graph = random_graph(seed)
        if any(node.op == "relu6" for node in graph.nodes):
            continue  # only its weights' values tell whether a hardswish is spelt out
        with events() as calls:
            foreseen = optimize(dataclasses.replace(graph, weights={}), CPU)
        assert (ops(foreseen), foreseen.weights, calls) == (ops(optimize(graph, CPU)), {}, [])


def test_without_weights_unknown_ops_stay_and_claimed_sizes_are_not_allocated():
    s = Sketch()
    weight = s.weight(2, 2, 1, 1)
    graph = s.graph(s.op("relu", s.batch_norm(s.op("conv2d", s.input(1, 2, 3, 3), weight))))
    types = {**graph.types, weight: Type("float32", (2, 2**20, 2**9, 2**9))}
    nodes = (*graph.nodes[:2], Node("relu", *dataclasses.astuple(graph.nodes[2])[1:3], {"odd": 1}))
    graph = dataclasses.replace(graph, nodes=nodes, types=types, weights={})
    assert ops(optimize(graph, CPU)) == ["fused_conv2d", "relu"]


def residual_block(s):
    x = s.input(1, 4, 5, 5)
    y = s.op("conv2d", x, s.weight(4, 4, 3, 3), paddings=[1, 1])
    y = s.batch_norm(s.op("add", y, s.op("reshape", s.weight(4), shape=[1, -1, 1, 1])))
    y = s.op("hardswish", s.op("add", x, s.op("assign", y)))
    return s.op("add", s.op("multiply", s.constant([0.7]), y), s.constant([0.2]))


def test_a_whole_block_becomes_one_op_on_the_cpu():
    s = Sketch()
    assert optimized(s, residual_block(s))[0] == ["fused_conv2d"]


@pytest.mark.parametrize("card", ["mlu", "xpu"])
def test_a_card_gets_no_kernel_that_it_lacks(card, monkeypatch):
    monkeypatch.setenv("XPU_PADDLE_FC_FLOAT", "1")
    s = Sketch()
    out = s.op("add", s.op("matmul", residual_block(s), s.weight(5, 3)), s.weight(3))
    with events() as calls:
        left, said = optimized(s, out, place=Place(card))
    assert left == ["conv2d", "add", "add", "hardswish", "multiply", "add", "matmul", "add"]
    assert not fallbacks(calls)
    assert f"left matmul + add alone: {card}:0 (emulated) has no fc kernel for float32" in said


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"padding_algorithm": "SAME"},
        {"strides": [2, 2]},
        {"paddings": [0, 1]},
        {"dilations": [2, 1]},
        {"output_padding": [1, 0]},
        {"output_size": [9, 12]},
        {"groups": 2},
        {"data_format": "NHWC"},
    ],
    ids=str,
)
def test_a_transposed_convolution_is_fused_only_if_it_makes_patches(options):
    s = Sketch()
    x, weight = s.input(1, 4, 4, 4), s.weight(4, 6, 2, 3)
    y = s.op("conv2d_transpose", x, weight, **{"strides": [2, 3], **options})
    left, _ = optimized(s, s.op("relu", s.op("add", y, s.constant(0.5))))
    assert left == (["conv2d_transpose", "add", "relu"] if options else ["fused_conv2d_transpose"])


@pytest.mark.parametrize("shortcut", [False, True])
@pytest.mark.parametrize(
    "change", [None, "max", "rows", "one gate", "groups", "padding", "residual", "other image"]
)
def test_only_a_true_squeeze_excitation_block_becomes_one_op(change, shortcut):
    s = Sketch()
    x, other = s.input(2, 6, 3, 3), s.input(2, 6, 3, 3)
    size, kind = [3 if change == "rows" else 1, 1], "max" if change == "max" else "avg"
    gate = s.op("pool2d", x, kernel_size=size, pooling_type=kind, adaptive=True)
    gate = s.op("conv2d", gate, s.weight(4, 6, 1, 1), paddings=[int(change == "padding")] * 2)
    gate = s.op("add", gate, s.input(2, 4, 1, 1) if change == "residual" else s.weight(4, 1, 1))
    groups = 2 if change == "groups" else 1
    weight = s.weight(1 if change == "one gate" else 6, 4 // groups, 1, 1)
    gate = s.op("sigmoid", s.op("conv2d", s.op("relu", gate), weight, groups=groups))
    out = s.op("multiply", gate, other if change == "other image" else x)
    left, _ = optimized(s, s.op("add", x, out) if shortcut else out)
    assert "pool2d" in left if change else left == ["squeeze_excitation_block"]


def test_a_black_listed_op_is_never_made(monkeypatch):
    monkeypatch.setenv("CUSTOM_DEVICE_BLACK_LIST", "elementwise_add")
    s = Sketch()
    out = s.batch_norm(s.op("conv2d", s.input(1, 2, 3, 3), s.weight(2, 2, 1, 1)))
    assert optimized(s, out, place=MLU)[0] == ["conv2d", "batch_norm"]


def test_a_shared_weight_is_folded_for_each_reader_and_then_dropped():
    s = Sketch()
    x, weight = s.input(1, 2, 3, 3), s.weight(2, 2, 1, 1)
    outputs = [s.batch_norm(s.op("conv2d", x, weight)) for _ in range(2)]
    assert optimized(s, *outputs)[0] == ["fused_conv2d"] * 2
    assert len(optimize(s.graph(*outputs), CPU).weights) == 4


def test_a_result_that_is_wanted_twice_is_not_fused_away():
    s = Sketch()
    sums = s.op("conv2d", s.input(1, 2, 3, 3), s.weight(2, 2, 1, 1))
    left, said = optimized(s, s.batch_norm(sums), sums)
    assert left == ["fused_conv2d", "batch_norm"]
    assert "left conv2d + batch_norm alone: the convolution's result is also used elsewhere" in said


def test_an_addition_that_enlarges_the_result_is_no_residual():
    s = Sketch()
    small = s.op("conv2d", s.input(1, 2, 1, 1), s.weight(2, 2, 1, 1))
    left, said = optimized(s, s.op("add", small, s.input(1, 2, 3, 3)))
    assert left == ["fused_conv2d", "add"]
    assert "not known to have the same shape" in said


def test_an_open_axis_of_another_input_may_enlarge_the_result():
    s = Sketch()
    one, many = s.input(1, 2, 3, 3), s.input(5, 2, 3, 3)
    graph = s.graph(s.op("add", s.op("conv2d", one, s.weight(2, 2, 1, 1)), many))
    images = dict.fromkeys(graph.types.keys() - graph.weights, Type("float32", (-1, 2, 3, 3)))
    after = optimize(dataclasses.replace(graph, types={**graph.types, **images}), CPU)
    assert ops(after) == ["fused_conv2d"]
    assert_same_results(s.run(after, CPU), s.expected(graph), 1e-5)


def test_random_numbers_are_no_constants():
    s = Sketch()
    noise = s.op("gaussian", shape=[3], mean=0.0, std=1.0, dtype="float32")
    assert ops(optimize(s.graph(s.op("add", s.input(3), noise)), CPU)) == ["gaussian", "add"]


def test_a_division_by_zero_stays_infinite():
    s = Sketch()
    sums = s.op("conv2d", s.input(1, 2, 3, 3), s.weight(2, 2, 1, 1))
    assert optimized(s, s.op("divide", sums, s.constant(0)))[0] == ["fused_conv2d", "divide"]


@pytest.mark.parametrize(
    ("product", "bias", "axis", "reason"),
    [
        ({"x_num_col_dims": 2}, [4], -1, None),
        ({"x_num_col_dims": 2}, [4], 2, None),
        ({"x_num_col_dims": 2}, [1, 4], -1, None),
        ({"transpose_y": False}, [4], -1, None),
        ({"x_num_col_dims": 2}, [4], 1, "the addition's axis is 1, and must be -1 or 2"),
        ({"x_num_col_dims": 2}, [4], 0, "the addition's axis is 0"),
        ({"x_num_col_dims": 2}, [4, 1], -1, "the bias has shape [4, 1], and must have [4] or"),
        ({"x_num_col_dims": 2, "y_num_col_dims": 2}, [4], -1, "y_num_col_dims 1"),
        ({"transpose_y": True}, [4], -1, "an operand is transposed"),
    ],
)
def test_the_rule_of_fc_fusion(product, bias, axis, reason):
    s = Sketch()
    op = "matmul" if "transpose_y" in product else "matmul_with_flatten"
    weight = s.weight(2, 2, 4) if "y_num_col_dims" in product else s.weight(4, 4)
    y = s.op("add", s.op(op, s.input(4, 4, 4), weight, **product), s.weight(*bias), axis=axis)
    left, said = optimized(s, s.op("relu", y))
    assert left == ([op, "add", "relu"] if reason else ["fc"])
    assert (reason or f"{op} + add + relu -> fc") in said


def test_a_computed_shape_becomes_an_attribute():
    s = Sketch()
    size = s.op("add", s.constant([2], "int64"), s.constant([1], "int64"))
    graph = s.graph(s.op("reshape", s.input(2, 3), shape=[Computed(size), -1]))
    after = optimize(graph, CPU)
    assert ([node.attrs for node in after.nodes], after.weights) == ([{"shape": [3, -1]}], {})


def test_folding_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(folding, "SPARE_VALUES", 150)
    s = Sketch()
    tables = [s.op("full", shape=[100], value=2.0, dtype="float32") for _ in range(2)]
    left, said = optimized(s, s.op("concat", s.input(3), *tables))
    assert left == ["full", "concat"]
    assert "left full alone: its result is too large to keep" in said


@pytest.mark.parametrize("kind", LONG_KINDS)
def test_long_graphs_meet_no_recursion_limit(kind):
    graph = long_graph(kind, 1500)
    assert len(optimize(graph, CPU).nodes) <= len(graph.nodes)
    target = Target(MLU, ops_filter=frozenset(["sin"]))
    assert {*ops(run_passes(graph, target, ["lite_subgraph_pass"]))} <= {"sin", "lite_engine"}
