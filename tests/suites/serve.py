"""``serve.py EXPORT FOLDER``: run what ``step.py`` exported, and write ``FOLDER/outputs.npz``."""

import sys
from pathlib import Path

import numpy as np
from paddle import inference

export, folder = map(Path, sys.argv[1:])
config = inference.Config(str(export / "model.json"), str(export / "model.pdiparams"))
config.disable_onednn()  # real Paddle crashes in it on several of these models
predictor = inference.create_predictor(config)
inputs = np.load(export / "inputs.npz").values()
for name, values in zip(predictor.get_input_names(), inputs, strict=True):
    predictor.get_input_handle(name).copy_from_cpu(values)
predictor.run()
handles = map(predictor.get_output_handle, predictor.get_output_names())
np.savez(folder / "outputs.npz", *(handle.copy_to_cpu() for handle in handles))
