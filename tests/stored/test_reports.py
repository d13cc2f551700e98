"""Programs read our JSON. So each report keeps the keys and types that version 0.1.0 wrote.

That version ran these very commands to write the files in ``reports``. Never write them again.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from planted import FAULTS, install
from support import cli

HERE = Path(__file__).parent
SCRIPT = """\
import paddle

layer = paddle.nn.Linear(2, 2, paddle.nn.initializer.Assign([[-1.0, 0.0], [0.0, -1.0]]))
for _ in range(2):
    out = layer(paddle.to_tensor([[1e5, 0.01], [1, 2]]))
    paddle.nn.functional.relu(out.matmul(out.T).neg().log())
paddle.jit.load("inference")(paddle.ones([1, 2]))
"""
COMMANDS = {
    "run": "run --device xpu --report report.json script.py",
    "audit": "audit --device xpu --json inference",
    "audit_of_two_cards": "audit --device mlu --device xpu --json inference",
    "diff": "diff --device xpu --json script.py",
    "conform": "conform --device mlu --filter tanh --dtype float32,float64 --json",
    "conform_with_a_failure": "conform --device acme --filter tanh_grad --dtype float32 --json",
    "conform_with_a_known_difference": (
        "conform --device paddle:cpu --filter leaky_relu_grad --dtype float32 --json"
    ),
}


def report_of(name, folder):
    (folder / "script.py").write_text(SCRIPT)
    for path in HERE.glob("inference.*"):
        shutil.copy(path, folder)
    install(folder, FAULTS["a gradient is off by a factor"].source)
    paths = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    done = cli(*COMMANDS[name].split(), cwd=folder, PYTHONPATH=paths, XPU_BLACK_LIST="relu")
    assert done.returncode in (0, 1), done.stderr
    return (folder / "report.json").read_text() if name == "run" else done.stdout


def fields(value, path=""):
    """The path of each key, and that of each value but null together with its type."""
    yield path
    if value is not None:
        yield f"{path}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, member in value.items():
            key = "SENTENCE" if key.endswith(".") else key  # an explanation may be reworded
            yield from fields(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from fields(member, f"{path}[]")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_keeps_every_key_and_its_type(name, tmp_path):
    stored = json.loads((HERE / "reports" / f"{name}.json").read_text())
    fresh = json.loads(report_of(name, tmp_path))
    assert fresh["format"] == stored["format"]
    assert set(fields(stored)) - set(fields(fresh)) == set()
