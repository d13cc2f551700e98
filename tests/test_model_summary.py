import re

import numpy as np
import pytest

import paddle_ref as paddle


def mixed_model(paddle):
    class Mixed(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            nn = paddle.nn
            self.stem = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1D(4), nn.ReLU())
            self.lstm, self.twice, self.unused = nn.LSTM(4, 3), nn.Linear(3, 3), nn.Linear(9, 9)
            self.twice.bias.stop_gradient = True

        def forward(self, x, y):
            return self.twice(self.twice(self.lstm(self.stem(x).unsqueeze(0))[0])), y

    return Mixed()


@pytest.mark.parametrize(
    "run",
    [
        lambda p: p.summary(p.vision.models.LeNet(), (4, 1, 28, 28)),
        lambda p: p.summary(p.vision.models.LeNet(), input=p.ones([2, 1, 28, 28])),
        lambda p: p.summary(p.vision.models.resnet18(), (1, 3, 32, 32)),
        lambda p: p.summary(p.nn.Linear(400, 300), (None, 400)),
        lambda p: p.summary(p.nn.Linear(4, 3), p.static.InputSpec([None, 4])),
        lambda p: p.summary(p.nn.Embedding(4, 3), (2, 5), "int64"),
        lambda p: p.summary(mixed_model(p), [(-1, 4), (2, 3)], ["float32", "int64"]),
    ],
)
def test_the_table_and_the_totals_are_paddles(oracle, capsys, run):
    def table_of(paddle):
        totals = run(paddle)
        # A layer's number counts all that the process has made, and may widen its column.
        text = re.sub(r"(?<=\w)-\d+|--+|==+", "", capsys.readouterr().out)
        return totals, [line.split() for line in text.splitlines()]

    assert table_of(paddle) == table_of(oracle)


def test_the_model_is_left_as_it_was(device):
    model = mixed_model(paddle)
    model.twice.eval()
    before = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    paddle.summary(model, [(2, 4), (1,)])
    with pytest.raises(ValueError, match="5"):
        paddle.summary(model, [(2, 5), (1,)])
    assert (model.training, model.stem[1].training, model.twice.training) == (True, True, False)
    assert not any(layer._post_hooks for layer in model.sublayers())
    np.testing.assert_equal({n: t.numpy() for n, t in model.state_dict().items()}, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "input_size or input"),
        ([(None, -1)], "batch size"),
        ([(1, 2), ["int64"] * 2], "dtypes"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        paddle.summary(paddle.nn.Linear(2, 2), *arguments)
