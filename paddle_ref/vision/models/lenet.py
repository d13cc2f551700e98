"""LeNet (LeCun et al., 1998), for grey images of 28 by 28 pixels."""

from paddle_ref import nn
from paddle_ref.eager.ops.manipulation import flatten
from paddle_ref.eager.tensor import Tensor


class LeNet(nn.Layer):
    """A small convolutional classifier. With ``num_classes=0`` it returns the feature maps."""

    def __init__(self, num_classes: int = 10) -> None:
        super().__init__()
        self.num_classes = num_classes
        self.features = nn.Sequential(
            *(nn.Conv2D(1, 6, 3, padding=1), nn.ReLU(), nn.MaxPool2D(2, 2)),
            *(nn.Conv2D(6, 16, 5), nn.ReLU(), nn.MaxPool2D(2, 2)),
        )
        if num_classes > 0:
            self.fc = nn.Sequential(
                nn.Linear(400, 120), nn.Linear(120, 84), nn.Linear(84, num_classes)
            )

    def forward(self, inputs: Tensor) -> Tensor:
        maps = self.features(inputs)
        return self.fc(flatten(maps, 1)) if self.num_classes > 0 else maps
