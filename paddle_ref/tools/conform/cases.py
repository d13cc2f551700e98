"""The table of cases. Each kernel, and each gradient kernel, is reached by at least one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats, positive
from paddle_ref.tools.conform.detection_cases import DETECTION
from paddle_ref.tools.conform.edge_cases import EDGES, EDGES_BEYOND_PADDLE
from paddle_ref.tools.conform.exported_cases import EXPORTED
from paddle_ref.tools.conform.fused_cases import FUSED
from paddle_ref.tools.conform.image_cases import IMAGES
from paddle_ref.tools.conform.layer_cases import LAYERS, LAYERS_BEYOND_PADDLE, RANDOM_LAYERS
from paddle_ref.tools.conform.math_cases import (
    MATHEMATICS,
    MATHEMATICS_BEYOND_PADDLE,
    RANDOM_MATHEMATICS,
)
from paddle_ref.tools.conform.option_cases import OPTIONS, OPTIONS_BEYOND_PADDLE, RANDOM_OPTIONS
from paddle_ref.tools.conform.state_cases import STATEFUL, STATEFUL_BEYOND_PADDLE, recurrent_layer

MATRIX, ROW, CUBE = floats(3, 4), floats(4), floats(2, 3, 4)
WHOLE = np.array([[7, -3, 2, 0], [5, 5, -8, 1]])
TABLE_AND_IDS = [np.eye(3, 2) + 0.5, np.array([2, 0, 2])]
DIVISORS = np.array([2, -2, 3, 5])
MASK = np.array([[True, False, True, True], [False, False, True, False], [True, True, False, True]])


def assigned(index: Any) -> Callable[..., Any]:
    def call(paddle: Any, x: Any, value: Any) -> Any:
        x = x * 1
        x[index] = value
        return x

    return call


def trained(
    optimizer: str, grad_clip: float = 0, by: str = "GlobalNorm", **options: Any
) -> Callable[..., Any]:
    def call(paddle: Any, start: Any) -> Any:
        weight = paddle.create_parameter(start.shape, start.dtype)
        weight.set_value(start)
        clip = {"grad_clip": getattr(paddle.nn, f"ClipGradBy{by}")(grad_clip)} if grad_clip else {}
        make = getattr(paddle.optimizer, optimizer)
        descent = make(0.125, parameters=[weight], **options, **clip)
        for _ in range(3):
            (weight * weight * weight).sum().backward()
            descent.step()
            descent.clear_grad()
        return weight.detach()

    return call


def by_frequency(paddle: Any, table: Any, ids: Any) -> Any:
    """This gradient is not the true derivative, so the table is a constant, and no finite
    differences are taken.
    """
    table.stop_gradient = False
    return paddle.nn.functional.embedding(ids, table, scale_grad_by_freq=True)


def looked_up(optimizer: str) -> Callable[..., Any]:
    """Two steps on a sparse embedding, for which Paddle has update kernels of their own."""

    def call(paddle: Any, start: Any, ids: Any) -> Any:
        table = paddle.create_parameter(start.shape, start.dtype)
        table.set_value(start)
        descent = getattr(paddle.optimizer, optimizer)(0.125, parameters=[table])
        for _ in range(2):
            paddle.nn.functional.embedding(ids, table, sparse=True).square().sum().backward()
            descent.step()
            descent.clear_grad()
        return table.detach()

    return call


def unscaled(paddle: Any, x: Any) -> Any:
    x.stop_gradient, scaler = False, paddle.amp.GradScaler()
    scaler.scale((x * x).sum()).backward()
    scaler.unscale_(paddle.optimizer.SGD(parameters=[x]))
    return x.grad


def viterbi(with_ends: bool) -> Case:
    random = np.random.default_rng(2)
    inputs = [random.normal(size=(3, 6, 5)), random.normal(size=(5, 5)), np.array([6, 1, 4])]
    return api("text.viterbi_decode", inputs, with_ends)


def recurrent(kind: str, **options: Any) -> Case:
    """The weights are fixed here; the tests of the layers check their gradients."""

    def call(paddle: Any, x: Any, lengths: Any) -> Any:
        return recurrent_layer(paddle, kind, x, 3, **options)(x, sequence_length=lengths)

    return Case(f"{kind}({options})", call, [floats(3, 5, 4), np.array([2, 5, 3])])


GATES = ("relu6", "leaky_relu", "gelu", "hardswish", "hardsigmoid", "swish", "silu")
UNUSUAL = np.array([1.0, np.nan, np.inf, -np.inf])

CREATION = [
    api("full", [], [2, 3], 1.5),
    api("zeros", [], [2], "int32"),
    api("empty", [], [0, 2]),
    api("ones_like", [WHOLE]),
    api("full_like", [UNUSUAL], 3),
    Case("fill_", lambda p, x: (x * 2).fill_(3.0) + x, [MATRIX]),
    api("arange", [], 1, 10, 3),
    api("arange", [], 0.0, 1.0, 0.25),
    api("linspace", [], -1, 2, 7),
    api("eye", [], 2, 3, "int64"),
    api("assign", [MATRIX]),
    api("cast", [MATRIX], "float64"),
    api("cast", [MATRIX], "int32"),
    api("cast", [WHOLE], "bool"),
]

ARITHMETIC = [
    *(api(op, [MATRIX]) for op in ("tanh", "exp", "square", "abs", "sin", "cos", "erf")),
    *(api(op, [positive(3, 4)]) for op in ("log", "sqrt", "rsqrt", "reciprocal")),
    *(api(op, [floats(3, 4, low=-9, high=9)]) for op in ("floor", "ceil", "sign")),
    *(api(f"nn.functional.{op}", [floats(5, 8, low=-8, high=8)]) for op in GATES),
    api("nn.functional.gelu", [MATRIX], True),
    api("add", [MATRIX, ROW], alpha=2),
    *(api(f"nn.functional.{op}", [MATRIX]) for op in ("relu", "sigmoid")),
    *(api(f"nn.functional.{op}", [CUBE], 1) for op in ("softmax", "log_softmax")),
    *(api(op, [CUBE, floats(3, 1)]) for op in ("add", "subtract", "multiply")),
    *(api(op, [MATRIX, ROW]) for op in ("maximum", "minimum")),
    *(api(op, [WHOLE, DIVISORS]) for op in ("add", "multiply", "floor_divide", "remainder")),
    api("divide", [MATRIX, positive(4)]),
    api("divide", [WHOLE, DIVISORS], rounding_mode="trunc"),
    api("divide", [WHOLE * 1.5, DIVISORS * 1.0], rounding_mode="trunc"),
    api("remainder", [floats(3, 4, high=9), positive(3, 4)]),
    api("pow", [positive(3, 4), ROW]),
    api("pow", [MATRIX], 3),
    Case("increment", lambda paddle, x: paddle.increment(x.clone(), 2.0), [np.array([0.5])]),
    api("scale", [MATRIX], 2.0, 0.5),
    api("scale", [MATRIX], 2.0, 0.5, False),
    api("clip", [MATRIX], -1.0, 0.5),
    api("where", [MASK, MATRIX, ROW]),
    Case("numbers", lambda p, x: (x + 1, 2 - x, x * 3, x / 4, 5 / x, -x, 2**x), [positive(3)]),
    Case("numbers and integers", lambda p, x: (x + 1, x * 1.5, x / 2, x // 2, x % 3), [WHOLE]),
]

COMPARISON = [
    *(
        api(op, [WHOLE, DIVISORS])
        for op in ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
    ),
    *(api(op, [MASK, MASK[0]]) for op in ("logical_and", "logical_or")),
    api("logical_not", [MASK]),
    Case("& | ^ ~", lambda p, x, y: (x & y, x | y, x ^ y, ~x), [abs(WHOLE), abs(DIVISORS)]),
    *(api(op, [UNUSUAL]) for op in ("isnan", "isinf", "isfinite")),
    api("where", [MASK]),
    Case("equal_all", lambda p, x: (p.equal_all(x, x), p.equal_all(x, x + 1)), [WHOLE]),
    Case("allclose", lambda p, x: (p.allclose(x, x + 1e-9), p.allclose(x, x + 1)), [MATRIX]),
]

REDUCTION = [
    *(api(op, [CUBE]) for op in ("sum", "mean", "max", "min", "argmax", "argmin")),
    *(api(op, [CUBE], [0, -1], keepdim=True) for op in ("sum", "mean", "max", "min")),
    *(api(op, [CUBE], 1) for op in ("sum", "mean", "max", "min", "argmax", "argmin")),
    *(api(op, [MASK], 0) for op in ("all", "any", "sum")),
    *(api(op, [CUBE]) for op in ("var", "std", "logsumexp", "cumsum")),
    *(api(op, [CUBE], 1) for op in ("var", "std", "logsumexp", "cumsum")),
    api("var", [CUBE], [0, 2], False, True),
]

SORTING = [
    *(api(op, [CUBE], 1, descending) for op in ("sort", "argsort") for descending in (False, True)),
    api("argsort", [WHOLE], descending=True, stable=True),
    api("topk", [CUBE], 2),
    api("topk", [CUBE], 1, 0, False),
]

SHAPES = [
    api("reshape", [CUBE], [0, -1, 2]),
    api("flatten", [CUBE], 1),
    api("squeeze", [floats(1, 3, 1)], [0, 1]),
    api("unsqueeze", [MATRIX], [0, -1]),
    api("transpose", [CUBE], [2, 0, 1]),
    api("split", [CUBE], [1, -1], 2),
    api("split", [CUBE], 2, -1),
    Case("view", lambda p, x: x.view([4, 6]), [CUBE]),
    api("expand_as", [floats(3, 1), np.zeros((2, 3, 4))]),
    api("repeat_interleave", [MATRIX], 2, 1),
    api("repeat_interleave", [MATRIX, np.array([2, 1, 3])], 0),
    api("slice", [CUBE], [0, 2], [1, -3], [9, -1]),
    api("tile", [MATRIX], [2, 1, 3]),
    api("expand", [floats(3, 1)], [2, -1, 4]),
    api("flip", [CUBE], [0, -1]),
    *(api(op, [CUBE], 1) for op in ("tril", "triu", "unbind")),
    *(api(op, [CUBE]) for op in ("shape", "numel")),
    Case("concat", lambda p, x, y: p.concat([x, y, x], -2), [MATRIX, floats(2, 4)]),
    Case("stack", lambda p, x, y: p.stack([x, y], 1), [MATRIX, MATRIX]),
]

INDEXING = [
    *(api(op, [CUBE, np.array([2, 0, 2])], 1) for op in ("gather", "index_select")),
    api("nn.functional.one_hot", [WHOLE % 3], 4),
    api("nn.functional.embedding", [np.array([[0, 2], [2, 1]]), MATRIX], 1),
    Case("x[1, ::-1, None, 1:3]", lambda p, x: x[1, ::-1, None, 1:3], [CUBE]),
    Case("x[:, [0, 2], [1, 1]]", lambda p, x: x[:, [0, 2], [1, 1]], [CUBE]),
    Case("x[mask]", lambda p, x, mask: x[mask], [MATRIX, MASK]),
    api("take_along_axis", [MATRIX, np.array([[3, 0], [1, 1], [0, 2]])], 1),
    api("masked_fill", [MATRIX, MASK], 3.0),
    api("nonzero", [WHOLE * 0.5]),
    Case("x[:, 1] = 2", lambda p, x: assigned((slice(None), 1))(p, x, 2.0), [MATRIX]),
    Case("x[[2, 0]] = 2", lambda p, x: assigned([2, 0])(p, x, 2.0), [MATRIX]),
    Case("x[1:] = row", assigned(slice(1, None)), [MATRIX, ROW]),
    Case("x[[2, 0], [1, 3]] = values", assigned(([2, 0], [1, 3])), [MATRIX, np.array([5.0, 6.0])]),
]

PRODUCTS = [
    api("matmul", [MATRIX, floats(4, 2)]),
    api("matmul", [CUBE, floats(4, 2)]),
    api("matmul", [floats(2, 1, 3, 4), floats(1, 3, 4, 2)]),
    api("matmul", [ROW, floats(2, 4, 3)]),
    api("matmul", [CUBE, ROW]),
    api("matmul", [ROW, ROW]),
    api("dot", [MATRIX, MATRIX]),
    api("bmm", [CUBE, floats(2, 4, 5)]),
    api("matmul", [MATRIX, floats(2, 3)], True, True),
    api(
        "nn.functional.conv2d_transpose",
        [floats(2, 3, 4, 5), floats(3, 1, 3, 2)],
        stride=2,
        groups=3,
    ),
    api("nn.functional.linear", [CUBE, floats(4, 2), floats(2)]),
    api("nn.functional.conv2d", [floats(2, 3, 5, 6), floats(4, 3, 3, 2), floats(4)], 2, 1),
    api("nn.functional.conv2d", [floats(1, 4, 7, 7), floats(6, 2, 3, 3)], dilation=2, groups=2),
    api("nn.functional.conv2d", [floats(1, 2, 6, 5), floats(3, 2, 3, 2)], stride=2, padding="SAME"),
    api("nn.functional.conv2d", [floats(1, 2, 4, 4), floats(3, 2, 3, 3)], padding=[0, 1, 2, 0]),
    api("nn.functional.conv2d", [floats(2, 5, 6, 3), floats(4, 3, 3, 2), ROW], data_format="NHWC"),
]

LOSSES = [
    api("nn.functional.cross_entropy", [MATRIX, np.array([3, 0, 1])]),
    api("nn.functional.cross_entropy", [MATRIX, np.array([[3], [-100], [1]])]),
    api("nn.functional.cross_entropy", [MATRIX, np.array([3, 0, 1])], ignore_index=0),
    api("nn.functional.cross_entropy", [CUBE, WHOLE % 3], axis=1, reduction="none"),
    api("nn.functional.cross_entropy", [MATRIX, np.full((3, 4), 0.25)], soft_label=True),
    api("nn.functional.cross_entropy", [MATRIX, np.array([3, 0, 1]), np.arange(1.0, 5)]),
    api("nn.functional.cross_entropy", [MATRIX, np.array([3, 0, 1]), np.arange(1.0, 5)], 0),
    api("nn.functional.cross_entropy", [MATRIX, np.eye(4)[:3], np.arange(1.0, 5)], soft_label=True),
    api("nn.functional.cross_entropy", [MATRIX, np.array([3, 0, 1])], label_smoothing=0.25),
    api("nn.functional.cross_entropy", [positive(3, 4), np.array([3, 0, 1])], use_softmax=False),
    api("nn.functional.cross_entropy", [MATRIX, np.array([3, -100, 1]), np.arange(1.0, 5)]),
    api("nn.functional.label_smooth", [MATRIX], epsilon=0.25),
    api("nn.functional.l1_loss", [MATRIX, ROW]),
    api("nn.functional.dropout", [MATRIX], 0.25, training=False, mode="downscale_in_infer"),
    api("nn.functional.dropout", [MATRIX], 1e-30),
    api("nn.functional.mse_loss", [MATRIX, MATRIX]),
]

TRAINING = [
    Case("SGD", trained("SGD", weight_decay=0.25), [np.array([0.5, -0.25])]),
    Case("Momentum", trained("Momentum", momentum=0.5), [np.array([0.5, -0.25])]),
    Case("Adam", trained("Adam", weight_decay=0.25), [np.array([0.5, -0.25])]),
    Case("AMSGrad", trained("Adam", beta2=0.5, amsgrad=True), [np.array([0.5, 0.25])]),
    Case("AdamW", trained("AdamW", weight_decay=0.25), [np.array([0.5, -0.25])]),
    *(Case(f"sparse {name}", looked_up(name), TABLE_AND_IDS) for name in ("SGD", "Momentum")),
    api("nn.functional.embedding", [np.array([2, 0]), MATRIX], scale_grad_by_freq=True),
    Case("embedding by frequency", by_frequency, TABLE_AND_IDS),
    Case("clipped", trained("SGD", grad_clip=0.5), [np.array([1.5, -0.25])]),
    Case("clipped by value", trained("SGD", 0.5, "Value"), [np.array([1.5, -0.25])]),
    Case(  # Paddle has this kernel in float32 only
        "clipped by norm",
        lambda p, x: trained("SGD", 0.5, "Norm")(p, x.astype("float32")),
        [np.array([1.5, -0.25])],
    ),
    Case("RMSProp", trained("RMSProp", rho=0.5, momentum=0.25), [np.array([0.5, -0.25])]),
    Case("centered RMSProp", trained("RMSProp", rho=0.75, centered=True), [np.array([0.5, -0.25])]),
    Case("Nesterov", trained("Momentum", use_nesterov=True), [np.array([0.5, -0.25])]),
]

SEQUENCES = [
    *(viterbi(with_ends) for with_ends in (False, True)),
    *(recurrent(kind, num_layers=2, direction="bidirect") for kind in ("LSTM", "GRU", "SimpleRNN")),
    recurrent("SimpleRNN", activation="relu"),
]

CASES = [
    *(*CREATION, *ARITHMETIC, *COMPARISON, *REDUCTION, *SHAPES, *SORTING, *IMAGES),
    *(*INDEXING, *PRODUCTS, *LOSSES, *TRAINING, *SEQUENCES, *EDGES, *OPTIONS, *STATEFUL, *EXPORTED),
    *(*MATHEMATICS, *LAYERS, *DETECTION),
]

# Paddle 3.3.1 has no scaler on the CPU, raises on this product's gradient, gives this value none,
# and returns unwritten memory for this assignment's. A sparse gradient is no array there, its
# sparse Adam counts one step too many, and its merged optimizers refuse float64.
BEYOND_PADDLE = [
    Case("GradScaler", unscaled, [np.array([0.5, -0.25])]),
    api("matmul", [floats(2, 1, 3, 4), floats(3, 4, 2)]),
    api("masked_fill", [MATRIX, MASK, floats()]),
    api("nn.functional.embedding", [np.array([2, 0, 2]), MATRIX], sparse=True),
    Case("sparse Adam", looked_up("Adam"), TABLE_AND_IDS),
    *(
        Case(f"merged {name}", trained(name, use_multi_tensor=True), [np.array([0.5, -0.25])])
        for name in ("Momentum", "Adam")
    ),
    Case("x[[2, 0]] = rows", assigned([2, 0]), [MATRIX, floats(2, 4)]),
    *(*EDGES_BEYOND_PADDLE, *OPTIONS_BEYOND_PADDLE, *STATEFUL_BEYOND_PADDLE, *FUSED),
    *(*MATHEMATICS_BEYOND_PADDLE, *LAYERS_BEYOND_PADDLE),
]

# No two frameworks share a random stream, so these are compared by their distributions.
RANDOM_CASES = [
    api("uniform", [], [20000], min=-3.0, max=1.0),
    api("normal", [], 2.0, 0.5, [20000]),
    Case("uniform_", lambda p: p.empty([20000]).uniform_(-3.0, 1.0)),
    Case("normal_", lambda p: p.empty([20000]).normal_(2.0, 0.5)),
    api("randint", [], -2, 5, [20000]),
    api("randperm", [], 20000),
    Case("dropout", lambda p: p.nn.functional.dropout(p.ones([20000]), 0.35)),
    *(*RANDOM_OPTIONS, *RANDOM_MATHEMATICS, *RANDOM_LAYERS),
]
