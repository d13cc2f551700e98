"""ResNet and its variant vd, with PaddleClas's state-dict keys, so that its weights load."""

from typing import Literal

from paddle_ref import ParamAttr, Tensor, nn
from paddle_ref.nn import functional as F
from paddle_ref.tools.trainer.schema import Amount
from paddle_ref.vision.models.resnet import BLOCKS_PER_STAGE


class ConvNorm(nn.Layer):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int, rate: float) -> None:
        super().__init__()
        own, scale, shift = (ParamAttr(learning_rate=rate) for _ in range(3))
        self.conv = nn.Conv2D(
            inputs, outputs, size, stride, size // 2, weight_attr=own, bias_attr=False
        )
        self.bn = nn.BatchNorm(outputs, param_attr=scale, bias_attr=shift)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(self.conv(x))


class Block(nn.Layer):
    """``convs`` holds the width, size and stride of each convolution."""

    def __init__(
        self,
        inputs: int,
        convs: list[tuple[int, int, int]],
        projects: bool,
        is_vd: bool,
        rate: float,
    ) -> None:
        super().__init__()
        self.path, width = [], inputs
        for position, (outputs, size, stride) in enumerate(convs):
            conv = ConvNorm(width, outputs, size, stride, rate)
            self.path.append(self.add_sublayer(f"conv{position}", conv))
            width = outputs
        stride = max(stride for _, _, stride in convs)
        # A strided 1 x 1 convolution sees a quarter of the pixels. vd averages them first.
        self.pools = is_vd and stride > 1
        self.short = None
        if projects:
            self.short = ConvNorm(inputs, width, 1, 1 if self.pools else stride, rate)

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for conv in self.path[:-1]:
            y = F.relu(conv(y))
        if self.pools:
            x = F.avg_pool2d(x, 2, 2, ceil_mode=True)
        return F.relu(self.path[-1](y) + (x if self.short is None else self.short(x)))


class ResNet(nn.Layer):
    def __init__(
        self,
        depth: int,
        is_vd: bool,
        class_num: int,
        lr_mult_list: tuple[Amount, Amount, Amount, Amount, Amount] = (1, 1, 1, 1, 1),
        input_image_channel: Literal[1, 3] = 3,
        data_format: Literal["NCHW"] = "NCHW",
    ) -> None:
        super().__init__()
        first: int = input_image_channel
        stem = [(first, 32, 3, 2), (32, 32, 3, 1), (32, 64, 3, 1)] if is_vd else [(first, 64, 7, 2)]
        self.stem = nn.LayerList([ConvNorm(*conv, lr_mult_list[0]) for conv in stem])
        blocks, inputs = [], 64
        for stage, count in enumerate(BLOCKS_PER_STAGE[depth]):
            for position in range(count):
                width = 64 * 2**stage
                stride = 2 if stage > 0 and position == 0 else 1
                convs = [(width, 3, stride), (width, 3, 1)]
                if depth >= 50:
                    convs = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
                blocks.append(Block(inputs, convs, position == 0, is_vd, lr_mult_list[stage + 1]))
                inputs = convs[-1][0]
        self.blocks = nn.Sequential(*blocks)
        start = nn.initializer.Uniform(-(inputs**-0.5), inputs**-0.5)
        self.fc = nn.Linear(inputs, class_num, weight_attr=ParamAttr(initializer=start))

    def forward(self, x: Tensor) -> Tensor:
        for conv in self.stem:
            x = F.relu(conv(x))
        x = self.blocks(F.max_pool2d(x, 3, 2, 1))
        return self.fc(F.adaptive_avg_pool2d(x, 1).flatten(1))
