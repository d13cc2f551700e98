"""``paddle-ref infer``: the likeliest classes of each image, as one line of JSON."""

import json
from pathlib import Path

import numpy as np

import paddle_ref as paddle
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.trainer import session
from paddle_ref.tools.trainer.config import Config, InferSection, required
from paddle_ref.tools.trainer.data import generator_for
from paddle_ref.tools.trainer.images import SUFFIXES, read_image
from paddle_ref.tools.trainer.label_lists import read_class_names
from paddle_ref.tools.trainer.losses import likeliest_first
from paddle_ref.tools.trainer.models import logits_of
from paddle_ref.tools.trainer.transforms import transformed
from paddle_ref.tools.trainer.weights import starting_weights


def infer(config: Config) -> int:
    """A broken image is reported and the rest go on. Returns the exit status."""
    section: InferSection = required(config.Infer, "Infer")
    paths = _image_files(section.infer_imgs)
    names = _class_names(section.PostProcess.class_id_map_file)
    status = 0
    with session.session(config), paddle.no_grad():
        model = session.trained_model(config, starting_weights(config), may_be_random=False)
        for path in paths:  # one by one, so that no image's answer depends on another's
            try:
                image = read_image(path, config.Global.image_shape[0])
                rng = generator_for(config.Global.seed, "Infer")
                image = transformed(image, section.transforms, rng)
            except InvalidArgument as error:
                session.warn(str(error) if str(path) in str(error) else f"{path}: {error}")
                status = 2
                continue
            with session.casting(config, config.AMP.use_fp16_test):
                logits = logits_of(model(paddle.to_tensor(image[None]))).astype("float32")
            scores = paddle.nn.functional.softmax(logits).numpy()
            print(_answer(path, scores, section.PostProcess.topk, names), flush=True)
    return status


def _answer(path: Path, scores: np.ndarray, count: int, names: dict[int, str]) -> str:
    ids = likeliest_first(scores)[0, :count].tolist()
    answer = {
        "class_ids": ids,
        "scores": [round(float(scores[0, i]), 5) for i in ids],
        "file_name": str(path),
        "label_names": [names.get(i, str(i)) for i in ids] if names else [],
    }
    return json.dumps(answer, ensure_ascii=False)


def _image_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = [each for each in sorted(path.glob("*")) if each.suffix.lower() in SUFFIXES]
    found = [each for each in found if not each.name.startswith("._")]  # macOS's side files
    if not found:
        raise InvalidArgument(f"There is no image at {path}. Name one with -o Infer.infer_imgs=.")
    return found


def _class_names(path: Path | None) -> dict[int, str]:
    if path and not path.is_file():  # PaddleClas's configs name a file in its own repository
        session.warn(f"There is no {path}, so the classes have no names.")
        return {}
    return read_class_names(path) if path else {}
