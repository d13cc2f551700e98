"""``paddle.vision.datasets``. They read local files, and never download."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.vision.datasets.cifar import Cifar10, Cifar100
from paddle_ref.vision.datasets.folder import DatasetFolder
from paddle_ref.vision.datasets.mnist import MNIST, FashionMNIST

__getattr__ = _missing_names(globals())
