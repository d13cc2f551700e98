"""Graphs that are written by hand or drawn at random, for the tests of passes."""

import numpy as np

import paddle_ref as paddle
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import on_place
from paddle_ref.inference.executor import Executor, run_node
from paddle_ref.inference.graph import Graph, Node, Type


class Sketch:
    """Each op runs as it is added, which gives its type and the result that passes must keep."""

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.nodes, self.inputs, self.weights, self.values = [], [], {}, {}

    def _named(self, array):
        name = f"v{len(self.values)}"
        self.values[name] = array
        return name

    def normal(self, *shape):
        return self.random.standard_normal(shape, "float32")

    def input(self, *shape, dtype="float32"):
        self.inputs.append(self._named(self.normal(*shape).astype(dtype)))
        return self.inputs[-1]

    def constant(self, array, dtype="float32"):
        name = self._named(np.asarray(array, dtype))
        self.weights[name] = self.values[name]
        return name

    def weight(self, *shape):
        return self.constant(self.normal(*shape) / np.sqrt(np.prod(shape[1:])))

    def positive(self, *shape):
        return self.constant(self.random.uniform(0.5, 1.5, shape))

    def op(self, op, *inputs, **attrs):
        node = Node(op, inputs, (f"v{len(self.values)}",), attrs)
        with on_place(CPU):
            reads = {value: paddle.to_tensor(self.values[value]) for value in node.reads()}
            self.nodes.append(node)
            return self._named(run_node(node, reads)[node.outputs[0]].numpy())

    def batch_norm(self, x, data_format="NCHW"):
        size = self.values[x].shape[1 if data_format == "NCHW" else -1]
        statistics = self.weight(size), self.positive(size), self.positive(size), self.weight(size)
        return self.op("batch_norm", x, *statistics, epsilon=1e-3, data_format=data_format)

    def graph(self, *outputs):
        types = {name: Type(a.dtype.name, a.shape) for name, a in self.values.items()}
        weights = {name: array.copy() for name, array in self.weights.items()}
        named = {f"out{i}": value for i, value in enumerate(outputs)}
        return Graph(tuple(self.inputs), named, tuple(self.nodes), types, tuple(weights), weights)

    def run(self, graph, place=CPU):
        inputs = {name: paddle.to_tensor(self.values[name], place=place) for name in self.inputs}
        return {name: out.numpy() for name, out in Executor(graph, place).run(inputs).items()}

    def expected(self, graph):
        return {name: self.values[value] for name, value in graph.outputs.items()}


