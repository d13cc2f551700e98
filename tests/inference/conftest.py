import functools

import exports
import pytest


@pytest.fixture(scope="session")
def ocr_models():
    """The folders of the published PP-OCRv4 models, by "det", "cls" and "rec"."""
    return {name: exports.ocr_model(name) for name in exports.OCR_NAMES}


@pytest.fixture(scope="session")
def export(oracle, tmp_path_factory):
    """``export(make_layer, {"x": ([None, 4], "float32")}, ".pdmodel")`` is the program's path."""

    def save(make_layer, specs, suffix=".json"):
        prefix = tmp_path_factory.mktemp("export") / "model"
        return exports.export(oracle, make_layer, specs, prefix, suffix)

    return save


@pytest.fixture(scope="session")
def paddle_outputs(oracle):
    """``paddle_outputs(path, {"x": array})`` is what real Paddle's predictor gives, by name."""
    return functools.partial(exports.paddle_outputs, oracle)
