"""``paddle-ref sample-data``: the bundled digits as image files, with label lists and a config."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from paddle_ref.core.errors import InvalidArgument

FOLDER = Path("digits")
_DATA = Path(__file__).resolve().parents[2] / "data"
_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def write_digits() -> str:
    if FOLDER.exists():
        raise InvalidArgument(f"{FOLDER} is already there. Move it away, or go to another folder.")
    table = np.loadtxt(_DATA / "digits.csv.gz", int, delimiter=",")
    lists: dict[str, list[str]] = {"train_list": [], "val_list": []}
    with tempfile.TemporaryDirectory(dir=".", prefix=".") as beside:
        draft = Path(beside, FOLDER)
        (draft / "images").mkdir(parents=True)
        for number, (*levels, label) in enumerate(table):
            name = f"images/{number:04}.png"
            grey = (np.reshape(levels, (8, 8)) * 255 // 16).astype(np.uint8)
            Image.fromarray(grey).save(draft / name)
            lists["train_list" if number % 5 else "val_list"].append(f"{name} {label}\n")
        lists["class_names"] = [f"{label} {name}\n" for label, name in enumerate(_NAMES)]
        for name, lines in lists.items():
            (draft / f"{name}.txt").write_text("".join(lines), encoding="utf-8")
        shutil.copyfile(_DATA / "digits.yaml", draft / "ResNet50.yaml")
        draft.rename(FOLDER)
    return (
        f"Wrote {len(lists['train_list']):,} training images, {len(lists['val_list'])} for "
        f"evaluation, and the config {FOLDER / 'ResNet50.yaml'}."
    )
