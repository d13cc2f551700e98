"""
A Transformer that reverses a sequence
======================================

Can a Transformer learn where to look? This one reads six digits and writes them in reverse order.
Its attention then shows which input it reads for each output.
"""

# %%
# The decoder is given a start token and the outputs so far, and it predicts the next output. A mask
# keeps it from looking at later positions. Attention by itself ignores the order of its inputs, so
# we add an embedding of each position.

import paddle_ref as paddle
from paddle_ref import nn

LENGTH, START, WIDTH = 6, 10, 32


class Reverser(nn.Layer):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(11, WIDTH, weight_attr=nn.initializer.Normal())
        self.positions = nn.Embedding(LENGTH, WIDTH, weight_attr=nn.initializer.Normal())
        self.transformer = nn.Transformer(WIDTH, 2, 1, 1, 64, dropout=0.0)
        self.scores = nn.Linear(WIDTH, 10)

    def embed(self, tokens):
        return self.tokens(tokens) + self.positions.weight[: tokens.shape[1]]

    def forward(self, digits, written):
        mask = self.transformer.generate_square_subsequent_mask(written.shape[1])
        return self.scores(self.transformer(self.embed(digits), self.embed(written), tgt_mask=mask))


paddle.seed(0)
model = Reverser()
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
for _step in range(90):
    digits = paddle.randint(0, 10, [48, LENGTH])
    answer = digits.flip(1)
    written = paddle.concat([paddle.full([48, 1], START, "int64"), answer[:, :-1]], 1)
    nn.functional.cross_entropy(model(digits, written), answer).backward()
    optimizer.step()
    optimizer.clear_grad()

# %%
# To use the model, we let it write one digit at a time, and feed each digit back. A hook records
# the weights with which the decoder attends to the input.

attention, weights = model.transformer.decoder.layers[0].cross_attn, []
attention.need_weights = True
attention.register_forward_post_hook(lambda layer, inputs, results: weights.append(results[1]))

digits, written = paddle.randint(0, 10, [100, LENGTH]), paddle.full([100, 1], START, "int64")
with paddle.no_grad():
    for _position in range(LENGTH):
        written = paddle.concat([written, model(digits, written)[:, -1:].argmax(-1)], 1)
accuracy = (written[:, 1:] == digits.flip(1)).astype("float32").mean().item()
looked_at = weights[-1].numpy().mean((0, 1))
print(digits[0].tolist(), "->", written[0, 1:].tolist())

# %%
# It reverses sequences that it has not seen. For the first output it looks mostly at the last
# input, and so on.
#
# >>> accuracy > 0.95
# True
# >>> looked_at.argmax(axis=1).tolist()
# [5, 4, 3, 2, 1, 0]

import matplotlib.pyplot as plt

plt.figure(figsize=(4, 3.5), layout="constrained")
plt.imshow(looked_at, cmap="Blues")
plt.gca().set(title="Where the decoder looks", xlabel="input position", ylabel="output position")
