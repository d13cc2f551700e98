"""A predictor that has seen its shapes twice follows a plan. That must change no result."""

import threading

import exports
import numpy as np
import pytest
from support import events

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref import nn
from paddle_ref.static import InputSpec


class Mixed(nn.Layer):
    """Kernels that record themselves, plain ones, views, and arithmetic on shapes."""

    def __init__(self):
        super().__init__()
        self.stem, self.grouped = (
            nn.Conv2D(3, 64, 3, padding=1),
            nn.Conv2D(64, 64, 3, padding=1, groups=4),
        )
        self.side, self.up = nn.Conv2D(64, 8, 1), nn.Conv2DTranspose(8, 8, 2, 2)
        self.gru, self.head = nn.GRU(72, 5), nn.Linear(5, 3)

    def forward(self, x):
        wide = F.relu(self.stem(x))
        wide = self.grouped(wide) + F.adaptive_avg_pool2d(wide, 1)
        narrow = self.up(self.side(F.max_pool2d(wide, 3, 2, 1)))
        narrow = narrow * F.interpolate(F.avg_pool2d(narrow, 3, 2, 1), scale_factor=2)
        joined = paddle.concat([wide, F.interpolate(narrow, scale_factor=1, mode="bilinear")], 1)
        rows = joined.reshape([x.shape[0], 72, -1]).transpose([0, 2, 1])
        return self.head(self.gru(rows)[0][:, ::2]), joined, x[:, 0], paddle.shape(x)


def predictor_of(model, shape, folder):
    paddle.jit.save(model, folder / "m", [InputSpec(shape)])
    return paddle.inference.create_predictor(paddle.inference.Config(folder / "m"))


def outputs(predictor, x):
    return [each.numpy() for each in predictor.run([paddle.to_tensor(x)])]


def assert_plans_change_nothing(predictor, shapes):
    random = np.random.default_rng(0)
    for shape in shapes:
        x = random.normal(size=shape).astype("float32")
        with events() as seen:
            expected = outputs(predictor, x)
        assert seen, "a listener hears of the ops, also after a plan was made"
        for got, wanted in zip(outputs(predictor, x), expected, strict=True):
            np.testing.assert_array_equal(got, wanted)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return predictor_of(Mixed(), [None, 3, 8, None], tmp_path_factory.mktemp("plans"))


@pytest.mark.parametrize("library", ["plain", None])
def test_shapes_may_come_in_any_order(library, mixed):
    small, large, other = (1, 3, 8, 4), (3, 3, 8, 12), (2, 3, 8, 8)
    with paddle.kernel_hint(library=library):
        assert_plans_change_nothing(mixed, [small] * 3 + [large, small, other] * 4)
    assert mixed.try_shrink_memory() > 0 == mixed.try_shrink_memory()


@pytest.mark.parametrize(
    ("name", "shape"), [("cls", (2, 3, 48, 96)), ("det", (1, 3, 64, 96)), ("rec", (2, 3, 48, 40))]
)
def test_published_models(name, shape):
    config = paddle.inference.Config(exports.ocr_model(name))
    assert_plans_change_nothing(paddle.inference.create_predictor(config), [shape] * 4)


def test_the_memory_of_many_shapes_is_that_of_the_largest(mixed):
    def held_after(widths):
        for width in np.repeat(widths, 2):
            outputs(mixed, np.ones((1, 3, 8, width), "float32"))
        return mixed.try_shrink_memory()

    assert held_after(range(4, 81, 4)) < 1.5 * held_after([80])


class ByData(nn.Layer):
    def forward(self, x):
        return x[x > 0].exp().unsqueeze(0)


def test_a_shape_that_depends_on_the_data_ends_the_planning(tmp_path):
    assert_plans_change_nothing(predictor_of(ByData(), [50], tmp_path), [(50,)] * 6)


class Noisy(nn.Layer):
    def forward(self, x):
        return x + paddle.rand([4])


def test_random_numbers_are_drawn_anew(tmp_path):
    predictor = predictor_of(Noisy(), [4], tmp_path)
    assert len({outputs(predictor, np.zeros(4, "float32"))[0].tobytes() for _ in range(5)}) == 5


def test_clones_that_were_planned_on_one_thread_run_on_several(mixed):
    xs = [np.full((1, 3, 8, 8), i, "float32") for i in range(3)]
    clones, wrong = [mixed.clone() for _ in xs], []
    expected = [
        [outputs(clone, x) for _ in range(3)][-1][0] for clone, x in zip(clones, xs, strict=True)
    ]

    def serve(i):
        wrong.extend(
            i for _ in range(30) if not np.array_equal(outputs(clones[i], xs[i])[0], expected[i])
        )

    threads = [threading.Thread(target=serve, args=[i]) for i in range(3)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert wrong == []
