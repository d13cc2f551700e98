"""What a model may do with its sizes, with numbers from tensors, and with branches and loops."""

import inspect
import math
import operator
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref import nn
from paddle_ref.core.nests import flattened
from paddle_ref.inference.formats import read_program
from paddle_ref.inference.graph import walk
from paddle_ref.static import InputSpec
from paddle_ref.static.nn import cond, while_loop

P = paddle
SPECS = [InputSpec([None, None, 4])]
SHAPES = [(1, 1, 4), (3, 2, 4), (2, 701, 4), (130, 5, 4)]


def on_another_thread(x):
    with ThreadPoolExecutor() as pool:
        return pool.submit(lambda: x.tanh() * x.shape[0]).result()


def with_a_warning(x):
    if x.shape[1] > 100 or x.max() > 2:
        with warnings.catch_warnings(action="ignore"):
            warnings.warn("this may be slow", stacklevel=1)
    return x + 1


def types_still_work(x):
    n = int(x.shape[1]) * float(len(x))
    assert isinstance(x.shape[0], int) and isinstance(n, float) and isinstance(3, int | str)
    return x * n + P.to_tensor(np.ones(4, dtype=int), "float32") * int("3")


def written_in_a_loop(x):
    def step(i, out):
        out[:, i] = out[:, i - 1] + x[:, i]
        return i + 1, out

    return while_loop(lambda i, _: i < min(x.shape[1], 9), step, [1, x * 1])[1]


def growing_in_a_loop(x):
    return while_loop(lambda y: y.shape[0] < 9, lambda y: P.concat([y, y + 1]), [x[0]])


def nested(x):
    def halved(y):
        return cond(y.sum() > 0, lambda: y / 2, lambda: y / 3)

    def shrunk():
        return while_loop(lambda y: y.abs().max() > 1, halved, [x])

    return cond(x.max() > 1, shrunk, lambda: [x])


