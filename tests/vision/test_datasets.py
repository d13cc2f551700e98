import gzip
import io
import os
import pickle
import struct
import tarfile

import numpy as np
import pytest
from PIL import Image

from paddle_ref.vision import datasets

PIXELS = np.random.default_rng(0).integers(0, 256, (100, 3072), "uint8")
LABELS = np.arange(100, dtype="uint8") % 10
BATCH = {b"data": PIXELS[:4], b"labels": [3, 1, 4, 1]}


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_mnist(folder, part="train", pack=gzip.compress):
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / f"{part}-images-idx3-ubyte.gz", folder / f"{part}-labels-idx1-ubyte.gz"
    for path, array in zip(paths, [PIXELS[:, :784].reshape(-1, 28, 28), LABELS], strict=True):
        path.write_bytes(pack(idx(array)))
    return paths


def write_cifar(folder, **members):
    path = folder / "cifar-10-python.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(f"cifar-10-batches-py/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def assert_same_samples(ours, real):
    assert len(ours) == len(real) > 0
    for index in range(len(real)):
        for field, expected in zip(ours[index], real[index], strict=True):
            assert isinstance(field, type(expected))
            np.testing.assert_array_equal(np.asarray(field), np.asarray(expected), strict=True)


@pytest.mark.parametrize("transform", [None, lambda image: np.asarray(image) // 2])
@pytest.mark.parametrize("backend", [None, "cv2"])
def test_the_archives_give_paddles_samples(oracle, tmp_path, backend, transform):
    other = pickle.dumps({b"data": PIXELS[4:6], b"labels": [5, 9]})
    cifar = write_cifar(
        tmp_path, data_batch_2=other, data_batch_1=pickle.dumps(BATCH), test_batch=other
    )
    mnist = list(map(str, write_mnist(tmp_path)))
    for name, arguments in [
        ("MNIST", mnist),
        ("FashionMNIST", mnist),
        ("Cifar10", [str(cifar)]),
        ("Cifar10", [str(cifar), "test"]),
    ]:
        ours, real = (
            getattr(package, name)(*arguments, transform=transform, backend=backend)
            for package in (datasets, oracle.vision.datasets)
        )
        assert_same_samples(ours, real)


def test_files_are_found_in_paddles_cache_or_named(tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    write_mnist(tmp_path / ".cache/paddle/dataset/fashion-mnist", "t10k", pack=bytes)
    assert len(datasets.FashionMNIST(mode="test")) == 100
    with pytest.raises(FileNotFoundError, match=r"mnist.train-images.*never downloads.*image_path"):
        datasets.MNIST()
    with pytest.raises(FileNotFoundError, match=r"cifar.cifar-10-python.*data_file"):
        datasets.Cifar10()
    with pytest.raises(FileNotFoundError, match=r"no file .*absent"):
        datasets.Cifar10(tmp_path / "absent")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:-3], "cut short"),
        (lambda data: b"", "cut short"),
        (lambda data: data[:500] + bytes(9) + data[509:], "damaged"),
        (lambda data: b"<html>Not found</html>", "not an IDX file|not a tar archive"),
    ],
)
def test_a_spoilt_file_is_named(tmp_path, spoil, message):
    images, labels = write_mnist(tmp_path)
    cifar = write_cifar(tmp_path, data_batch_1=pickle.dumps(BATCH))
    for path, load in [(images, lambda p: datasets.MNIST(p, labels)), (cifar, datasets.Cifar10)]:
        path.write_bytes(spoil(path.read_bytes()))
        with pytest.raises(ValueError, match=f"{path.name}.*({message})"):
            load(path)


def test_mnist_files_must_fit_together(tmp_path):
    images, labels = write_mnist(tmp_path)
    with pytest.raises(ValueError, match="not an IDX file of images"):
        datasets.MNIST(labels, images)
    labels.write_bytes(idx(LABELS[:7]))
    with pytest.raises(ValueError, match="7 labels for 100 images"):
        datasets.MNIST(images, labels)
    images.write_bytes(struct.pack(">4I", 0x803, 2**31, 28, 28))
    with pytest.raises(ValueError, match="1 GiB"):
        datasets.MNIST(images, labels)


