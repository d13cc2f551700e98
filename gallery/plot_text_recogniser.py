"""
Read a line of digits with CTC
==============================

How can a network learn to read a line, if nobody tells it where each character is? Connectionist
temporal classification (CTC) adds up all the ways in which the label could be aligned with the
columns of the image.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# A line holds four handwritten digits with random gaps. Its label is only the four digits.

import itertools
from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn

digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", dtype="int32")
random = np.random.default_rng(0)
digits = random.permutation(digits)
BLANK, WIDTH = 10, 44


def lines(source, count):
    chosen, images = random.choice(source, (count, 4)), np.zeros((count, 8, WIDTH), "float32")
    for image, row in zip(images, chosen, strict=True):
        for start, digit in zip(np.cumsum(random.integers(8, 12, 4)) - 8, row, strict=True):
            image[:, start : start + 8] = digit[:64].reshape(8, 8) / 16
    return paddle.to_tensor(images), paddle.to_tensor(chosen[..., 64])


# %%
# Convolutions run along the line. For every second column they give a score for each digit, and
# one for the blank, which means that no new digit is here.

paddle.seed(0)
model = nn.Sequential(
    *(nn.Conv1D(8, 48, 5, stride=2, padding=2), nn.BatchNorm1D(48), nn.ReLU()),
    *(nn.Conv1D(48, 48, 3, padding=1), nn.BatchNorm1D(48), nn.ReLU(), nn.Conv1D(48, 11, 1)),
)
criterion = nn.CTCLoss(blank=BLANK)
optimizer = paddle.optimizer.Adam(0.02, parameters=model.parameters())
lengths = paddle.full([24], WIDTH // 2, "int64"), paddle.full([24], 4, "int64")
for _step in range(150):
    images, labels = lines(digits[:1500], 24)
    criterion(model(images).transpose([2, 0, 1]), labels, *lengths).backward()
    optimizer.step()
    optimizer.clear_grad()

# %%
# To read a line, take the best class of each column, merge the repeats, and drop the blanks.

images, labels = lines(digits[1500:], 200)
with paddle.no_grad():
    chances = nn.functional.softmax(model.eval()(images), axis=1).numpy()
paths = chances.argmax(1).tolist()
read = [[digit for digit, _ in itertools.groupby(path) if digit != BLANK] for path in paths]
accuracy = np.mean([ours == right for ours, right in zip(read, labels.tolist(), strict=True)])
print("".join("-" if each == BLANK else str(each) for each in paths[0]), "->", read[0])

# %%
# More than 70 of 100 unseen lines are read without a single mistake. Neither the labels nor the
# loss said where the digits are.
#
# >>> accuracy.item() > 0.7
# True

import matplotlib.pyplot as plt

_, (line, scores) = plt.subplots(2, 1, figsize=(7, 3.6), sharex=True, layout="constrained")
line.imshow(images[0].numpy(), cmap="gray_r", aspect="auto", extent=(0, WIDTH, 8, 0))
line.set(title="A line, and the probability of each digit along it", yticks=[])
scores.imshow(chances[0, :BLANK], cmap="Blues", aspect="auto", extent=(0, WIDTH, 9.5, -0.5))
scores.set(xlabel="column", ylabel="digit")
