"""Models of PaddleClas."""

import paddle
from paddleclas.ppcls.arch import build_model
from trial import image_trial, normal, whole

# The suite's name, the batch size and the image size.
LISTED = {
    "ResNet50": ("ResNet50", 4, 64),
    "VGG16": ("VGG16", 1, 224),
    "InceptionV4": ("InceptionV4", 2, 139),
    "MobileNetV3": ("MobileNetV3_small_x1_0", 4, 64),
    "PPLCNet": ("PPLCNet_x1_0", 4, 64),
    "PP-HGNet": ("PPHGNet_tiny", 4, 64),
}


def build(name):
    architecture, batch, size = LISTED[name]
    model = build_model({"Arch": {"name": architecture, "class_num": 10, "pretrained": False}})
    images, labels = normal(batch, 3, size, size), paddle.to_tensor(whole(0, 10, batch, 1))

    def loss():
        return paddle.nn.functional.cross_entropy(model(paddle.to_tensor(images)), labels)

    return image_trial(model, loss, images)
