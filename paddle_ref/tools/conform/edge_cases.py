"""Edge cases: no elements, no axes, awkward sizes, ties and extreme values."""

import operator
from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats, positive

F = "nn.functional."
SMOOTH = ("tanh", "exp", "square", "sin", "cos", f"{F}sigmoid", f"{F}silu", f"{F}gelu")
BENT = ("abs", f"{F}relu", f"{F}relu6", f"{F}leaky_relu", f"{F}hardswish", f"{F}hardsigmoid")
UNARY = (*SMOOTH, *BENT, "log", "sqrt", "rsqrt", "floor", "sign", f"{F}swish", "assign")
BINARY = ("add", "subtract", "multiply", "divide", "maximum", "minimum", "pow")
ORDERINGS = ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
SUMS = ("sum", "mean", "logsumexp", "cumsum")
EXTREMES = ("max", "min", "argmax", "argmin")
SOFTMAXES = (f"{F}softmax", f"{F}log_softmax")


def each_of(title: str, names: tuple[str, ...], inputs: list[Any], *args: Any) -> Case:
    """One case that calls several ops on the same inputs."""

    def call(paddle: Any, *tensors: Any) -> Any:
        return [operator.attrgetter(name)(paddle)(*tensors, *args) for name in names]

    return Case(f"{title} {', '.join(str(list(each.shape)) for each in inputs)}", call, inputs)


def at(title: str, name: str, values: list[Any], *rest: Any) -> Case:
    """An op and its gradient at chosen values, where finite differences would not work."""

    def call(paddle: Any, x: Any, *others: Any) -> Any:
        x.stop_gradient = False
        return operator.attrgetter(name)(paddle)(x, *others)

    return Case(f"{name} of {title}", call, [np.array(values, float), *map(np.array, rest)])


# No elements, no axes, and a size that no vector width or block size divides.
_SIZES = [(0, 3), (), (3, 347)]
SIZES = [
    *(each_of("unary", UNARY, [positive(*shape)]) for shape in _SIZES),
    *(each_of("binary", BINARY, [positive(*shape), positive(*shape)]) for shape in _SIZES),
    *(each_of("ordering", ORDERINGS, [floats(*shape), floats(*shape)]) for shape in _SIZES),
    *(each_of("softmax", SOFTMAXES, [floats(*shape)]) for shape in _SIZES),
    *(each_of("scalar", ("scale", "pow", "clip"), [positive(*shape)], 1.25) for shape in _SIZES),
    each_of("reduce", ("sum", "mean", "max", "min", "argmax", "argmin"), [floats()]),
    each_of("reduce", SUMS + EXTREMES, [floats(3, 347)], 1),
    each_of("reduce", SUMS + EXTREMES, [floats(131, 3)], 0),
    each_of("reduce", SUMS + EXTREMES, [floats(4, 1)], 1),
    each_of("sum", ("sum", "cumsum"), [floats(0, 3)], 0),
    api("sum", [positive(5000)]),  # a low-precision accumulator stops growing long before the end
    api("matmul", [floats(0, 3), floats(3, 2)]),
    api("matmul", [floats(2, 0), floats(0, 3)]),
    api("matmul", [floats(17, 67), floats(67, 35)]),
    api("matmul", [floats(1, 1), floats(1, 1)]),
    api(f"{F}conv2d", [floats(1, 17, 9, 11), floats(19, 17, 3, 3)], padding=1),
    api(f"{F}conv2d", [floats(1, 2, 3, 3), floats(1, 2, 3, 3)]),
    api(f"{F}conv2d", [floats(0, 2, 3, 3), floats(1, 2, 3, 3)]),
    api(f"{F}conv2d", [floats(1, 19, 9, 8), floats(19, 1, 5, 5)], stride=2, padding=2, groups=19),
    api("reshape", [floats()], [1, 1]),
    api("reshape", [floats(0, 4)], [0, 2, 2]),
    api("transpose", [floats(0, 3)], [1, 0]),
    api("expand", [floats()], [2, 3]),
    api("gather", [floats(3, 2), np.zeros(0, np.int64)]),
    api("gather", [floats(3, 2), np.array(1)]),
    api("topk", [floats(2, 347)], 70),
    Case("concat with nothing", lambda p, x, y: p.concat([x, y, x]), [floats(0, 2), floats(3, 2)]),
    Case("stack of scalars", lambda p, x, y: p.stack([x, y]), [floats(), floats()]),
    Case("full of no size", lambda p: (p.full([], 2.5), p.full([0, 3], 2.5))),
]

# The other code path of a card's kernel: sizes that fill its blocks, and the usual windows.
ROUND_SIZES = [
    each_of("unary", UNARY + SOFTMAXES, [positive(2, 64)]),
    each_of("binary", BINARY, [positive(2, 64), positive(64)]),
    each_of("reduce", SUMS + EXTREMES, [floats(2, 64)], 1),
    api(f"{F}layer_norm", [floats(2, 64)], 64),
    api("matmul", [floats(16, 64), floats(64, 16)]),
    api(f"{F}conv2d", [floats(1, 3, 16, 16), floats(4, 3, 7, 7)], stride=2, padding=3),
    api(f"{F}conv2d", [floats(1, 16, 4, 4), floats(16, 16, 1, 1)], stride=2),
    api(f"{F}conv2d", [floats(1, 8, 8, 8), floats(8, 8, 3, 3)], padding=1),
]

