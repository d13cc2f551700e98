import contextlib
import shutil
import sys
from pathlib import Path

import pytest

from paddle_ref.tools.trainer.config import load_config
from paddle_ref.tools.trainer.sample_data import write_digits

MODELS = """
import paddle
from paddle import nn

def Net(class_num, dropout=0.2):
    body = nn.Conv2D(3, 4, 4, 4), nn.BatchNorm2D(4), nn.ReLU(), nn.Flatten(), nn.Dropout(dropout)
    return nn.Sequential(*body, nn.Linear(256, class_num))

class Plain(nn.Layer):
    def __init__(self, num_classes):
        super().__init__()
        self.fc = nn.Linear(3 * 32 * 32, num_classes)

    def forward(self, x):
        return {"logits": self.fc(paddle.flatten(x, 1)) / 30}

def Faulty():
    return nn.Conv9D()
"""
AUGMENTED = "[{RandCropImage: {size: 32, scale: [0.7, 1]}}, {RandFlipImage: }, {NormalizeImage: }]"
SHRUNK = [
    "Arch.name=models.py:Net",
    "Global.epochs=2",
    "Global.save_interval=1",
    "Global.print_batch_step=1",
    "DataLoader.Train.sampler.batch_size=12",
    "DataLoader.Train.sampler.drop_last=False",
    f"DataLoader.Train.dataset.transform_ops={AUGMENTED}",
]


class Job:
    """A folder with 40 training images and 21 for evaluation: two epochs of four steps."""

    path = Path("digits/ResNet50.yaml")

    def config(self, *overrides, command="train"):
        return load_config(self.path, [*SHRUNK, *overrides], command)

    def arguments(self, *overrides):
        return ["-c", str(self.path), *(w for o in [*SHRUNK, *overrides] for w in ("-o", o))]


@pytest.fixture(scope="session")
def few_digits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    with contextlib.chdir(folder):
        write_digits()
    for name, count in {"train_list.txt": 40, "val_list.txt": 21}.items():
        path = folder / "digits" / name
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:count]))
    for image in sorted((folder / "digits" / "images").iterdir())[101:]:
        image.unlink()
    (folder / "models.py").write_text(MODELS)
    return folder


@pytest.fixture
def job(few_digits, tmp_path, monkeypatch):
    shutil.copytree(few_digits, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return Job()
