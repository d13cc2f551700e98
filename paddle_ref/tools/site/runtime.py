"""The Python that runs in the reader's browser: Pyodide, a few wheels, and this package."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from paddle_ref.core.errors import NotFound

FOLDER = "runtime"  # beside the folders of the languages
PYODIDE = "pyodide-314.0.8.tgz"
# Each file that is downloaded, with its SHA-256. A wheel's name holds its version.
PINS = {
    PYODIDE: "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "charset_normalizer-3.5.3-cp314-cp314-pyemscripten_2026_0_wasm32.whl": (
        "2e7fbd98443f28a5ed8004f0b058edcc4720a3d344adf007c0b7f1adbff2f59f"
    ),
    "cloudpickle-3.1.3-py3-none-any.whl": (
        "1654f4f18e416447210a63c5c25a135d65a292156aa5fa519dfa4baf7726dddb"
    ),
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl": (
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
    ),
    "protobuf-7.37.1-py3-none-any.whl": (
        "4bd055200f6efc2ce1a7bdfc73c9849092b2c12b3a3f6be4d39cc1d1c4a7331d"
    ),
    "rich-15.0.0-py3-none-any.whl": (
        "33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb"
    ),
    "threadpoolctl-3.8.0-py3-none-any.whl": (
        "f1b49c82704d50f13ffae019c727b0fa4f6791a58f48f06a09c45face1be66da"
    ),
}
_FOR_PYODIDE = ["--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32"]
_OF_PYODIDE = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_OWN = Path(__file__).with_name("browser")
TIME_LIMIT = 300  # seconds, for one download


def downloads() -> Path:
    """The folder that holds every pinned file. What it lacks is downloaded now."""
    cache = Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "paddle_ref", "browser"
    )
    if missing := [name for name in PINS if not _is_pinned(cache / name)]:
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _download(missing, Path(scratch))
                for name in missing:
                    if not _is_pinned(Path(scratch, name)):
                        raise NotFound(f"the download {name} does not have the pinned checksum")
                    Path(scratch, name).replace(cache / name)
        except OSError as error:
            raise NotFound(f"{cache} cannot be written ({error.strerror})") from None
    return cache


def _is_pinned(path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == PINS[path.name]


def _download(names: Sequence[str], folder: Path) -> None:
    if PYODIDE in names:
        if not (npm := shutil.which("npm")):
            raise NotFound("npm is not installed")
        package = PYODIDE.removesuffix(".tgz").replace("-", "@")
        _call("npm", [npm, "pack", package, "--ignore-scripts", "--fetch-retries=0"], folder)
    if wheels := ["==".join(name.split("-")[:2]) for name in names if name != PYODIDE]:
        options = ["--no-deps", "--only-binary", ":all:", "--retries", "1", *_FOR_PYODIDE]
        _call("pip", [sys.executable, "-m", "pip", "download", *options, *wheels], folder)


def _call(client: str, command: Sequence[str], folder: Path) -> None:
    try:
        subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=TIME_LIMIT)
    except subprocess.SubprocessError:
        raise NotFound(
            f"{client} could not download its files, perhaps for want of a network"
        ) from None


def write_runtime(folder: Path, package: Path) -> None:
    cache, wheels = downloads(), [name for name in PINS if name != PYODIDE]
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(cache / PYODIDE) as archive:
        for name in _OF_PYODIDE:
            member = archive.extractfile(f"package/{name}")
            (folder / name).write_bytes(member.read() if member else b"")
    for path in [*(cache / name for name in wheels), _OWN / "worker.js", _OWN / "session.py"]:
        shutil.copyfile(path, folder / path.name)
    (folder / "wheels.json").write_text(json.dumps(wheels), encoding="utf-8")
    with zipfile.ZipFile(folder / "paddle_ref.zip", "w") as zipped:
        for path in sorted(package.rglob("*")):
            inner = path.relative_to(package.parent)
            if path.is_file() and not {"__pycache__", "_pages"} & {*inner.parts}:
                # A ZipInfo has a fixed date, so that the same source gives the same file.
                zipped.writestr(
                    zipfile.ZipInfo(inner.as_posix()), path.read_bytes(), zipfile.ZIP_DEFLATED
                )