_STRETCHED = [((), (2, 3)), ((2, 3), ()), ((3, 1), (1, 4)), ((4,), (2, 3, 4)), ((0, 1), (3,))]
_STRETCHED += [((2, 1, 3, 1, 2), (1, 2, 1, 2, 1))]
BROADCASTING = [
    *(each_of("binary", BINARY, [positive(*x), positive(*y)]) for x, y in _STRETCHED),
    *(each_of("ordering", ORDERINGS, [floats(*x), floats(*y)]) for x, y in _STRETCHED),
    api("where", [np.array([[True], [False]]), floats(3), floats()]),
    api("matmul", [floats(3, 4), floats(2, 4, 5)]),
]

_LARGE = [-1e4, -100, -20, 20, 100, 1e4]
_TINY = [-1e-6, -1e-20, 0, 1e-20, 1e-6]
_ROWS = [[1000, 1001, 999], [-1000, -1001, -999], [-1e4, 0, 1e4]]
_TIES = [[1, 3, 3, 0], [2, 2, 2, 2], [-1, -5, -5, -1]]
_NOT_FINITE = np.array([np.nan, np.inf, -np.inf, 1.0])
_SATURATING = ("tanh", f"{F}sigmoid", f"{F}swish", f"{F}gelu", *BENT)
_BIG_INTEGERS = np.array([2**53 + 1, -(2**40) - 1, 2**31, 2**24 + 1])  # no float holds them all
VALUES = [
    *(at("large values", name, _LARGE) for name in _SATURATING),
    *(at("tiny values", name, _TINY) for name in ("tanh", "sin", "abs", "sign", f"{F}relu")),
    *(at("large logits", name, _ROWS) for name in (f"{F}softmax", "logsumexp")),
    at("large logits", f"{F}cross_entropy", _ROWS[:2], [1, 0]),
    at("a mask", f"{F}softmax", [[0, -np.inf, 1], [-np.inf, -np.inf, 2]]),
    *(at("many magnitudes", name, [1e-4, 1, 6e4]) for name in ("log", "sqrt", "rsqrt")),
    *(at("ties", name, _TIES) for name in EXTREMES),
    *(at("ties", name, _TIES, [1.0, 2.0, 3.0, -1.0]) for name in ("maximum", "minimum")),
    Case(
        "ties in a window", lambda p, x: p.nn.functional.max_pool2d(x, 2), [-np.ones((1, 1, 2, 4))]
    ),
    each_of("overflow", ("exp", "square"), [np.array([-200, 80, 200.0])]),
    each_of("zero and below", ("log", "sqrt", "rsqrt"), [np.array([0, -1.0])]),
    each_of("not finite", ("tanh", "exp", "abs", "square", "floor", "sum", "mean"), [_NOT_FINITE]),
    each_of("not finite", BINARY[:4] + ORDERINGS, [_NOT_FINITE[:, None], _NOT_FINITE]),
    api("divide", [np.array([1, -1, 0.0]), np.zeros(3)]),
    each_of(
        "signs", ("floor_divide", "remainder"), [np.array([[7.5], [-7.5]]), np.array([2, -2.0])]
    ),
    each_of(
        "big integers",
        ("add", "subtract", "maximum", *ORDERINGS),
        [_BIG_INTEGERS, _BIG_INTEGERS - 1],
    ),
    each_of("big integers", ("sum", "max", "cumsum", "abs", "assign"), [_BIG_INTEGERS]),
    api("cast", [np.array([-2.75, -0.5, 0.5, 1.5, 2.5])], "int64"),
    api("cast", [np.array([-0.25, 0, 256.0])], "bool"),
    api(f"{F}layer_norm", [np.full((2, 4), 3.0)], 4),  # only epsilon keeps this finite
    api(f"{F}layer_norm", [floats(2, 8, low=-0.004, high=0.004)], 8),
    api(f"{F}embedding", [np.array([1, 1, 1, 0, 1]), floats(3, 2)]),
]

# Small whole numbers, which conform can pass to a kernel in every dtype.
_COUNTS = np.array([[3, 0, 1], [2, 1, 2]])
WHOLE_NUMBERS = [
    *(api("cast", [_COUNTS], dtype) for dtype in ("uint8", "int8", "int16", "int32", "float32")),
    each_of("whole", ("subtract", "pow", "floor_divide", "remainder"), [_COUNTS + 3, _COUNTS + 1]),
    each_of("whole", ("isnan", "isinf", "isfinite"), [_COUNTS]),
    api("pow", [_COUNTS], 2),
    api("pow", [_COUNTS, _COUNTS]),
    api("clip", [_COUNTS], 1, 2),
    api("full", [], [3], 1, "int64"),
    api("linspace", [], 0, 12, 5),
]

EDGES = [*SIZES, *ROUND_SIZES, *BROADCASTING, *VALUES, *WHOLE_NUMBERS]

# On these Paddle 3.3.1 gives a NaN gradient, stops at -64, and has no kernel on the CPU.
EDGES_BEYOND_PADDLE = [
    at("large values", f"{F}silu", _LARGE),
    at("large logits", f"{F}log_softmax", _ROWS),
    *(api("cast", [np.array([0.1, -3, 2049])], dtype) for dtype in ("float16", "bfloat16")),
]
