"""What ``pretrained=True`` does."""

from typing import TypeVar

from paddle_ref.core.errors import InvalidType
from paddle_ref.nn import Layer
from paddle_ref.vision.cache import cached_file

Model = TypeVar("Model", bound=Layer)


def with_weights(model: Model, name: str, pretrained: bool) -> Model:
    """As in Paddle, a weight that does not fit, such as a new last layer, only gives a warning."""
    if isinstance(pretrained, str):
        raise InvalidType(
            f"pretrained must be True or False, but it is {pretrained!r}. "
            "To load a file, call set_state_dict(paddle.load(path))."
        )
    if pretrained:
        from paddle_ref.serialization import load

        path = cached_file("hapi/weights", f"{name}.pdparams", "pass pretrained=False")
        model.set_state_dict(load(str(path)))
    return model
