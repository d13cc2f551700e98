from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.trainer import data, transforms
from paddle_ref.tools.trainer.images import read_image, resize
from paddle_ref.tools.trainer.label_lists import read_class_names, read_label_list

NAMES = ["猫狗/a 1.png", "猫狗/b, c.png"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize(
    "text",
    [
        "猫狗/a 1.png 3\n猫狗/b, c.png 0",
        "猫狗\\a 1.png\t3\r\n\r\n  猫狗\\b, c.png   0  \r\n",
        'image,label\r猫狗/a 1.png,3\r"猫狗/b, c.png","0"\r,\r',
        "# v1.0 of 2\n猫狗/a 1.png;3.0;\n猫狗/b, c.png\u3000０\n",
    ],
)
def test_label_lists_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "猫狗").mkdir()
    for name in NAMES:
        (tmp_path / name).touch()
    (tmp_path / "list.txt").write_bytes(text.encode(encoding))
    found = read_label_list(tmp_path / "list.txt", tmp_path, 4, None)
    assert (found.names, list(found.labels), found.problems) == (NAMES, [3, 0], [])


def list_of(root, folder, encoding, lines):
    (root / folder).mkdir(parents=True)
    (root / folder / "0001.png").touch()
    (root / "list.txt").write_bytes((f"{folder}/0001.png 1\n" * lines).encode(encoding))
    return read_label_list(root / "list.txt", root, 4, None)


@pytest.mark.parametrize("lines", [2, 50, 5000])
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("folder", ["图片", "dataset/train/图片", "猫狗", "鹦鹉", "café"])
def test_a_list_that_repeats_one_folder(tmp_path, folder, encoding, lines):
    found = list_of(tmp_path, folder, encoding, lines)
    assert (found.names, found.problems) == ([f"{folder}/0001.png"] * lines, [])


@pytest.mark.parametrize(
    ("folder", "saved", "read"), [("猫", "gbk", "UTF-8"), ("暴斧", "utf-8", "GBK")]
)
def test_a_misread_list_names_the_encoding_and_a_bom_cures_it(tmp_path, folder, saved, read):
    problem = list_of(tmp_path / "a", folder, saved, 40).problems[0]
    assert problem.endswith(f"/0001.png (the list was read as {read}).")
    assert list_of(tmp_path / "b", folder, "utf-8-sig", 40).problems == []


def test_another_encoding_is_refused(tmp_path):
    with pytest.raises(InvalidArgument, match="is not UTF-8, UTF-16 or GBK text"):
        list_of(tmp_path, "café", "latin-1", 2)


def test_all_problems_of_both_lists_are_reported_at_once(job):
    lines = ["0001.png 10", "0002.png", "0003.png -1", "gone.png 1", "0004.png 4", "0006.png 1.5"]
    Path("digits/train_list.txt").write_text("".join(f"images/{line}\n" for line in lines))
    Path("digits/images/0004.png").write_bytes(Path("digits/images/0004.png").read_bytes()[:60])
    Path("digits/images/0005.png").write_text("<html>")
    with pytest.raises(InvalidArgument, match="7 problems") as caught:
        data.open_data(job.config(), ["Train", "Eval"], synthetic=False)
    for expected in [
        "train_list.txt:1: the label 10 is not in 0 to 9",
        "train_list.txt:2: expected an image and then its label",
        "train_list.txt:3: the label -1",
        "train_list.txt:4: there is no image digits/images/gone.png",
        "train_list.txt:5: digits/images/0004.png cannot be read",
        "train_list.txt:6: expected",
        "val_list.txt:2: digits/images/0005.png is not an image",
    ]:
        assert expected in str(caught.value)


def test_in_a_long_list_a_broken_image_is_reported_when_it_is_read(job):
    Path("digits/train_list.txt").write_text("images/0001.png 1\n" * 5000 + "images/0002.png 2")
    Path("digits/images/0002.png").write_text("")
    [long] = data.open_data(job.config(), ["Train"], synthetic=False)
    with pytest.raises(InvalidArgument, match=r"train_list.txt:5001: .*0002.png is not an image"):
        long.sample(5000, epoch=1)


