"""The transforms of colours, margins and angles."""

import colorsys
import random

import numpy as np
import pytest
from PIL import Image

import paddle_ref as paddle

PIXELS = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
TRANSFORMS = [
    ("ColorJitter", 0.4, 0.4, 0.4),
    ("ColorJitter", [0.5, 0.8], 0, 0, 0.4),
    ("Grayscale", 3),
    ("Pad", (1, 2, 3, 0), 7),
    ("Pad", (1, 2), 0, "reflect"),
    ("RandomCrop", 8, 2),
    ("RandomCrop", (11, 5), None, True),
    ("RandomRotation", 40, "bilinear", True),
]


def transformed(p, image, name, *arguments):
    random.seed(1)
    return getattr(p.vision.transforms, name)(*arguments)(image)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=str)
def test_a_picture_equals_real_paddles(transform, oracle):
    ours, real = (transformed(p, Image.fromarray(PIXELS), *transform) for p in (paddle, oracle))
    np.testing.assert_array_equal(ours, real)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=str)
def test_an_array_and_a_tensor_are_near_the_picture(transform):
    """Pillow cuts off where we round, and it keeps a hue in eight bits."""
    picture = np.asarray(transformed(paddle, Image.fromarray(PIXELS), *transform)).astype(int)
    array = transformed(paddle, PIXELS, *transform)
    tensor = transformed(paddle, paddle.to_tensor(PIXELS.transpose(2, 0, 1)), *transform)
    np.testing.assert_array_equal(tensor.numpy().transpose(1, 2, 0), array)
    if transform[:3] != ("Pad", (1, 2, 3, 0), 7):  # Pillow reads this fill as dark red
        assert array.dtype == np.uint8 and np.abs(array - picture).max() <= 9


def test_the_hue_of_floats_equals_the_standard_librarys():
    colours = PIXELS[0] / 255
    turned = [
        colorsys.hsv_to_rgb((h - 0.3) % 1, s, v)
        for h, s, v in (colorsys.rgb_to_hsv(*c) for c in colours)
    ]
    np.testing.assert_allclose(
        paddle.vision.transforms.adjust_hue(colours[None], -0.3)[0], turned, atol=1e-12
    )
