"""Models made of layers, for real Paddle to export. Each takes ``ids`` and their ``lengths``."""

import numpy as np

SPECS = {"ids": ([None, None], "int64"), "lengths": ([None], "int64")}
RECURRENT = [
    ("LSTM", {}),
    ("LSTM", {"num_layers": 2, "direction": "bidirect", "dropout": 0.5}),
    ("GRU", {"num_layers": 3}),
    ("GRU", {"direction": "bidirect", "time_major": True}),
    ("SimpleRNN", {"num_layers": 2, "direction": "bidirect"}),
    ("SimpleRNN", {"activation": "relu"}),
]


def inputs(batch, steps):
    random = np.random.default_rng(batch)
    lengths = np.append(random.integers(1, steps + 1, batch - 1), steps)
    return {"ids": random.integers(0, 11, (batch, steps)), "lengths": lengths}


def sequence_model(paddle):
    nn = paddle.nn

    class Sequences(nn.Layer):
        def __init__(self):
            super().__init__()
            self.words = nn.Embedding(11, 8, padding_idx=0)
            self.recurrent = nn.LayerList(getattr(nn, kind)(8, 3, **o) for kind, o in RECURRENT)
            self.cell = nn.LSTMCell(8, 3)
            self.attention = nn.TransformerEncoderLayer(8, 2, 12, activation="gelu")
            self.norm = nn.BatchNorm1D(8, data_format="NLC")

        def forward(self, ids, lengths):
            x, results = self.words(ids), []
            for layer in self.recurrent:
                steps = x.transpose([1, 0, 2]) if layer.time_major else x
                out, state = layer(steps, sequence_length=lengths)
                again, _ = layer(steps, state)
                results += [out, again, *paddle.utils.flatten(state)]
            mask = (ids == 0).astype("float32").unsqueeze([1, 2]) * -1e4
            return [*results, self.cell(x[:, 0])[0], self.norm(self.attention(x, mask))]

    return Sequences()


def branching_model(paddle):
    class Branching(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.words = paddle.nn.Embedding(11, 8)
            self.loop = paddle.nn.RNN(paddle.nn.GRUCell(8, 3))

        def forward(self, ids, lengths):
            x = self.loop(self.words(ids))[0]
            if lengths.sum() > 3:  # noqa: SIM108 (Paddle converts only the statement)
                x = paddle.erf(x)
            else:
                x = paddle.atan(x)
            return x

    return Branching()
