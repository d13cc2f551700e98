"""
A tagger that has to leave the card
===================================

What happens when a model needs an op that the card lacks? This tagger restores the spaces in a text
from which they were removed. Chinese text is segmented into words in the same way. An LSTM scores
four tags for each letter, and Viterbi decoding finds the best sequence of tags. Neither card
supports this decoding step.

The text is from Isaac Newton's *Opticks*, as transcribed by the Online Distributed Proofreading
Team (public domain).
"""

# %%
# Each letter either begins a word, is in the middle of a word, ends a word, or is a word on its
# own.

import re
from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn

BEGIN, MIDDLE, END, SINGLE = range(4)
words = re.findall("[a-z]+", (files("paddle_ref") / "data/opticks.txt").read_text("utf-8").lower())
letters = [ord(letter) - ord("a") for word in words for letter in word]
tags = []
for word in words:
    tags += [BEGIN, *[MIDDLE] * (len(word) - 2), END] if len(word) > 1 else [SINGLE]

x, y = (np.reshape(column[:96_000], (-1, 40)) for column in (letters, tags))
train_x, train_y, test_x, test_y = x[:2200], y[:2200], x[2200:], y[2200:]

# %%
# The LSTM reads in both directions, because the end of a word can be recognized from the letters
# that follow it.


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        normal = nn.initializer.Normal()
        self.embedding = nn.Embedding(26, 24, weight_attr=normal)
        self.lstm = nn.LSTM(24, 48, direction="bidirect")
        self.scores = nn.Linear(96, 4)

    def forward(self, letters):
        return self.scores(self.lstm(self.embedding(letters))[0])


paddle.seed(0)
tagger = Tagger()
optimizer = paddle.optimizer.Momentum(1.0, parameters=tagger.parameters())
for rows in np.random.default_rng(0).integers(0, len(train_x), (200, 16)):
    scores = tagger(paddle.to_tensor(train_x[rows]))
    nn.functional.cross_entropy(scores, paddle.to_tensor(train_y[rows])).backward()
    optimizer.step()
    optimizer.clear_grad()

# %%
# If we simply take the best tag for each letter, the result may make no sense, such as two word
# beginnings in a row. The decoder prevents this. A word that has begun must either continue or end,
# and a word that has ended can do neither.

is_open = np.array([True, True, False, False])
goes_on = np.array([False, True, True, False])
transitions = paddle.to_tensor(np.where(is_open[:, None] == goes_on, 0, -1e4), dtype="float32")
lengths = paddle.to_tensor([40] * len(test_x))
with paddle.no_grad():
    scores = tagger(paddle.to_tensor(test_x))


def decode():
    return paddle.text.viterbi_decode(scores, transitions, lengths, include_bos_eos_tag=False)[1]


paths = decode()
accuracy = (paths.numpy() == test_y).mean().item()
text = [chr(ord("a") + letter) for letter in test_x[0]]
print("".join(text))
print("".join(c + " " * (tag >= END) for c, tag in zip(text, paths[0].tolist(), strict=True)))
(call,) = paddle.explain(decode)
print(f"fallback: {call.fallback}; copies: {len(call.transforms)}")

# %%
# After a short training, more than 80 of 100 tags are right on unseen text. On every device the
# decoder ran on the CPU, and its result was copied back to where the scores are.
#
# >>> accuracy > 0.8
# True
# >>> is_real = paddle.get_device().startswith("paddle:")
# >>> call.chosen.place.is_cpu_place() or is_real, paths.place == scores.place
# (True, True)
#
# On a card that is a fallback, and it costs five copies: three inputs are copied from the card, and
# two results are copied back.
#
# >>> on_card = paddle.get_device() != "cpu"
# >>> call.fallback == ("not in the card's kernel list" if on_card else None) or is_real
# True
# >>> len(call.transforms) == (5 if call.fallback else 0)
# True

import matplotlib.pyplot as plt

plt.figure(figsize=(8, 2), layout="constrained")
plt.imshow(nn.functional.softmax(scores[0]).numpy().T, cmap="Blues", aspect="auto")
plt.plot(paths[0].numpy(), "o", color="darkorange", markersize=4)
plt.xticks(range(40), text)
plt.yticks(range(4), labels=["begin", "middle", "end", "single"])
plt.title("Probability of each tag, and the decoded path")