def random_graph(seed):
    """Chains that invite fusion, with the branches, sharing and odd shapes that forbid it.

    All axes but the batch are 4 long, so a pass that takes the wrong one still gets a valid graph.
    """
    s = Sketch(seed)

    def pick(*choices):
        return choices[s.random.integers(len(choices))]

    layout, filters = pick("NCHW", "NCHW", "NHWC"), [s.weight(4, 4, 3, 3)]
    window = {"paddings": [1, 1], "data_format": layout}

    def convolution(x):
        if pick(True, False):
            filters.append(s.weight(4, pick(1, 2, 4), 3, 3))
        weight = pick(*filters)
        groups = 4 // s.values[weight].shape[1]
        op = pick("conv2d", "conv2d_transpose", "depthwise_conv2d" if groups == 4 else "conv2d")
        return s.op(op, x, weight, groups=groups, **window)

    def patches(x):
        """Enlarged, and pooled back to the common size."""
        taps, margin = pick(2, 2, 3), pick(0, 0, 0, 1)
        options = {"strides": [taps, pick(taps, taps, 4)], "paddings": [margin, margin]}
        x = s.op("conv2d_transpose", x, s.weight(4, 4, taps, taps), data_format=layout, **options)
        x = activation(s.op("add", x, s.weight(*((4, 1, 1) if layout == "NCHW" else (4,)))))
        pooling = {"kernel_size": [4, 4], "pooling_type": "avg", "adaptive": True}
        return s.op("pool2d", x, data_format=layout, **pooling)

    def with_constant(x):
        shape, axis = pick(
            *[((), -1), ((1,), -1), ((4,), -1), ((4,), 1), ((4,), 2), ((4,), 3), ((4, 1), 1)],
            *[((4, 1, 1), -1), ((1, 4, 1, 1), -1), ((1, 1, 1, 4), -1), ((4, 4), -1)],
        )
        constant = s.positive(*shape)
        if pick(True, False, False):
            constant = s.op("reshape", s.positive(int(np.prod(shape))), shape=list(shape))
        op = pick("add", "add", "multiply", "subtract", "divide")
        pair = (x, constant) if op == "divide" else pick((x, constant), (constant, x))
        return s.op(op, *pair, axis=axis)

    def activation(x):
        op, attrs = pick(
            *[(op, {}) for op in ("relu", "relu6", "hardswish", "sigmoid", "swish", "tanh", "sin")],
            ("leaky_relu", {"negative_slope": 0.3}),
            ("hardsigmoid", {"slope": 0.25, "offset": 0.4}),
            ("clip", {"min": pick(0.0, -1.0), "max": 6.0}),
        )
        return s.op(op, x, **attrs)

    def spelt_out(x):
        if pick(True, False):
            hard = "hardsigmoid", {"slope": pick(1 / 6, 0.2), "offset": 0.5}
            op, attrs = pick(("sigmoid", {}), hard)
            return s.op("multiply", pick(x, x, *images), s.op(op, x, **attrs))
        gate = s.op("relu6", s.op("add", x, s.constant(pick(3, 3, 2))))
        if pick(True, False):
            return s.op("divide", s.op("multiply", x, gate), s.constant([pick(6, 6, 5)]))
        return s.op("multiply", s.op("scale", gate, scale=1 / 6), pick(x, x, *images))

    def excitation(x):
        pooling = {"kernel_size": [1, 1], "pooling_type": "avg", "adaptive": True}
        pooling |= pick({}, {}, {}, {"pooling_type": "max"}, {"kernel_size": [4, 1]})
        gate = s.op("pool2d", x, data_format=layout, **pooling)
        if pick(True, False, False):
            gate = activation(convolution(gate))
        else:
            for shape in [(2, 4), (pick(4, 4, 4, 1), 2)]:
                gate = activation(s.op("conv2d", gate, s.weight(*shape, 1, 1), data_format=layout))
        return s.op("add", pick(x, x, *images), s.op(pick("multiply", "add"), x, gate))

    def linear(x):
        flattening = {"x_num_col_dims": 3}, {"transpose_y": pick(False, False, True)}
        op, attrs = pick(*zip(("matmul_with_flatten", "matmul"), flattening, strict=True))
        shape, axis = pick(((4,), -1), ((4,), 3), ((4,), 1), ((1, 4), -1), ((4, 1), -1), ((1,), -1))
        return s.op("add", s.op(op, x, s.weight(4, 4), **attrs), s.weight(*shape), axis=axis)

    def scale(x):
        factor, bias = pick((1.0, 0.0), (0.5, 0.0), (1.0, 0.3), (-0.7, 0.2))
        return s.op("scale", x, scale=factor, bias=bias, bias_after_scale=pick(True, False))

    steps = [
        *[convolution, with_constant, activation] * 3,
        *[patches, spelt_out, excitation, linear, scale, lambda x: s.op("assign", x)],
        lambda x: s.batch_norm(x, pick(layout, layout, "NCHW")),
        lambda x: s.op("add", *pick((x, pick(*images)), (pick(*images), x))),
        lambda x: s.op("add", convolution(x), pick(*images)),
        lambda x: activation(linear(x)),
    ]
    images = [s.input(2, 4, 4, 4), s.input(2, 4, 4, 4)]
    for _ in range(s.random.integers(3, 20)):
        x = images[-1] if s.random.random() < 0.85 else pick(*images)
        images.append(pick(*steps)(x))
    return s, s.graph(images[-1], *(pick(*images) for _ in range(s.random.integers(3))))


def long_graph(kind, size):
    """About ``size`` ops, in a shape that is hard for some way of writing a pass."""
    nodes, weights = [], {"w": np.ones((2, 2, 1, 1), "float32"), "c": np.ones(2, "float32")}

    def op(name, *inputs, **attrs):
        nodes.append(Node(name, inputs, (f"v{len(nodes)}",), attrs))
        return nodes[-1].outputs[0]

    x = first = op("conv2d", "x", "w")
    outputs = []
    while len(nodes) < size:
        if kind == "residual blocks":  # every convolution shares one weight
            x = op("relu", op("add", op("batch_norm", op("conv2d", x, "w"), *"cccc"), x))
            x = op("sin", x) if len(nodes) % 5 == 0 else x
        elif kind == "one affine chain":
            x = op("assign", op("scale", x, scale=-1.0, bias=0.5))
        elif kind == "long shortcuts":
            x = op("add", op("sin", x), first)
        elif kind == "side outputs":
            outputs.append(op("sin", x))
            x = op("add", x, op("relu", "x"))
        elif kind == "one wide join":
            outputs.append(op("relu", op("sin", first) if len(outputs) % 2 else first))
    if kind == "one wide join":
        x, outputs = op("concat", *outputs), []
    types = dict.fromkeys(["x", *(n.outputs[0] for n in nodes)], Type("float32", (-1, 2, 1, 1)))
    types |= {name: Type("float32", weight.shape) for name, weight in weights.items()}
    named = {value: value for value in [x, *outputs]}
    return Graph(("x",), named, tuple(nodes), types, tuple(weights), weights)


LONG_KINDS = [
    "residual blocks",
    "one affine chain",
    "long shortcuts",
    "side outputs",
    "one wide join",
]
