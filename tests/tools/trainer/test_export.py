import json

import exports
import numpy as np
from support import assert_close, cli

import paddle_ref as paddle
from paddle_ref.importing.alias import as_paddle
from paddle_ref.tools.trainer.export import export
from paddle_ref.tools.trainer.models import build_model


def test_real_paddle_serves_the_exported_classifier(job, oracle, tmp_path):
    with as_paddle():
        model = build_model(job.config("Arch.name=models.py:Plain").Arch)
    paddle.save(model.state_dict(), "trained.pdparams")
    overrides = ["Arch.name=models.py:Plain", "Global.pretrained_model=trained"]
    overrides += ["Global.save_inference_dir=served", "Global.device=xpu"]
    done = cli("export", *job.arguments(*overrides))
    assert (done.returncode, done.stderr) == (0, "")
    assert "served/inference.json and served/inference.pdiparams" in done.stdout
    x = np.random.default_rng(0).normal(size=(7, 3, 32, 32)).astype("float32") * 30
    (scores,) = exports.paddle_outputs(oracle, tmp_path / "served", {"x": x}).values()
    assert_close(scores, paddle.nn.functional.softmax(model(paddle.to_tensor(x))["logits"]), 1e-5)


def test_without_weights_it_says_that_they_are_random(job, capsys, tmp_path):
    export(job.config(command="export"))
    assert "The weights are random" in capsys.readouterr().err
    assert json.loads((tmp_path / "inference/inference.json").read_text())["program"]
