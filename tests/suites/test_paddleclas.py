"""PaddleClas's own scripts, from a checkout, on emulated cards."""

import re
import subprocess
import sys

import numpy as np
import pytest
from listed import CLAS_CHECKOUT
from runs import environment
from support import cli

import paddle_ref as paddle
from paddle_ref.distributed.mpi import HOW_TO_INSTALL, find_mpiexec

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(CLAS_CHECKOUT.why_absent), reason=str(CLAS_CHECKOUT.why_absent)),
]
ONE_CARD = ["-m", "paddle_ref", "run", "--device", "mlu"]
FOUR_CARDS = ["-m", "paddle_ref.distributed.launch", "--mlus", "0,1,2,3"]


@pytest.mark.parametrize("start, batch", [(ONE_CARD, 64), (FOUR_CARDS, 16)], ids=["one", "four"])
def test_it_trains_resumes_evaluates_and_exports(start, batch, tmp_path):
    if start is FOUR_CARDS and find_mpiexec() is None:
        pytest.skip(HOW_TO_INSTALL)

    def script(name, *settings, start=start):
        settings += ("Global.device=mlu", "Arch.name=PPLCNet_x0_25")
        settings += (f"DataLoader.Train.sampler.batch_size={batch}",)
        words = [CLAS_CHECKOUT.folder / f"tools/{name}.py", "-c", "digits/ResNet50.yaml"]
        words += [word for setting in settings for word in ("-o", setting)]
        done = subprocess.run(
            [sys.executable, *start, *words],
            cwd=tmp_path,
            env=environment(CLAS_CHECKOUT, tmp_path),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def averages(log, stage, figure):
        return list(
            map(float, re.findall(rf"\[{stage}\]\[[^]]*\]\[Avg\].*?{figure}: ([\d.]+)", log))
        )

    cli("sample-data", cwd=tmp_path)
    first = script("train", "Global.epochs=2")
    resumed = script("train", "Global.epochs=4", "Global.checkpoints=output/latest")
    losses = averages(first + resumed, "Train", "loss")
    assert len(losses) == 4 and losses[-1] < 0.9 * losses[0]
    evaluated = script("eval", "Global.pretrained_model=output/latest")
    # During training, each card evaluates with its own batch norm statistics, as in Paddle, but
    # only the first card's are saved. So four cards are compared with one, on the saved model.
    alone = resumed
    if start is FOUR_CARDS:
        alone = script("eval", "Global.pretrained_model=output/latest", start=ONE_CARD)
    assert averages(evaluated, "Eval", "top1") == [averages(alone, "Eval", "top1")[-1]]
    script("export_model", "Global.pretrained_model=output/latest", "Global.save_inference_dir=out")
    chances = paddle.jit.load(tmp_path / "out/inference")(paddle.rand([2, 3, 32, 32]))
    np.testing.assert_allclose(chances.sum(1).numpy(), [1, 1], 1e-5)
