import random

import numpy as np
import pytest
from PIL import Image
from support import assert_close

import paddle_ref as paddle
from paddle_ref.vision import transforms as T

RGB = np.random.default_rng(0).integers(0, 256, (21, 34, 3), "uint8")
PHOTO = Image.fromarray(RGB)
CHW = RGB.transpose(2, 0, 1).astype("float32")
IMAGES = {
    "pil": lambda _: PHOTO,
    "tall": lambda _: PHOTO.transpose(Image.Transpose.ROTATE_90),
    "array": lambda _: RGB,
    "grey array": lambda _: RGB[..., 0],
    "float64": lambda _: RGB / 2,
    "chw": lambda _: RGB.transpose(2, 0, 1),
    "tensor": lambda paddle: paddle.to_tensor(CHW),
    "16 bits": lambda _: Image.fromarray(RGB[..., 0].astype("uint16") * 257),
} | {mode: lambda _, m=mode: PHOTO.convert(m) for mode in ["L", "RGBA", "CMYK", "P", "1", "I", "F"]}
MEAN, STD = [120.0, 110.0, 100.0], [50.0, 60.0, 70.0]

# Paddle needs OpenCV to resize or flip an array, so those are tested further down.
CASES = [
    *[("Resize", [size], ["pil", "tall", "L", "tensor"]) for size in (10, 21, 40, (9, 50))],
    *[("Resize", [13, way], ["pil", "tensor"]) for way in ("nearest", "bicubic")],
    *[("Resize", [13, way], ["pil"]) for way in ("box", "lanczos", "hamming")],
    ("Resize", [13, "area"], ["tensor"]),
    *[("CenterCrop", [size], ["pil", "array", "tensor"]) for size in (8, (10, 7), (20, 33))],
    ("CenterCrop", [40], ["pil"]),
    ("RandomResizedCrop", [8], ["pil", "tall", "tensor"]),
    ("RandomResizedCrop", [(5, 9), (0.99, 1), (0.9, 1.1), "nearest"], ["pil", "tall", "tensor"]),
    ("RandomResizedCrop", [6, (2, 3), (0.1, 9)], ["pil"]),
    ("RandomHorizontalFlip", [], ["pil", "tensor"]),
    ("ToTensor", [], list(IMAGES)),
    ("ToTensor", ["HWC"], ["pil", "L", "array", "tensor"]),
    ("Normalize", [MEAN, STD], ["chw", "tensor"]),
    ("Normalize", [127.5, 127.5], ["chw", "L", "grey array", "tensor"]),
    ("Normalize", [[127.5], [127.5]], ["L", "grey array"]),
    ("Normalize", [MEAN, STD, "HWC", True], ["pil", "array", "float64"]),
    ("Transpose", [], ["pil", "L", "array", "grey array", "tensor"]),
    ("Transpose", [(1, 0, 2)], ["array"]),
]


@pytest.mark.parametrize(
    ("name", "arguments", "image"), [(n, a, image) for n, a, images in CASES for image in images]
)
def test_a_transform_equals_paddles(oracle, name, arguments, image):
    def results(paddle):
        random.seed(1)
        np.random.seed(1)
        transform = getattr(paddle.vision.transforms, name)(*arguments)
        return [transform(IMAGES[image](paddle)) for _ in range(4)]

    for ours, real in zip(results(paddle), results(oracle), strict=True):
        assert type(ours).__name__ == type(real).__name__
        assert np.asarray(ours).dtype == np.asarray(real).dtype
        assert_close(ours, real, 1e-5)


@pytest.mark.parametrize("size", [(8, 13), (50, 47), (30, 9)])
@pytest.mark.parametrize("method", ["nearest", "bilinear", "bicubic"])
def test_arrays_resize_as_paddles_tensors_do(oracle, size, method):
    """Paddle's ``interpolate`` defines these three filters as OpenCV does."""
    real = oracle.vision.transforms.Resize(size, method)(oracle.to_tensor(CHW))
    expected, resize = real.numpy().transpose(1, 2, 0), T.Resize(size, method)
    assert_close(resize(RGB.astype("float32")), expected, 1e-5)
    assert resize(RGB).dtype == np.uint8
    assert np.abs(resize(RGB) - expected.clip(0, 255)).max() < 0.501
    assert resize(RGB[..., 0]).shape == size
    assert resize(RGB[..., :1]).shape == (*size, 1)


def test_area_weighs_pixels_by_their_overlap():
    row = np.array([[0.0, 3, 9]])
    assert_close(T.resize(row, (1, 2), "area"), [[1, 7]], 1e-12)
    assert_close(T.resize(row, (1, 4), "area"), [[0, 2, 5, 9]], 1e-12)


def test_lanczos_follows_a_smooth_wave():
    wave = np.sin(np.arange(40) / 3)[None]
    expected = np.sin((np.arange(80) / 2 - 0.25) / 3)[None]
    assert_close(T.resize(wave, (1, 80), "lanczos")[:, 8:-8], expected[:, 8:-8], 1e-2)


def test_a_pipeline_gives_the_same_on_arrays_and_on_every_device(device):
    geometry = [T.Resize(16), T.CenterCrop(12), T.RandomHorizontalFlip(1)]
    first = T.Compose([*geometry, T.ToTensor(), T.Normalize(MEAN, STD)])
    second = T.Compose([T.ToTensor(), *geometry, T.Normalize(MEAN, STD)])
    results = first(RGB.astype("float32")), second(RGB.astype("float32"))
    assert results[0].place.name == results[1].place.name == paddle.get_device()
    assert_close(*results, 1e-5)


def test_keys_choose_the_fields():
    class Shift(T.BaseTransform):
        def _get_params(self, inputs):
            return len(inputs)

        def _apply_coords(self, coords):
            return coords + self.params

    assert Shift(keys=["coords", "coords"])((1, 2, "kept")) == (4, 5, "kept")
    image, label = T.Resize((2, 3))((PHOTO, 7))
    assert (image.size, label) == ((3, 2), 7)


def test_to_rgb_warns_that_it_mirrors_a_chw_image(oracle):
    with pytest.warns(UserWarning, match="mirrors"):
        ours = T.Normalize(to_rgb=True)(CHW)
    assert_close(ours, oracle.vision.transforms.Normalize(to_rgb=True)(CHW), 0)


@pytest.mark.parametrize(
    ("run", "error", "message"),
    [
        (lambda: T.Resize(4)("cat.jpg"), TypeError, "got str"),
        (lambda: T.Resize([4]), AssertionError, "size"),
        (lambda: T.Resize(0), AssertionError, "size"),
        (lambda: T.Resize(4, "bilinar")(PHOTO), ValueError, "Did you mean 'bilinear'"),
        (lambda: T.CenterCrop(30)(RGB), ValueError, "21 by 34"),
        (lambda: T.Normalize(MEAN, STD)(RGB), ValueError, "data_format"),
        (lambda: T.ToTensor("NCHW")(RGB), ValueError, "data_format"),
        (lambda: T.RandomHorizontalFlip(2), AssertionError, "prob"),
        (lambda: T.RandomResizedCrop(4, scale=(1, 0.5)), AssertionError, "scale"),
        (lambda: T.Resize(4, keys=["mask"])(RGB), NotImplementedError, "_apply_mask"),
    ],
)
def test_bad_input(run, error, message):
    with pytest.raises(error, match=message):
        run()
