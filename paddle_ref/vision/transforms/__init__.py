"""``paddle.vision.transforms``, for PIL images, HWC arrays and CHW tensors."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.vision.transforms.augmenting import (
    ColorJitter,
    Grayscale,
    Pad,
    RandomCrop,
    RandomRotation,
)
from paddle_ref.vision.transforms.colors import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    to_grayscale,
)
from paddle_ref.vision.transforms.functional import (
    center_crop,
    crop,
    hflip,
    normalize,
    resize,
    to_tensor,
)
from paddle_ref.vision.transforms.margins import pad, rotate
from paddle_ref.vision.transforms.transforms import (
    BaseTransform,
    CenterCrop,
    Compose,
    Normalize,
    RandomHorizontalFlip,
    RandomResizedCrop,
    Resize,
    ToTensor,
    Transpose,
)

__getattr__ = _missing_names(globals())
