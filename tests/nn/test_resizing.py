"""Resizing at its edges: to an axis of size 1, to the same size, and with every option."""

import itertools

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle

SHAPES = {"linear": (5,), "trilinear": (3, 4, 2)}


def test_an_axis_of_size_one_samples_the_first_row():
    image = paddle.arange(12, dtype="float32").reshape([1, 1, 3, 4])
    resized = paddle.nn.functional.interpolate(image, [1, 2], mode="bilinear")
    assert resized.flatten().tolist() == [0.5, 2.5]


@pytest.mark.parametrize("mode", ["nearest", "area", "linear", "bilinear", "trilinear", "bicubic"])
def test_every_option_equals_real_paddle(mode, oracle):
    shape = SHAPES.get(mode, (3, 4))
    image = np.random.default_rng(0).random((1, 2, *shape), np.float32)
    targets = [{"size": list(s)} for s in itertools.product([1, 2, 4], repeat=len(shape))]
    factors = itertools.product([0.55, 1.1], repeat=len(shape))
    targets += [{"scale_factor": list(each)} for each in factors if mode != "area"]
    corners = [False] if mode in ("nearest", "area") else [False, True]
    smoothing = [False, True] if mode in ("bilinear", "bicubic") else [False]
    for target, *choice in itertools.product(targets, corners, [0, 1], smoothing):
        options = target | dict(
            zip(["align_corners", "align_mode", "antialias"], choice, strict=True)
        )
        ours, real = (
            module.nn.functional.interpolate(module.to_tensor(image), mode=mode, **options).numpy()
            for module in (paddle, oracle)
        )
        assert_close(ours, real, 1e-5, str(options))
