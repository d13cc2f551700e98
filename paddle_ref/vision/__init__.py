"""``paddle.vision``: models, transforms and data sets for images."""

from paddle_ref.importing.lazy import on_first_use as _on_first_use

# Paddle offers the members of the three packages here as well.
_MEMBERS = {
    "datasets": "MNIST FashionMNIST Cifar10 Cifar100 DatasetFolder",
    "models": "LeNet ResNet resnet18 resnet34 resnet50 VGG vgg16 "
    "MobileNetV3Small MobileNetV3Large mobilenet_v3_small mobilenet_v3_large",
    "transforms": "BaseTransform Compose Resize CenterCrop RandomResizedCrop "
    "RandomHorizontalFlip ToTensor Normalize Transpose "
    "ColorJitter Grayscale Pad RandomCrop RandomRotation",
}
__getattr__, __dir__ = _on_first_use(
    globals(),
    modules=[*_MEMBERS, "ops"],
    members={name: package for package, names in _MEMBERS.items() for name in names.split()},
)
