"""Models of PaddleSeg."""

import paddle
from paddleseg import models
from paddleseg.models import backbones, losses
from trial import image_trial, normal, whole


def _deeplab():
    backbone = backbones.ResNet50_vd(output_stride=8, multi_grid=[1, 2, 4])
    return models.DeepLabV3P(4, backbone, backbone_indices=[0, 3], aspp_ratios=[1, 12, 24, 36])


LISTED = {
    "U-Net": lambda: models.UNet(4),
    "DeepLabV3+": _deeplab,
    "PP-LiteSeg": lambda: models.PPLiteSeg(4, backbones.STDC1()),
}


def build(name):
    model, images, labels = LISTED[name](), normal(4, 3, 64, 64), whole(0, 4, 4, 64, 64)
    # The suite's plain cross-entropy multiplies floats by integers, which Paddle 3.3.1 refuses.
    criterion = losses.BootstrappedCrossEntropyLoss(min_K=1000, loss_th=0.3)

    def loss():
        outputs = model(paddle.to_tensor(images))
        return sum(criterion(logits, paddle.to_tensor(labels)) for logits in outputs)

    return image_trial(model, loss, images, fixed_size=False)
