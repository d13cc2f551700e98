"""Running the scripts beside this file, each in a process of its own, here or on real Paddle."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from listed import MODELS, WHEELS

HERE = Path(__file__).parent
FULL_WIDTH = {"XPU_PADDLE_FC_FLOAT": "1"}  # the XPU then multiplies in float32


def environment(source, home):
    """A suite cannot download: its home is empty, and each proxy is one that nothing can use."""
    paths = os.pathsep.join(map(str, dict.fromkeys([source.folder, WHEELS])))
    proxies = {f"{scheme}_proxy": "offline://" for scheme in ("http", "https", "all")}
    switches = {"HF_HUB_OFFLINE": "1", "NO_ALBUMENTATIONS_UPDATE": "1", "OMP_NUM_THREADS": "1"}
    return (
        os.environ
        | proxies
        | switches
        | {"PYTHONPATH": paths, "HOME": str(home), "no_proxy": ""}
        | {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")}
    )


def run(source, folder, device, script, *arguments, engine=(), timeout=900, **settings):
    """Without a ``device``, on plain Paddle. Otherwise this returns the report of ``run``."""
    folder.mkdir(parents=True, exist_ok=True)
    report = folder / "report.json"
    ours = ["-m", "paddle_ref", "run", *engine, "--device", device, "--report", report]
    done = subprocess.run(
        [sys.executable, *map(str, [*(ours if device else []), HERE / script, *arguments])],
        cwd=folder,
        env=environment(source, folder) | settings,
        capture_output=True,
        errors="replace",
        timeout=timeout,
    )
    if done.returncode:
        raise RuntimeError(f"{script} failed on {device or 'Paddle'}:\n{done.stderr[-3000:]}")
    return json.loads(report.read_text(encoding="utf-8")) if device else None


def train(name, folder, device=None, *options, **settings):
    report = run(MODELS[name], folder, device, "step.py", name, folder, *options, **settings)
    return report, dict(np.load(folder / "step.npz"))


def serve(name, export, folder, device=None, **settings):
    report = run(MODELS[name], folder, device, "serve.py", export, folder, **settings)
    return report, list(np.load(folder / "outputs.npz").values())


def gradient_error(ours, real):
    """The distance between the two gradients, as a share of the length of Paddle's."""
    keys = sorted((ours.keys() | real.keys()) - {"loss"})
    a, b = (np.concatenate([each[key] for key in keys]).astype(float) for each in (ours, real))
    return np.linalg.norm(a - b) / np.linalg.norm(b)
