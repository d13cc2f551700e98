"""
A character model that writes like Newton
=========================================

How much English can a small GRU learn in a few seconds? It reads a text and predicts each next
character. Training changes the weights at every step, so on the CPU they are packed again at every
step. Generating text does not change the weights, so one packing is enough for the whole text.

The text is from Isaac Newton's *Opticks*, as transcribed by the Online Distributed Proofreading
Team (public domain).
"""

# %%
# We keep letters, commas, full stops and spaces, and set the end of the text aside for the test.

import re
from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn

text = (files("paddle_ref") / "data/opticks.txt").read_text("utf-8").lower()
text = re.sub("[^a-z,.]+", " ", text)
alphabet, codes = np.unique(list(text), return_inverse=True)
train, test = codes[:-8192], codes[-8192:].reshape(32, 256)


class CharacterModel(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(alphabet), 32, weight_attr=nn.initializer.Normal())
        self.gru = nn.GRU(32, 128)
        self.scores = nn.Linear(128, len(alphabet))

    def forward(self, characters, state=None):
        outputs, state = self.gru(self.embedding(paddle.to_tensor(characters)), state)
        return self.scores(outputs), state

    def loss(self, rows):
        return nn.functional.cross_entropy(self(rows[:, :-1])[0], paddle.to_tensor(rows[:, 1:]))


# %%
# Each step takes 16 passages from random places. The loss is shown in bits per character.

paddle.seed(0)
random = np.random.default_rng(0)
model = CharacterModel()
optimizer = paddle.optimizer.Momentum(0.6, parameters=model.parameters())

bits = []
for starts in random.integers(0, len(train) - 33, (300, 16, 1)):
    loss = model.loss(train[starts + np.arange(33)])
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    bits.append(loss.item() / np.log(2))

with paddle.no_grad():
    test_bits = model.loss(test).item() / np.log(2)

# %%
# To generate text, we feed each character that the model chooses back in as its next input, and
# carry the state from one call to the next.

written, state, packs = list(np.searchsorted(alphabet, list("the rays of "))), None, []


def note_pack(event):
    if isinstance(event, paddle.plugin.PackEvent):
        packs.append(event)


with paddle.no_grad(), paddle.plugin.listen(note_pack):
    for _ in range(70):
        scores, state = model([written if state is None else written[-1:]], state)
        noise = random.gumbel(size=len(alphabet))  # the largest noisy score is a fair sample
        written.append(np.argmax(2 * scores[0, -1].numpy() + noise))
sample = "".join(alphabet[written])
print(sample)

# %%
# A model that knows only how common each character is needs more than 4 bits per character. Our
# model needs fewer than 2.7 on unseen text. The test had already packed the final weights, so they
# did not have to be packed again to generate text.
#
# >>> shares = np.bincount(train) / len(train)
# >>> print(-(shares * np.log2(shares)).sum() > 4, test_bits < 2.7, len(packs))
# True True 0

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 3), layout="constrained")
plt.plot(bits, linewidth=0.8)
plt.text(40, 4.2, f"“{sample[:40]}\n{sample[40:]}”", family="monospace", size=11)
plt.gca().set(
    title="The loss, and what the model writes", xlabel="step", ylabel="bits per character"
)
