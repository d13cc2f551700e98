import itertools

import numpy as np
from graphs import Sketch, long_graph, random_graph
from support import assert_same_results, events, fallbacks

from paddle_ref.core.place import CPU, Place
from paddle_ref.inference.graph import Computed, Graph, Node
from paddle_ref.inference.passes import DEFAULT_PASSES, run_passes
from paddle_ref.inference.passes.partition import partition
from paddle_ref.inference.passes.target import Target

CARD = Place("mlu", 2)


def with_engines(graph, *ops_filter, before=()):
    target = Target(CARD, ops_filter=frozenset(ops_filter))
    return run_passes(graph, target, [*before, "lite_subgraph_pass"])


def outline(graph):
    return [outline(n.attrs["engine"].graph) if "engine" in n.attrs else n.op for n in graph.nodes]


def test_partitioning_keeps_the_results_of_random_graphs():
    engines = 0
    for seed in range(100):
        sketch, graph = random_graph(seed)
        on_host = sketch.random.choice([node.op for node in graph.nodes], 2)
        after = with_engines(graph, *on_host, before=DEFAULT_PASSES if seed % 3 == 0 else ())
        with events() as calls:
            assert_same_results(sketch.run(after), sketch.expected(graph), 1e-4)
        assert not fallbacks(calls)
        own = {*on_host} - {"reshape", "assign"}  # other ops run these two as well
        assert all(call.key.place == CPU for call in calls if call.op in own)
        engines += sum(node.op == "lite_engine" for node in after.nodes)
    assert engines > 200


def test_groups_are_connected_in_running_order_and_as_large_as_they_can_be():
    for seed in range(300):
        random, nodes = np.random.default_rng(seed), []
        for i in range(24):
            inputs = tuple(f"v{j}" for j in random.integers(-2, i, random.integers(1, 4)))
            nodes.append(Node("card" if random.random() < 0.75 else "host", inputs, (f"v{i}",)))
        groups = partition(Graph((), {}, tuple(nodes), {}), lambda node: node.op == "card")
        assert sorted(p for group in groups for p in group.positions) == list(range(24))
        number = {p: n for n, group in enumerate(groups) for p in group.positions}
        edges = [(int(v[1:]), i) for i, node in enumerate(nodes) for v in node.inputs]
        edges = [(a, b) for a, b in edges if a >= 0]
        arrows = np.zeros((len(groups),) * 2, int)
        for a, b in edges:
            assert number[a] <= number[b]
            arrows[number[a], number[b]] = number[a] != number[b]
        detours = arrows @ arrows @ np.linalg.inv(np.eye(len(groups)) - arrows)
        for a, b in zip(*arrows.nonzero(), strict=True):
            assert detours[a, b] > 0.5 or not (groups[a].is_chosen and groups[b].is_chosen)
        for group in groups:
            inside, reached = [e for e in edges if {*e} <= {*group.positions}], {group.positions[0]}
            for _, edge in itertools.product(group.positions, inside):
                reached |= {*edge} if reached & {*edge} else set()
            assert reached == {*group.positions}
            assert group.is_chosen or len(group.positions) == 1


def test_a_path_over_the_host_keeps_two_neighbours_apart():
    s = Sketch()
    first = s.op("relu", s.input(3))
    graph = s.graph(s.op("tanh", s.op("add", first, s.op("sigmoid", first))))
    assert outline(with_engines(graph)) == [["relu", "sigmoid", "add", "tanh"]]
    assert outline(with_engines(graph, "sigmoid")) == [["relu"], "sigmoid", ["add", "tanh"]]


def test_a_trunk_with_many_side_outputs_is_one_engine():
    after = with_engines(long_graph("side outputs", 3000), "sin")
    assert sum(node.op == "lite_engine" for node in after.nodes) == 1


def test_the_dtype_decides_too_and_weights_go_into_the_engine():
    s = Sketch()
    a, b, weight = s.input(3), s.input(3), s.weight(3)
    wide = s.op("cast", s.op("add", s.op("multiply", b, weight), a), dtype="float64")
    after = with_engines(s.graph(s.op("tanh", wide)))
    assert outline(after) == [["multiply", "add", "cast"], "tanh"]
    assert (after.nodes[0].inputs, after.nodes[0].outputs, after.weights) == ((a, b), (wide,), {})


def test_arithmetic_on_shapes_stays_on_the_host_without_parting_an_engine():
    s = Sketch()
    x = s.op("relu", s.input(2, 3))
    sizes = s.op("flip", s.op("shape", x), axis=[0])
    graph = s.graph(s.op("reshape", x, shape=Computed(sizes)))
    for ops_filter, engines in [((), 1), (("shape",), 2)]:
        after = with_engines(graph, *ops_filter)
        with events() as calls:
            assert_same_results(s.run(after), s.expected(graph), 0)
        assert [call.key.place for call in calls if call.op == "flip"] == [CPU]
        assert sum(node.op == "lite_engine" for node in after.nodes) == engines
