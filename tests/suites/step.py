"""``step.py MODEL FOLDER [--export]``: one training step of a listed model, with its suite's code.

It writes the loss and a sample of each gradient to ``FOLDER/step.npz``.
"""

import importlib
import sys
from pathlib import Path

import numpy as np
import paddle
from listed import MODELS
from trial import make_repeatable

SAMPLES = 512  # of each gradient


def main(name, folder, *options):
    trial = importlib.import_module(MODELS[name].module).build(name)
    make_repeatable(trial.model)
    descent = paddle.optimizer.Momentum(1e-6, parameters=trial.model.parameters())
    trial.model.train()
    loss = trial.loss()
    loss.backward()
    results = {"loss": loss.numpy().sum()}
    for key, parameter in trial.model.named_parameters():
        if parameter.grad is not None and not parameter.stop_gradient:
            values = parameter.grad.numpy().ravel()
            results[key] = values[:: len(values) // SAMPLES + 1]
    descent.step()
    np.savez(Path(folder, "step.npz"), **results)
    if "--export" in options:
        export(trial, folder, with_eager=name == "PP-YOLOE+")


def export(trial, folder, with_eager):
    """Untrained statistics would make every output alike, so they first become the batch's."""
    for layer in trial.model.sublayers():
        if hasattr(layer, "_variance"):
            layer._momentum = 0.0
    with paddle.no_grad():
        trial.loss()
        for name, weight in trial.model.named_parameters():
            # Untrained heads give many boxes a score of 1, and rounding would break the ties.
            if any(head in name for head in ("bbox_score", "rpn_rois_score", "rpn_rois_delta")):
                weight.set_value(weight * 0.05)
    trial.model.eval()
    if with_eager:  # Paddle's predictor cannot say what this export must give
        batch = dict(zip(trial.specs[0], map(paddle.to_tensor, trial.example), strict=True))
        np.savez(Path(folder, "eager.npz"), *(x.numpy() for x in trial.model(batch).values()))
    static = paddle.jit.to_static(trial.model, input_spec=trial.specs, full_graph=True)
    paddle.jit.save(static, str(Path(folder, "model")))
    np.savez(Path(folder, "inputs.npz"), *trial.example)


if __name__ == "__main__":
    main(*sys.argv[1:])