# The opcodes that Python 2 wrote for the published batches, here for one image.
PYTHON_2_BATCH = (
    b"\x80\x02}(U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
    b"(K\x01K\x01M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
    b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T\x00\x0c\x00\x00"
    + PIXELS[0].tobytes()
    + b"tbU\x06labels]K\x03au."
)


@pytest.mark.parametrize(
    "pickled",
    [
        PYTHON_2_BATCH,
        *(pickle.dumps(BATCH, protocol) for protocol in (2, 4)),
        pickle.dumps({"data": np.asfortranarray(PIXELS[:2]), "labels": np.array([3, 1])}),
        pickle.dumps({"data": PIXELS[:2], "labels": list(np.array([3, 1]))}),
    ],
    ids=["python 2", "protocol 2", "protocol 4", "arrays", "scalars"],
)
def test_cifar_batches_of_python_2_and_3_load(tmp_path, pickled):
    image, label = datasets.Cifar10(write_cifar(tmp_path, data_batch_1=pickled))[0]
    assert label == 3
    np.testing.assert_array_equal(np.asarray(image).transpose(2, 0, 1).ravel(), PIXELS[0])


def test_cifar100_has_the_fine_labels(tmp_path):
    batch = {b"data": BATCH[b"data"][:1], b"fine_labels": [99], b"coarse_labels": [19]}
    assert datasets.Cifar100(write_cifar(tmp_path, test=pickle.dumps(batch)), "test")[0][1] == 99


def test_a_cifar_batch_cannot_run_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for data, message in [
        (MakesFolder(), "mkdir"),
        (np.array([None]), "object"),
        (None, "lacks the data"),
        (PIXELS[:, :5], r"shape \[100, 5\]"),
    ]:
        archive = write_cifar(tmp_path, data_batch_1=pickle.dumps(BATCH | {b"data": data}))
        with pytest.raises(ValueError, match=f"data_batch_1.*{message}"):
            datasets.Cifar10(archive)
    assert not (tmp_path / "made").exists()


@pytest.fixture
def photos(tmp_path):
    photo = Image.fromarray(PIXELS[0].reshape(32, 32, 3))
    for name, mode in {
        "猫 cat/grey.png": "L",
        "猫 cat/more/alpha.png": "RGBA",
        "dog/print.JPG": "CMYK",
        "dog/palette.bmp": "P",
        "loose.png": "RGB",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        photo.convert(mode).save(tmp_path / name)
    (tmp_path / "dog/notes.txt").write_text("no image")
    (tmp_path / "empty").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    "options", [{}, {"transform": np.asarray}, {"loader": str, "extensions": (".txt", ".bmp")}]
)
def test_a_folder_gives_paddles_samples(oracle, photos, options):
    ours = datasets.DatasetFolder(photos, **options)
    real = oracle.vision.datasets.DatasetFolder(str(photos), **options)
    for attribute in ("classes", "class_to_idx", "samples", "targets"):
        assert getattr(ours, attribute) == getattr(real, attribute)
    assert_same_samples(ours, real)


def test_is_valid_file_chooses_the_files(photos):
    folder = datasets.DatasetFolder(photos, str, is_valid_file=lambda path: path.endswith("txt"))
    assert list(folder) == [(str(photos / "dog/notes.txt"), 0)]


def test_a_16_bit_image_keeps_its_shades(photos):
    Image.fromarray(np.full((1, 1), 0x8000, "uint16")).save(photos / "dog/a.png")
    (photos / "dog/._a.png").write_bytes(b"left by macOS")
    assert datasets.DatasetFolder(photos)[0][0].getpixel((0, 0)) == (128, 128, 128)


def test_a_folders_faults_are_named(photos):
    with pytest.raises(FileNotFoundError, match="absent"):
        datasets.DatasetFolder(photos / "absent")
    with pytest.raises(RuntimeError, match="a folder of files for each class"):
        datasets.DatasetFolder(photos / "dog")
    path = photos / "dog/palette.bmp"
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(OSError, match=r"palette\.bmp cannot be read"):
        datasets.DatasetFolder(photos)[0]