def test_each_epoch_has_every_image_once_in_a_new_order(job):
    [train] = data.open_data(job.config(), ["Train"], synthetic=False)
    first, second = (np.concatenate([b.targets for b in train.batches(e)]) for e in (1, 2))
    assert sorted(first) == sorted(second) == sorted(train.listed.labels)
    assert list(first) != list(second)


def test_images_of_different_sizes_name_the_line(job):
    Image.new("L", (9, 9)).save("digits/images/0010.png")
    config = job.config("DataLoader.Eval.dataset.transform_ops=[]")
    with pytest.raises(InvalidArgument, match=r"val_list.txt:3: .* Resize or crop"):
        list(data.open_data(config, ["Eval"], synthetic=False)[0].batches())


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("L", 90, "png", [90, 90, 90]),
        ("I;16", 90 * 256, "png", [90, 90, 90]),
        ("RGBA", (1, 2, 3, 4), "png", [1, 2, 3]),
        ("CMYK", (0, 255, 255, 0), "jpg", [255, 0, 0]),
        ("P", (9, 8, 7), "gif", [9, 8, 7]),
    ],
)
def test_every_kind_of_photo_becomes_rgb(tmp_path, mode, colour, suffix, expected):
    Image.new(mode, (3, 2), colour).save(tmp_path / f"a.{suffix}")
    assert read_image(tmp_path / f"a.{suffix}", 3).tolist() == [[expected] * 3] * 2


def test_a_rotated_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(np.uint8([[1, 2, 3], [4, 5, 6]])).save(tmp_path / "a.png", exif=exif)
    assert read_image(tmp_path / "a.png", 1)[..., 0].tolist() == [[4, 1], [5, 2], [6, 3]]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    (tmp_path / "a.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(InvalidArgument, match="more than 120,000,000 pixels"):
        read_image(tmp_path / "a.pgm", 3)


@pytest.mark.parametrize("method", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("size", [(5, 4), (29, 31)])
def test_resizing_samples_as_paddles_interpolate_does(oracle, method, size):
    image = np.random.default_rng(0).random((13, 17, 3), np.float32)
    batch = oracle.to_tensor(image.transpose(2, 0, 1)[None])
    expected = oracle.nn.functional.interpolate(batch, size, mode=method).numpy()[0]
    actual = resize(image, size[1], size[0], method, "cv2").transpose(2, 0, 1)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_the_evaluation_transforms():
    image = np.arange(4 * 8 * 3, dtype=np.uint8).reshape(4, 8, 3)
    steps = [
        transforms.ResizeImage(resize_short=4),
        transforms.CropImage(2),
        transforms.NormalizeImage(0.5, (1, 2, 3), (2, 2, 2)),
    ]
    expected = (image[1:3, 3:5] * 0.5 - [1, 2, 3]) / 2
    assert (
        transforms.transformed(image, steps, None).tolist() == expected.transpose(2, 0, 1).tolist()
    )


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 300, 3), (300, 2, 3), (40, 50, 3)])
def test_a_random_crop_fits_any_image(shape):
    crop, rng = transforms.RandCropImage(8), np.random.default_rng(0)
    for _ in range(20):
        assert crop(np.full(shape, 7, np.uint8), rng).tolist() == [[[7] * 3] * 8] * 8


def test_mixup_blends_images_and_labels_alike():
    labels = np.arange(6)
    images, rows = transforms.MixupOperator(2)(labels * 1.0, labels, 6, np.random.default_rng(0))
    np.testing.assert_allclose(rows @ labels, images, rtol=1e-6)
    assert rows.max(axis=1).min() < 1


def test_class_names_may_hold_spaces_and_commas(tmp_path):
    (tmp_path / "names.txt").write_text("0 tench, Tinca tinca\r\n\r\n1\t金鱼", encoding="utf-16")
    assert read_class_names(tmp_path / "names.txt") == {0: "tench, Tinca tinca", 1: "金鱼"}


def test_two_short_class_names_in_gbk(tmp_path):
    (tmp_path / "names.txt").write_bytes("0 猫\n1 狗\n".encode("gbk"))
    assert read_class_names(tmp_path / "names.txt") == {0: "猫", 1: "狗"}
