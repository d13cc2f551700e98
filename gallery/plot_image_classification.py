"""
Classify images
===============

How do images get from a data set into a convolutional network? This example follows Paddle's usual
approach: a ``Dataset``, transforms, a ``DataLoader`` and a metric. It runs unchanged on every
device.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# A data set returns one sample at a time. The transforms turn each image, whose grey levels run
# from 0 to 16, into an array with one channel and values from -1 to 1.

from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.io import DataLoader, Dataset, random_split
from paddle_ref.vision.transforms import Compose, Normalize, Transpose


class Digits(Dataset):
    def __init__(self, transform):
        rows = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", dtype="int64")
        self.images, self.labels = rows[:, :64].reshape(-1, 8, 8).astype("float32"), rows[:, 64]
        self.transform = transform

    def __getitem__(self, index):
        return self.transform(self.images[index]), self.labels[index]

    def __len__(self):
        return len(self.labels)


paddle.seed(0)
np.random.seed(0)
digits = Digits(Compose([Transpose(), Normalize(mean=[8], std=[8])]))
train_set, test_set = random_split(digits, [1500, 297])
train_loader = DataLoader(train_set, batch_size=50, shuffle=True)
test_loader = DataLoader(test_set, batch_size=99)

# %%
# The loader stacks samples into batches and puts them on the device. As in Paddle, ``paddle.seed``
# decides the split, and ``np.random.seed`` decides the order of each epoch.
#
# >>> images, labels = next(iter(test_loader))
# >>> len(train_loader), images.shape, labels.shape
# (30, [99, 1, 8, 8], [99])
# >>> images.place.name == paddle.get_device()
# True

model = nn.Sequential(
    *(nn.Conv2D(1, 16, 3, padding=1), nn.BatchNorm2D(16), nn.ReLU(), nn.MaxPool2D(2)),
    *(nn.Conv2D(16, 32, 3, padding=1), nn.BatchNorm2D(32), nn.ReLU(), nn.MaxPool2D(2)),
    *(nn.Flatten(), nn.Linear(32 * 2 * 2, 10)),
)
optimizer = paddle.optimizer.Momentum(0.03, parameters=model.parameters())
metric = paddle.metric.Accuracy()

accuracies = []
for epoch in range(1, 4):
    model.train()
    for images, labels in train_loader:
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()

    model.eval()
    metric.reset()
    with paddle.no_grad():
        for images, labels in test_loader:
            metric.update(metric.compute(model(images), labels))
    accuracies.append(metric.accumulate())
    print(f"epoch {epoch}: accuracy on unseen digits {accuracies[-1]:.1%}")

# %%
# After three epochs the model is right more than 95 times in 100. In training, batch norm uses the
# statistics of each batch. After ``model.eval()`` it uses the averages that it has kept, so an
# image gets the same prediction whether it is processed alone or in a batch.
#
# >>> bool(accuracies[-1] > 0.95)
# True
# >>> int(model(images[:1]).argmax()) == int(model(images)[0].argmax())
# True

import matplotlib.pyplot as plt

guesses = model(images).argmax(axis=1).tolist()
figure, axes = plt.subplots(2, 8, figsize=(6, 2.2), layout="constrained")
figure.suptitle("Unseen digits, and what the model reads")
for axis, image, guess in zip(axes.flat, images.numpy(), guesses, strict=False):
    axis.imshow(image[0], cmap="gray_r")
    axis.set(title=str(guess), xticks=[], yticks=[])
