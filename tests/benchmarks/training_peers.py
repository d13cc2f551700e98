"""The same training steps here and in PyTorch. Each function returns a call that takes one step."""

import torch

import paddle_ref as paddle

IMAGES, TOKENS = (4, 3, 224, 224), (8, 128, 512)
ENCODER = 512, 8, 2048, 0.1, "gelu"  # the width, the heads, the inner width, dropout, activation
LAYERS = 4


def stepping(loss, optimizer):
    def step():
        loss().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def our_resnet():
    model, images, labels = paddle.vision.models.resnet50(), paddle.rand(IMAGES), paddle.arange(4)
    optimizer = paddle.optimizer.Momentum(0.001, parameters=model.parameters(), weight_decay=1e-4)
    return stepping(lambda: paddle.nn.functional.cross_entropy(model(images), labels), optimizer)


def normed(inputs, outputs, size, stride=1):
    convolution = torch.nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return torch.nn.Sequential(convolution, torch.nn.BatchNorm2d(outputs))


class Bottleneck(torch.nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.first, self.second = normed(inputs, width, 1), normed(width, width, 3, stride)
        self.third = normed(width, 4 * width, 1)
        is_same = (inputs, stride) == (4 * width, 1)
        self.shortcut = torch.nn.Identity() if is_same else normed(inputs, 4 * width, 1, stride)

    def forward(self, x):
        out = self.third(self.second(self.first(x).relu_()).relu_())
        return out.add_(self.shortcut(x)).relu_()


def torchs_resnet():
    nn, inputs = torch.nn, 64
    layers = [normed(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    for width, count in {64: 3, 128: 4, 256: 6, 512: 3}.items():
        for block in range(count):
            layers.append(Bottleneck(inputs, width, 2 if block == 0 and width > 64 else 1))
            inputs = 4 * width
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000))
    images, labels = torch.rand(IMAGES), torch.arange(4)
    optimizer = torch.optim.SGD(model.parameters(), 0.001, 0.9, weight_decay=1e-4)
    return stepping(lambda: nn.functional.cross_entropy(model(images), labels), optimizer)


def our_encoder():
    model = paddle.nn.TransformerEncoder(paddle.nn.TransformerEncoderLayer(*ENCODER), LAYERS)
    x, target = paddle.rand(TOKENS), paddle.rand(TOKENS)
    optimizer = paddle.optimizer.AdamW(1e-4, parameters=model.parameters())
    return stepping(lambda: paddle.nn.functional.mse_loss(model(x), target), optimizer)


def torchs_encoder():
    layer = torch.nn.TransformerEncoderLayer(*ENCODER, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
    x, target = torch.rand(TOKENS), torch.rand(TOKENS)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
    return stepping(lambda: torch.nn.functional.mse_loss(model(x), target), optimizer)


STEPS = {
    "ResNet-50": {"ours": our_resnet, "PyTorch": torchs_resnet},
    "Transformer encoder": {"ours": our_encoder, "PyTorch": torchs_encoder},
}