MODELS = [
    lambda x: x * x.shape[1] ** -0.5,
    lambda x: x / math.sqrt(x.shape[1]) + np.sqrt(x.shape[0]),
    lambda x: (x[:, : x.shape[1] // 2 + 1], x[: int(x.shape[0] * 0.7) + 1]),
    lambda x: x.reshape([len(x), int(np.prod(x.shape[1:]))]),
    lambda x: x.reshape([-1, np.prod(x.shape[1:])]) * x.size,
    lambda x: x.reshape([operator.index(x.shape[0]), -1]),
    lambda x: x.reshape([x.__len__(), -1]),
    lambda x: x[: min(x.shape[0], 100)] * max(len(x), 50),
    lambda x: x * (x.shape[1] // 500) + x.shape[1] % 500 + (x.shape[0] >> 7) + (len(x) & 1),
    lambda x: x * math.ceil(x.shape[1] / 300) + round(x.shape[1] / 2) + abs(3 - len(x)),
    lambda x: x * (-x.shape[1] // 3) + (-len(x) % 7) + (x.shape[1] > 100),
    lambda x: (x[:100], P.ones_like(x)),
    lambda x: x + P.to_tensor(np.arange(x.shape[1])[:, None].astype("float32")),
    lambda x: P.to_tensor(np.array([len(x), 2], dtype="float32")) + x.sum(),
    lambda x: P.to_tensor([[x.sum(), x.max()], [x.shape[1] / 2, 1.0]]),
    lambda x: (x[:, [0, x.shape[1] - 1]], x * P.shape(x).numpy()[1] * int(P.shape(x)[0])),
    lambda x: [x * k for k in range(P.shape(x)[2])],
    lambda x: P.where(x[:1] > 0, x[:, :1], x[..., :1]),
    lambda x: (x[x > 0.5], x[x[:, 0, 0] > -9], P.nonzero(x > 0), x.masked_select(x < 0)),
    lambda x: (
        x[x[:, 0, 0].argmax()],
        x * x.max().item(),
        x[:, -x.shape[1]],
        x[P.shape(x)[0] * 0 - 1],
    ),
    lambda x: F.layer_norm(x.mT, x.shape[1]),
    lambda x: x.cpu() + x.to("mlu").cpu(),
    lambda x: x[range(len(x)), 0].reshape(
        [np.int64(len(x)), np.prod(x.shape[::2]).astype(int) // len(x)]
    ),
    lambda x: print("%d rows, at most %.1f" % (len(x), x.max())) or x + 1,  # noqa: UP031
    on_another_thread,
    with_a_warning,
    types_still_work,
    lambda x: cond(x.sum() > 0, lambda: x * 2, lambda: x[:1] - 1),
    lambda x: cond(len(x) > 2, lambda: {"y": x, "n": 2}, lambda: {"y": -x, "n": len(x)})["y"],
    lambda x: x * cond(x[0, 0, :1] > 0, lambda: 2.0, lambda: x.shape[1] / 2),
    lambda x: while_loop(
        lambda i, y: y.abs().max() > 0.9, lambda i, y: (i + 1, y / 2), [P.zeros([1]), x]
    ),
    written_in_a_loop,
    growing_in_a_loop,
    nested,
]


def example(shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("float32")


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__code__.co_firstlineno)
def test_it_holds_at_any_size(model, tmp_path, real_model):
    paddle.jit.save(model, tmp_path / "model", SPECS)
    loaded, real = paddle.jit.load(tmp_path / "model"), real_model(tmp_path / "model")
    for x in map(example, SHAPES):
        expected = flattened(model(paddle.to_tensor(x)))
        for results in (flattened(loaded(x)), real([x])):
            for got, wanted in zip(results, expected, strict=True):
                assert_close(got, wanted, 1e-4)
    assert not {"len", "int", "float", "min", "max", "range", "print"} & globals().keys()
    assert globals()["math"] is __import__("math") and np is __import__("numpy")


def guarded(x):
    assert x.shape[1] <= 512, f"{x.shape[1]} steps are too many"
    if len(x) != 3 and len(x) % 2:
        raise ValueError("the batch must be even, or 3")
    assert x.abs().max().item() < 100
    return x + 1


@pytest.mark.parametrize(
    ("x", "line"),
    [
        (np.ones((3, 512, 4)), None),
        (np.ones((8, 1, 4)), None),
        (np.ones((2, 513, 4)), 1),
        (np.ones((5, 2, 4)), 2),
        (np.full((2, 2, 4), 100), 4),
    ],
)
def test_an_assert_stops_the_inputs_that_it_stops_in_python(x, line, tmp_path, real):
    paddle.jit.save(guarded, tmp_path / "model", SPECS)
    x = x.astype("float32")
    if line is None:
        assert_close(paddle.jit.load(tmp_path / "model")(x), x + 1, 0)
        assert_close(real(tmp_path / "model", [x])[0], x + 1, 0)
        return
    with pytest.raises(
        ValueError, match=f"test_sizes.py:{inspect.getsourcelines(guarded)[1] + line}"
    ):
        paddle.jit.load(tmp_path / "model")(x)
    with pytest.raises(Exception, match=r"(?i)assert"):
        real(tmp_path / "model", [x])


def test_a_size_that_only_seems_fixed_is_checked(tmp_path):
    def firsts(x):
        return [row.sum() for row in x[:2]]

    paddle.jit.save(firsts, tmp_path / "model", SPECS)
    loaded = paddle.jit.load(tmp_path / "model")
    assert [each.item() for each in loaded(paddle.ones([9, 1, 4]))] == [4, 4]
    with pytest.raises(ValueError, match=r"refuses this input: test_sizes.py:\d+: return \[row"):
        loaded(paddle.ones([1, 1, 4]))


def test_ordinary_models_need_no_check(tmp_path):
    class Net(nn.Layer):
        def __init__(self):
            super().__init__()
            self.lstm, self.cell = nn.LSTM(4, 6), nn.LSTMCell(6, 6)
            self.norm, self.out = nn.LayerNorm(3), nn.Linear(3, 2)

        def forward(self, x):
            y, (h, _) = self.lstm(x)
            y = y.reshape([x.shape[0], x.shape[1], 2, -1]) + self.cell(h[0])[0].mean()
            y[..., 0] = 0
            return self.out(self.norm(y)).var(1), F.cross_entropy(x, x.argmax(-1))

    paddle.jit.save(Net(), tmp_path / "model", SPECS)
    graph = read_program(tmp_path / "model.json")
    assert [node.attrs for node in walk(graph.nodes) if node.op == "assert"] == []
    assert graph.types[graph.outputs["fetch_name_0"]].shape == (-1, 2, 2)


def test_cond_and_while_loop_are_paddles_in_eager_mode(oracle):
    def results(paddle):
        x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
        nn, three = paddle.static.nn, paddle.to_tensor(3)
        y = nn.cond(x.sum() > 0, lambda: x * x, lambda: -x)
        y.sum().backward()
        pair = nn.while_loop(lambda i, y: i < three, lambda i, y: (i + 1, y * 2), (three * 0, y))
        assert type(pair) is tuple and nn.cond(three < 0, lambda: x) is None
        return [each.tolist() for each in (x.grad, *pair)]

    assert results(paddle) == results(oracle) == [[2, 4], 3, [8, 32]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: cond(x > 0, list, list), "one element, not the shape"),
        (lambda x: cond(x[0] > 0, x, list), "true_fn must be a function, not Tensor"),
        (lambda x: while_loop(bool, list, x), "must be a list, not Tensor"),
        (lambda x: while_loop(bool, list, []), "must not be empty"),
        (
            lambda x: while_loop(P.any, lambda y: [y, y], [x > 0]),
            "takes 1 values, but it returns 2",
        ),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(paddle.core.errors.Error, match=message):
        call(paddle.ones([2]))
