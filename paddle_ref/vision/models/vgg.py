"""VGG (Simonyan and Zisserman, 2014)."""

from typing import Any

from paddle_ref import nn
from paddle_ref.eager.ops.manipulation import flatten
from paddle_ref.eager.tensor import Tensor
from paddle_ref.vision.models.pretrained import with_weights

# The channels of each convolution. Every stage ends by halving the image.
VGG16_STAGES = ([64] * 2, [128] * 2, [256] * 3, [512] * 3, [512] * 3)


class VGG(nn.Layer):
    """A classifier on top of ``features``, which must give 512 channels."""

    def __init__(self, features: nn.Layer, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool
        self.features = features
        if with_pool:
            self.avgpool = nn.AdaptiveAvgPool2D((7, 7))
        if num_classes > 0:
            self.classifier = nn.Sequential(
                *(nn.Linear(512 * 7 * 7, 4096), nn.ReLU(), nn.Dropout()),
                *(nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout()),
                nn.Linear(4096, num_classes),
            )

    def forward(self, x: Tensor) -> Tensor:
        x = self.features(x)
        if self.with_pool:
            x = self.avgpool(x)
        return self.classifier(flatten(x, 1)) if self.num_classes > 0 else x


def vgg16(pretrained: bool = False, batch_norm: bool = False, **kwargs: Any) -> VGG:
    """Build a ``VGG`` with 16 layers. ``pretrained`` loads its weights from the local cache."""
    features, inputs = nn.Sequential(), 3
    for stage in VGG16_STAGES:
        for outputs in stage:
            features.append(nn.Conv2D(inputs, outputs, 3, padding=1))
            if batch_norm:
                features.append(nn.BatchNorm2D(outputs))
            features.append(nn.ReLU())
            inputs = outputs
        features.append(nn.MaxPool2D(2, 2))
    return with_weights(VGG(features, **kwargs), "vgg16_bn" if batch_norm else "vgg16", pretrained)
