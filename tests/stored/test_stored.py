"""Files that version 0.1.0 wrote must open in every later one. Never write them again.

The model is Linear(2, 2) and ReLU. It began with the weight [[1, 2], [3, -4]] and biases of 0.5,
and took one step of Momentum(0.25, 0.5) on the sum of its outputs for [[1, 1]].
"""

import json
from pathlib import Path

from support import cli

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.tools.run.text import as_text
from paddle_ref.tools.trainer import checkpoints

HERE = Path(__file__).parent


def test_the_exported_model_runs():
    predictor = paddle.inference.create_predictor(paddle.inference.Config(HERE / "inference"))
    assert predictor.get_input_names() == ["x"]
    (out,) = predictor.run([paddle.to_tensor([[1.0, 1.0], [2.0, 0.0]])])
    assert out.tolist() == [[3.75, 0], [1.75, 4.5]]


def test_the_checkpoint_resumes():
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU())
    optimizer = paddle.optimizer.Momentum(0.25, 0.5, parameters=model.parameters())
    model.set_state_dict(paddle.load(str(HERE / "latest.pdparams")), strict=True)
    optimizer.set_state_dict(paddle.load(str(HERE / "latest.pdopt")))
    model(paddle.ones([1, 2])).sum().backward()
    optimizer.step()
    assert model[0].weight.tolist() == [[0.375, 2], [2.375, -4]]
    progress = checkpoints.read_progress(HERE / "latest")
    assert (progress.epoch, progress.step, progress.metric) == (3, 2, 0.75)
    assert progress.history == [{"loss": 1.5}]


def test_a_report_still_prints_and_keeps_its_fields(tmp_path):
    stored = json.loads((HERE / "report.json").read_text())
    assert "2 kernel calls, 1 fallback" in as_text(stored)
    (tmp_path / "script.py").write_text("import paddle\n\npaddle.ones([4]).logsumexp()\n")
    cli("run", "--device", "xpu", "--report", "report.json", "script.py", cwd=tmp_path)
    fresh = json.loads((tmp_path / "report.json").read_text())
    assert fresh.keys() >= stored.keys() and fresh["format"] == stored["format"]
    assert fresh["copies"].items() >= stored["copies"].items()
    for new, old in zip(fresh["ops"], stored["ops"], strict=True):
        assert new.items() >= old.items()
