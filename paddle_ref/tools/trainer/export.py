"""``paddle-ref export``: the classifier as an inference model, which gives each class's score."""

import paddle_ref as paddle
from paddle_ref.nn import Layer
from paddle_ref.tools.trainer import models, session
from paddle_ref.tools.trainer.config import Config
from paddle_ref.tools.trainer.weights import starting_weights


class Classifier(Layer):
    def __init__(self, model: Layer) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return paddle.nn.functional.softmax(models.logits_of(self.model(x)))


def export(config: Config) -> None:
    shape, prefix = config.Global.image_shape, config.Global.save_inference_dir / "inference"
    with session.session(config):
        weights = starting_weights(config)
        model = session.trained_model(config, weights, may_be_random=True)
        paddle.jit.save(Classifier(model), prefix, [paddle.static.InputSpec([None, *shape])])
    if weights is None:  # as in PaddleClas; random weights are enough for an audit or a timing
        best = session.output_folder(config) / "best_model"
        session.warn(
            f"The weights are random. Name yours, as in -o Global.pretrained_model={best}."
        )
    print(
        f"Exported {models.short_name(config.Arch)} to {prefix}.json and {prefix}.pdiparams. "
        f"The input x is float32 {[-1, *shape]}."
    )
