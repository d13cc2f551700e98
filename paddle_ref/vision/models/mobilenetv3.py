"""MobileNetV3 (Howard et al., 2019)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddle_ref import nn
from paddle_ref.eager.ops.manipulation import flatten
from paddle_ref.eager.tensor import Tensor
from paddle_ref.vision.models.pretrained import with_weights


class Block(NamedTuple):
    """A row of the paper's tables 1 and 2."""

    kernel: int
    expanded: int
    outputs: int
    excites: bool
    activation: type[nn.Layer]
    stride: int


SMALL = (
    Block(3, 16, 16, True, nn.ReLU, 2),
    Block(3, 72, 24, False, nn.ReLU, 2),
    Block(3, 88, 24, False, nn.ReLU, 1),
    Block(5, 96, 40, True, nn.Hardswish, 2),
    Block(5, 240, 40, True, nn.Hardswish, 1),
    Block(5, 240, 40, True, nn.Hardswish, 1),
    Block(5, 120, 48, True, nn.Hardswish, 1),
    Block(5, 144, 48, True, nn.Hardswish, 1),
    Block(5, 288, 96, True, nn.Hardswish, 2),
    Block(5, 576, 96, True, nn.Hardswish, 1),
    Block(5, 576, 96, True, nn.Hardswish, 1),
)
LARGE = (
    Block(3, 16, 16, False, nn.ReLU, 1),
    Block(3, 64, 24, False, nn.ReLU, 2),
    Block(3, 72, 24, False, nn.ReLU, 1),
    Block(5, 72, 40, True, nn.ReLU, 2),
    Block(5, 120, 40, True, nn.ReLU, 1),
    Block(5, 120, 40, True, nn.ReLU, 1),
    Block(3, 240, 80, False, nn.Hardswish, 2),
    Block(3, 200, 80, False, nn.Hardswish, 1),
    Block(3, 184, 80, False, nn.Hardswish, 1),
    Block(3, 184, 80, False, nn.Hardswish, 1),
    Block(3, 480, 112, True, nn.Hardswish, 1),
    Block(3, 672, 112, True, nn.Hardswish, 1),
    Block(5, 672, 160, True, nn.Hardswish, 2),
    Block(5, 960, 160, True, nn.Hardswish, 1),
    Block(5, 960, 160, True, nn.Hardswish, 1),
)


def rounded_channels(wanted: float) -> int:
    """The nearest multiple of 8, or the next one if that would lose more than a tenth."""
    nearest = max(int(wanted + 4) // 8, 1) * 8
    return nearest if nearest >= 0.9 * wanted else nearest + 8


class ConvNormActivation(nn.Sequential):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        activation: type[nn.Layer] | None,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
    ) -> None:
        super().__init__(
            nn.Conv2D(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias_attr=False),
            nn.BatchNorm2D(outputs, momentum=0.99, epsilon=0.001),
            *([activation()] if activation else []),
        )


class SqueezeExcitation(nn.Layer):
    """Weighs each channel by a gate that sees the averages of all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        squeezed = rounded_channels(channels // 4)
        self.avgpool = nn.AdaptiveAvgPool2D(1)
        self.fc1, self.fc2 = nn.Conv2D(channels, squeezed, 1), nn.Conv2D(squeezed, channels, 1)
        self.activation, self.scale_activation = nn.ReLU(), nn.Hardsigmoid()

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self.activation(self.fc1(self.avgpool(x)))
        return self.scale_activation(self.fc2(squeezed)) * x


class InvertedResidual(nn.Layer):
    """Widen, filter each channel alone, excite, and narrow again."""

    def __init__(self, inputs: int, block: Block) -> None:
        super().__init__()
        wide = block.expanded
        self._adds_input = block.stride == 1 and inputs == block.outputs
        if wide != inputs:
            self.expand_conv = ConvNormActivation(inputs, wide, block.activation)
        self.bottleneck_conv = ConvNormActivation(
            wide, wide, block.activation, block.kernel, block.stride, groups=wide
        )
        if block.excites:
            self.mid_se = SqueezeExcitation(wide)
        self.linear_conv = ConvNormActivation(wide, block.outputs, None)

    def forward(self, x: Tensor) -> Tensor:
        branch = x
        for step in self.children():
            branch = step(branch)
        return x + branch if self._adds_input else branch


class MobileNetV3(nn.Layer):
    """``scale`` multiplies the channels. With ``num_classes=0`` it returns the feature maps."""

    def __init__(
        self, blocks: Sequence[Block], hidden: int, scale: float, num_classes: int, with_pool: bool
    ) -> None:
        super().__init__()
        self.scale, self.num_classes, self.with_pool = scale, num_classes, with_pool
        inputs = rounded_channels(16 * scale)
        self.conv = ConvNormActivation(3, inputs, nn.Hardswish, kernel=3, stride=2)
        self.blocks = nn.Sequential()
        for block in blocks:
            expanded = rounded_channels(block.expanded * scale)
            outputs = rounded_channels(block.outputs * scale)
            scaled = block._replace(expanded=expanded, outputs=outputs)
            self.blocks.append(InvertedResidual(inputs, scaled))
            inputs = outputs
        self.lastconv_out_channels, self.last_channel = 6 * inputs, rounded_channels(hidden * scale)
        self.lastconv = ConvNormActivation(inputs, self.lastconv_out_channels, nn.Hardswish)
        if with_pool:
            self.avgpool = nn.AdaptiveAvgPool2D(1)
        if num_classes > 0:
            self.classifier = nn.Sequential(
                nn.Linear(self.lastconv_out_channels, self.last_channel),
                nn.Hardswish(),
                nn.Dropout(0.2),
                nn.Linear(self.last_channel, num_classes),
            )

    def forward(self, x: Tensor) -> Tensor:
        x = self.lastconv(self.blocks(self.conv(x)))
        if self.with_pool:
            x = self.avgpool(x)
        return self.classifier(flatten(x, 1)) if self.num_classes > 0 else x


class MobileNetV3Small(MobileNetV3):
    """The small MobileNetV3 image classifier. ``scale`` multiplies the numbers of channels."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(SMALL, 1024, scale, num_classes, with_pool)


class MobileNetV3Large(MobileNetV3):
    """The large MobileNetV3 image classifier. ``scale`` multiplies the numbers of channels."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(LARGE, 1280, scale, num_classes, with_pool)


def mobilenet_v3_small(
    pretrained: bool = False, scale: float = 1.0, **kwargs: Any
) -> MobileNetV3Small:
    """Build a ``MobileNetV3Small``. ``pretrained`` loads its weights from the local cache."""
    model = MobileNetV3Small(scale, **kwargs)
    return with_weights(model, f"mobilenet_v3_small_x{float(scale)}", pretrained)


def mobilenet_v3_large(
    pretrained: bool = False, scale: float = 1.0, **kwargs: Any
) -> MobileNetV3Large:
    """Build a ``MobileNetV3Large``. ``pretrained`` loads its weights from the local cache."""
    model = MobileNetV3Large(scale, **kwargs)
    return with_weights(model, f"mobilenet_v3_large_x{float(scale)}", pretrained)
