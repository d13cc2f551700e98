"""The cases of further mathematics: angles, products, norms, scattering and counting."""

import math
from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats, positive

MATRIX, ROW, CUBE = floats(3, 4), floats(4), floats(2, 3, 4)
WHOLE = np.array([[7, 3, 2, 0], [5, 5, 2, 1]])
COLUMNS = np.array([[3, 0], [1, 1], [0, 2]])
VALUES = np.random.default_rng(4).uniform(-2, 2, (3, 4))


def einsum(equation: str, *inputs: object) -> Case:
    return Case(f"einsum {equation}", lambda p, *xs: p.einsum(equation, *xs), inputs)


def _put_in_every_way(paddle: Any, *tensors: Any) -> list[Any]:
    ways = [(way, True) for way in ("assign", "add", "mul", "mean", "amax", "amin")]
    return [paddle.put_along_axis(*tensors, 1, *way) for way in [*ways, ("mul", False)]]


ELEMENTS = [
    *(api(op, [floats(3, 4, low=-0.9, high=0.9)]) for op in ("tan", "asin", "acos", "atan")),
    *(api(op, [positive(3, 4)]) for op in ("log2", "log10", "log1p")),
    *(api(op, [MATRIX, ROW]) for op in ("atan2", "fmax", "fmin")),
    api("fmax", [np.array([1.0, np.nan, 3.0]), np.array([np.nan, 2.0, 1.0])]),
    api("round", [floats(3, 4, low=-9, high=9)]),
    api("round", [np.array([0.5, 1.5, -2.5, 0.125])], 1),
    api("logical_xor", [WHOLE > 2, WHOLE[0] > 2]),
    Case("add_n", lambda p, x, y: p.add_n([x, y, x]), [MATRIX, MATRIX]),
]

PRODUCTS = [
    api("prod", [MATRIX]),
    api("prod", [CUBE], [0, -1], True),
    api("prod", [WHOLE], 0),
    api("cumprod", [CUBE], 1),
    api("addmm", [ROW, floats(3, 2), floats(2, 4)], 0.5, 2.0),
    api("outer", [ROW, floats(3)]),
    api("nn.functional.bilinear", [MATRIX, floats(3, 2), floats(5, 4, 2), floats(1, 5)]),
    Case("inverse", lambda p, x, eye: p.inverse(x + eye), [floats(2, 3, 3), np.eye(3) * 7]),
    einsum("bij,kj->bki", CUBE, floats(5, 4)),
    einsum("bij->i", CUBE),
    einsum("ii->i", floats(3, 3)),
    einsum("...ij,...j", CUBE, floats(2, 4)),
    einsum("ij,jk,kl->li", MATRIX, floats(4, 2), floats(2, 5)),
]

NORMS = [
    api("norm", [CUBE]),
    *(api("norm", [CUBE], p, 1) for p in (0, 1, 2, 3, math.inf, -math.inf)),
    *(api("norm", [CUBE], p, [0, 2], True) for p in ("fro", 1, -math.inf)),
    api("norm", [CUBE], 2, [1, 2]),
    api("nn.functional.normalize", [CUBE]),
    api("nn.functional.cosine_similarity", [MATRIX, MATRIX]),
]

MOVES = [
    api("roll", [MATRIX], 5),
    api("roll", [CUBE], [1, -1], [0, 2]),
    api("diag", [ROW], 1, 2),
    api("diag", [MATRIX], -1),
    api("diagonal", [CUBE], 1, 0, 2),
    api("strided_slice", [CUBE], [1, 2], [0, 3], [3, 0], [2, -1]),
    api("index_sample", [MATRIX, COLUMNS]),
    Case("meshgrid", lambda p, x, y: p.concat(p.meshgrid(x, y)), [ROW, floats(3)]),
    Case("unstack", lambda p, x: p.concat(p.unstack(x, 1)), [CUBE]),
]

SCATTERING = [
    api("scatter", [MATRIX, np.array([2, 0]), floats(2, 4)]),
    api("scatter", [MATRIX, np.array([[1], [0], [1]]), MATRIX], False),
    api("scatter_nd_add", [MATRIX, np.array([[2, 1], [0, 3], [2, 1]]), floats(3)]),
    Case("put_along_axis", _put_in_every_way, [MATRIX, COLUMNS, floats(3, 2)]),
    api("put_along_axis", [WHOLE, COLUMNS[:1]], 5, 1),
]

COUNTING = [
    api("bincount", [WHOLE[1]], minlength=8),
    api("bincount", [WHOLE[1], VALUES[0]]),
    api("histogram", [VALUES], 5),
    api("histogram", [WHOLE], 3, 1, 6, density=True),
    api("unique", [WHOLE], True, True, True),
    api("unique", [COLUMNS[[0, 1, 0]] * 0.5], return_counts=True, axis=0),
]

MATHEMATICS = [*ELEMENTS, *PRODUCTS, *NORMS, *MOVES, *SCATTERING, *COUNTING]

# Where a factor is zero, Paddle's gradient is NaN.
MATHEMATICS_BEYOND_PADDLE = [
    Case(
        f"{op} with zeros",
        lambda p, x, keep, op=op: getattr(p, op)(x * keep, 1),
        [MATRIX, 1.0 - np.tri(3, 4, -1)],
    )
    for op in ("prod", "cumprod")
]

RANDOM_MATHEMATICS = [
    Case("bernoulli", lambda p: p.bernoulli(p.full([20000], 0.35))),
    Case("multinomial", lambda p: p.multinomial(p.to_tensor([1.0, 0.0, 2.0, 5.0]), 20000, True)),
    Case("multinomial, each once", lambda p: p.multinomial(p.ones([20000]), 10000)),
]
