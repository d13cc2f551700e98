"""``paddle.vision.models``. Layers have Paddle's names and order, so its checkpoints fit."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.vision.models.lenet import LeNet
from paddle_ref.vision.models.mobilenetv3 import (
    MobileNetV3Large,
    MobileNetV3Small,
    mobilenet_v3_large,
    mobilenet_v3_small,
)
from paddle_ref.vision.models.resnet import ResNet, resnet18, resnet34, resnet50
from paddle_ref.vision.models.vgg import VGG, vgg16

__getattr__ = _missing_names(globals())
