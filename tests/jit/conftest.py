import numpy as np
import pytest


@pytest.fixture(scope="session")
def real_model(oracle):
    """``real_model(prefix)`` runs inputs through real Paddle's predictor, as it comes."""

    def load(prefix, onednn=True):
        config = oracle.inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
        config.disable_glog_info()
        if not onednn:
            config.disable_mkldnn()
        predictor = oracle.inference.create_predictor(config)

        def run(inputs):
            for name, array in zip(predictor.get_input_names(), inputs, strict=True):
                predictor.get_input_handle(name).copy_from_cpu(np.array(array, order="C"))
            predictor.run()
            names = predictor.get_output_names()
            return [predictor.get_output_handle(name).copy_to_cpu() for name in names]

        return run

    return load


@pytest.fixture(scope="session")
def real(real_model):
    return lambda prefix, inputs, onednn=True: real_model(prefix, onednn)(inputs)
