"""Files that we write, as real Paddle and our own predictor run them."""

import exports
import numpy as np
import pytest
from graphs import Sketch

import paddle_ref
from paddle_ref.core.errors import Unimplemented
from paddle_ref.inference.formats.writer import program_text
from paddle_ref.inference.graph import Block, Computed, Graph, Node, Type

X = np.arange(6, dtype="float32").reshape(2, 3)
ROWS, FLAG = Type("float32", (-1, 3)), Type("bool", ())


def everywhere(oracle, path, configure=lambda config: None):
    """Functions from x to the outputs: both predictors with their passes, and Paddle's jit.load."""

    def loaded(x):
        out = oracle.jit.load(str(path.with_suffix("")))(oracle.to_tensor(x))
        return [each.numpy() for each in (out if isinstance(out, list) else [out])]

    return [
        exports.predicting(paddle_ref, path),
        exports.predicting(oracle, path, configure),
        loaded,
    ]


@pytest.mark.parametrize("inside", [None, "if", "while"])
def test_an_assert_stops_every_runtime_although_nothing_reads_it(oracle, tmp_path, inside):
    check = Node("assert", ("finite", "size"), (), {"message": "model.py:7: x must be finite"})
    branch = Node("if", ("yes",), (), blocks=(Block((), (check,), ()), Block((), (), ())))
    loop = Node("while", ("yes",), (), blocks=(Block((), (check,), ("no",)),))
    nodes = [
        Node("isfinite", ("x",), ("finite",)),
        Node("shape64", ("x",), ("size",)),
        Node("full", (), ("yes",), {"shape": [], "value": 1, "dtype": "bool"}),
        Node("logical_not", ("yes",), ("no",)),
        {None: check, "if": branch, "while": loop}[inside],
        Node("relu", ("x",), ("y",)),
    ]
    types = {"x": ROWS, "y": ROWS, "yes": FLAG, "no": FLAG}
    types |= {"finite": Type("bool", (-1, 3)), "size": Type("int64", (2,))}
    path = exports.written(Graph(("x",), {"y": "y"}, tuple(nodes), types), tmp_path)
    runs = everywhere(oracle, path)
    for run in runs:
        np.testing.assert_array_equal(run(X)[0], X)
        is_worded = run is runs[0] or not inside  # Paddle loses the message of a block's op
        with pytest.raises(ValueError, match="x must be finite" if is_worded else "AssertOp"):
            run(np.where(X == 4, np.inf, X))
    with pytest.raises(ValueError, match=r"^The model refuses this input: .* \(found \[2 3\]\)\.$"):
        runs[0](X * np.nan)


def test_a_loop_may_swap_its_inputs_and_hand_on_outer_values(oracle, tmp_path):
    body = (
        Node("scale", ("n",), ("next",), {"bias": -1}),
        Node("cast", ("next",), ("again",), {"dtype": "bool"}),
    )
    block = Block(("n", "a", "b", "c"), body, ("again", "next", "b", "a", "w"))
    nodes = [
        Node("numel", ("x",), ("count",)),
        Node("cast", ("count",), ("any",), {"dtype": "bool"}),
        Node("while", ("any", "count", "x", "w", "x"), (None, "p", "q", "r"), blocks=(block,)),
        Node("tanh", ("r",), ("s",)),
    ]
    types = dict.fromkeys("xabcpqrs", ROWS) | {"w": Type("float32", X.shape)}
    types |= dict.fromkeys(["n", "next", "count"], Type("int64", ())) | {"any": FLAG, "again": FLAG}
    graph = Graph(("x",), {n: n for n in "pqs"}, tuple(nodes), types, ("w",), {"w": X})
    for run in everywhere(oracle, exports.written(graph, tmp_path)):
        for x, wanted in [(-X[:1], [X, -X[:1]]), (-X, [-X, X])] * 2:
            for got, want in zip(run(x), [*wanted, np.tanh(X)], strict=True):
                np.testing.assert_allclose(got, want, rtol=1e-6)


def test_computed_attributes_get_the_dtypes_that_paddle_wants(oracle, tmp_path):
    s = Sketch()
    x = s.input(2, 3)
    shape = s.op("shape64", x)
    one_element = s.op("slice", shape, axes=[0], starts=[1], ends=[2])
    scalar = s.op("reshape", one_element, shape=[])
    real = Computed(s.op("scale", s.op("cast", scalar, dtype="float64"), scale=0.5))
    n, image = Computed(scalar), s.op("reshape", x, shape=[1, 1, 2, Computed(one_element)])
    outputs = [
        s.op("scale", x, scale=real),
        s.op("clip", x, min=-0.1, max=real),
        s.op("full", shape=Computed(shape), value=real, dtype="float32"),
        s.op("full", shape=[n, 2], value=n, dtype="int32"),
        s.op("full", shape=[], value=real, dtype="float32"),
        s.op("full_like", x, value=real),
        s.op("arange", start=0, end=n, step=real, dtype="float32"),
        s.op("linspace", start=0, stop=real, number=n, dtype="float32"),
        s.op("eye", num_rows=n, num_columns=2, dtype="float32"),
        s.op("topk", x, k=n),
        s.op("tile", x, repeat_times=[n, Computed(one_element)]),
        s.op("slice", x, axes=[1], starts=[1], ends=[n]),
        s.op("nearest_interp", image, size_tensor=[n, 6], interp_method="nearest"),
        s.op("nearest_interp", image, size_tensor=Computed(shape), interp_method="nearest"),
        s.op("bilinear_interp", image, out_size=Computed(shape), interp_method="bilinear"),
        s.op("bilinear_interp", image, scale_tensor=[real, 2.0], interp_method="bilinear"),
    ]
    graph = s.graph(*outputs)
    path = exports.written(graph, tmp_path)  # with oneDNN, Paddle 3.3.1 runs no interpolation
    for run in everywhere(oracle, path, lambda config: config.disable_mkldnn()):
        for got, want in zip(run(s.values[x]), s.expected(graph).values(), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-6, strict=True)


def test_an_attribute_that_paddle_cannot_compute_is_refused():
    s = Sketch()
    x = s.input(2, 3)
    y = s.op("scale", x, bias=Computed(s.op("numel", x)))
    with pytest.raises(Unimplemented, match="the bias of scale must be a constant"):
        program_text(s.graph(y))
