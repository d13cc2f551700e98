"""ResNet (He et al., 2015). A bottleneck strides in its 3 by 3 convolution."""

from collections.abc import Callable
from typing import Any

from paddle_ref import nn
from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.eager.ops.manipulation import flatten
from paddle_ref.eager.tensor import Tensor
from paddle_ref.vision.models.pretrained import with_weights

BLOCKS_PER_STAGE = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}


def _conv(
    inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1, groups: int = 1
) -> nn.Conv2D:
    """Without a bias, which the batch norm after it would cancel."""
    padding = kernel // 2 * dilation
    return nn.Conv2D(inputs, outputs, kernel, stride, padding, dilation, groups, bias_attr=False)


class BasicBlock(nn.Layer):
    """Two 3 by 3 convolutions. As in Paddle, ``groups`` and ``base_width`` do not affect it."""

    expansion = 1

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Callable[[int], nn.Layer] | None = None,
    ) -> None:
        super().__init__()
        checks.left_at_default("BasicBlock", dilation=dilation == 1)
        norm = norm_layer or nn.BatchNorm2D
        self.conv1, self.bn1 = _conv(inplanes, planes, 3, stride), norm(planes)
        self.relu = nn.ReLU()
        self.conv2, self.bn2 = _conv(planes, planes, 3), norm(planes)
        self.downsample = downsample

    def forward(self, x: Tensor) -> Tensor:
        branch = self.relu(self.bn1(self.conv1(x)))
        branch = self.bn2(self.conv2(branch))
        return self.relu(branch + (x if self.downsample is None else self.downsample(x)))


class BottleneckBlock(nn.Layer):
    """A 3 by 3 convolution on few channels, between two 1 by 1 that narrow and widen."""

    expansion = 4

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Callable[[int], nn.Layer] | None = None,
    ) -> None:
        super().__init__()
        norm = norm_layer or nn.BatchNorm2D
        narrow, wide = planes * base_width // 64 * groups, planes * self.expansion
        self.conv1, self.bn1 = _conv(inplanes, narrow, 1), norm(narrow)
        self.conv2, self.bn2 = _conv(narrow, narrow, 3, stride, dilation, groups), norm(narrow)
        self.conv3, self.bn3 = _conv(narrow, wide, 1), norm(wide)
        self.relu = nn.ReLU()
        self.downsample = downsample

    def forward(self, x: Tensor) -> Tensor:
        branch = self.relu(self.bn1(self.conv1(x)))
        branch = self.relu(self.bn2(self.conv2(branch)))
        branch = self.bn3(self.conv3(branch))
        return self.relu(branch + (x if self.downsample is None else self.downsample(x)))


class ResNet(nn.Layer):
    """A residual network. With ``num_classes=0`` it returns the feature maps, which ``with_pool``
    averages.
    """

    def __init__(
        self,
        block: type[BasicBlock | BottleneckBlock],
        depth: int = 50,
        width: int = 64,
        num_classes: int = 1000,
        with_pool: bool = True,
        groups: int = 1,
    ) -> None:
        super().__init__()
        if depth not in BLOCKS_PER_STAGE:
            raise InvalidArgument(f"ResNet: {unknown('depth', depth, map(str, BLOCKS_PER_STAGE))}")
        self.num_classes, self.with_pool = num_classes, with_pool
        self.groups, self.base_width = groups, width
        self.inplanes = 64  # the channels that the next layer gets
        self.conv1, self.bn1 = _conv(3, 64, 7, stride=2), nn.BatchNorm2D(64)
        self.relu = nn.ReLU()
        self.maxpool = nn.MaxPool2D(3, stride=2, padding=1)
        counts = BLOCKS_PER_STAGE[depth]
        self.layer1 = self._stage(block, 64, counts[0], stride=1)
        self.layer2 = self._stage(block, 128, counts[1], stride=2)
        self.layer3 = self._stage(block, 256, counts[2], stride=2)
        self.layer4 = self._stage(block, 512, counts[3], stride=2)
        if with_pool:
            self.avgpool = nn.AdaptiveAvgPool2D((1, 1))
        if num_classes > 0:
            self.fc = nn.Linear(self.inplanes, num_classes)

    def _stage(
        self, block: type[BasicBlock | BottleneckBlock], planes: int, count: int, stride: int
    ) -> nn.Sequential:
        inputs, outputs = self.inplanes, planes * block.expansion
        shortcut = None
        if stride > 1 or inputs != outputs:
            shortcut = nn.Sequential(_conv(inputs, outputs, 1, stride), nn.BatchNorm2D(outputs))
        self.inplanes = outputs
        widths = (self.groups, self.base_width)
        first = block(inputs, planes, stride, shortcut, *widths)
        return nn.Sequential(
            first, *(block(outputs, planes, 1, None, *widths) for _ in range(count - 1))
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        if self.with_pool:
            x = self.avgpool(x)
        return self.fc(flatten(x, 1)) if self.num_classes > 0 else x


def resnet18(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """Build a ``ResNet`` with 18 layers. ``pretrained`` loads its weights from the local cache."""
    return with_weights(ResNet(BasicBlock, 18, **kwargs), "resnet18", pretrained)


def resnet34(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """Build a ``ResNet`` with 34 layers. ``pretrained`` loads its weights from the local cache."""
    return with_weights(ResNet(BasicBlock, 34, **kwargs), "resnet34", pretrained)


def resnet50(pretrained: bool = False, **kwargs: Any) -> ResNet:
    """Build a ``ResNet`` with 50 layers. ``pretrained`` loads its weights from the local cache."""
    return with_weights(ResNet(BottleneckBlock, 50, **kwargs), "resnet50", pretrained)
