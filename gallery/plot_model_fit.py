"""
Train with paddle.Model
=======================

Can we train without writing a loop? ``paddle.Model`` has the loops for training, evaluation and
prediction. Callbacks let us watch them, and stop them when the model no longer improves.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# Each sample of a data set is the network's input, followed by its label.

from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn


class Digits(paddle.io.Dataset):
    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return (self.rows[index, :64] / 16).astype("float32"), self.rows[index, 64:]


rows = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", dtype="int64")
rows = np.random.default_rng(0).permutation(rows)
training, validation = Digits(rows[:1500]), Digits(rows[1500:])

# %%
# A callback of our own records the accuracy after each epoch. ``EarlyStopping`` ends the training
# when the accuracy has not improved for two epochs.


class History(paddle.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.accuracies = []

    def on_eval_end(self, logs=None):
        self.accuracies.append(logs["acc"])


paddle.seed(0)
model = paddle.Model(nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)))
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
model.prepare(optimizer, nn.CrossEntropyLoss(), paddle.metric.Accuracy())
history, stop = History(), paddle.callbacks.EarlyStopping("acc", patience=2)
model.fit(training, validation, batch_size=100, epochs=50, verbose=0, callbacks=[history, stop])
scores = model.evaluate(validation, batch_size=100)

# %%
# The training stopped long before its 50 epochs. More than 90 of 100 digits are classified
# correctly.
#
# >>> len(history.accuracies) < 30, bool(scores["acc"] > 0.9)
# (True, True)
# >>> (logits,) = model.predict(validation, batch_size=100, stack_outputs=True, verbose=0)
# >>> logits.shape
# (297, 10)

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 3), layout="constrained")
plt.plot(range(1, len(history.accuracies) + 1), history.accuracies, "o-")
plt.gca().set(title="Accuracy on the validation set", xlabel="epoch", ylabel="accuracy")
