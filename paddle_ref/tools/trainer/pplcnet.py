"""PP-LCNet, with PaddleClas's state-dict keys, so that its weights load."""

from paddle_ref import ParamAttr, Tensor, nn
from paddle_ref.nn import functional as F
from paddle_ref.regularizer import L2Decay
from paddle_ref.tools.trainer.schema import Amount, Count, Share
from paddle_ref.vision.models.mobilenetv3 import rounded_channels

SCALES = (0.25, 0.35, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5)
# For each stage: its width, and the size of each block's depthwise convolution.
_STAGES = [(32, [3]), (64, [3, 3]), (128, [3, 3]), (256, [3, 5, 5, 5, 5, 5]), (512, [5, 5])]


class ConvNorm(nn.Layer):
    def __init__(
        self, inputs: int, outputs: int, size: int, stride: int, groups: int, rate: float
    ) -> None:
        super().__init__()
        own = ParamAttr(initializer=nn.initializer.KaimingNormal(), learning_rate=rate)
        scale, shift = (ParamAttr(regularizer=L2Decay(0.0), learning_rate=rate) for _ in range(2))
        self.conv = nn.Conv2D(
            inputs, outputs, size, stride, size // 2, 1, groups, weight_attr=own, bias_attr=False
        )
        self.bn = nn.BatchNorm2D(outputs, weight_attr=scale, bias_attr=shift)

    def forward(self, x: Tensor) -> Tensor:
        return F.hardswish(self.bn(self.conv(x)))


class SqueezeExcite(nn.Layer):
    """Scales each channel by a gate that looks at the whole image."""

    def __init__(self, width: int, rate: float) -> None:
        super().__init__()

        def pointwise(inputs: int, outputs: int) -> nn.Layer:
            weight, bias = (ParamAttr(learning_rate=rate) for _ in range(2))
            return nn.Conv2D(inputs, outputs, 1, weight_attr=weight, bias_attr=bias)

        self.conv1, self.conv2 = pointwise(width, width // 4), pointwise(width // 4, width)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.conv2(F.relu(self.conv1(F.adaptive_avg_pool2d(x, 1)))))


class Block(nn.Layer):
    def __init__(
        self, inputs: int, outputs: int, size: int, stride: int, is_gated: bool, rate: float
    ) -> None:
        super().__init__()
        self.dw_conv = ConvNorm(inputs, inputs, size, stride, inputs, rate)
        self.se = SqueezeExcite(inputs, rate) if is_gated else nn.Identity()
        self.pw_conv = ConvNorm(inputs, outputs, 1, 1, 1, rate)

    def forward(self, x: Tensor) -> Tensor:
        return self.pw_conv(self.se(self.dw_conv(x)))


class PPLCNet(nn.Layer):
    def __init__(
        self,
        scale: float,
        class_num: int,
        dropout_prob: Share = 0.2,
        class_expand: Count = 1280,
        lr_mult_list: tuple[Amount, Amount, Amount, Amount, Amount, Amount] = (1, 1, 1, 1, 1, 1),
    ) -> None:
        super().__init__()
        inputs = rounded_channels(16 * scale)
        self.conv1 = ConvNorm(3, inputs, 3, 2, 1, lr_mult_list[0])
        self.stages = []
        for stage, (width, sizes) in enumerate(_STAGES):
            blocks, outputs, rate = [], rounded_channels(width * scale), lr_mult_list[stage + 1]
            for position, size in enumerate(sizes):
                stride = 2 if stage > 0 and position == 0 else 1
                blocks.append(Block(inputs, outputs, size, stride, stage == 4, rate))
                inputs = outputs
            self.stages.append(self.add_sublayer(f"blocks{stage + 2}", nn.Sequential(*blocks)))
        self.last_conv = nn.Conv2D(inputs, class_expand, 1, bias_attr=False)
        self.dropout = nn.Dropout(dropout_prob, mode="downscale_in_infer")
        self.fc = nn.Linear(class_expand, class_num)

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv1(x)
        for stage in self.stages:
            x = stage(x)
        x = F.hardswish(self.last_conv(F.adaptive_avg_pool2d(x, 1)))
        return self.fc(self.dropout(x).flatten(1))
