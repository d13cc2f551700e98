"""Forward methods that branch and loop, for real Paddle to export. Each takes ``x`` of [n, 4]."""
# ruff: noqa: SIM108 (the statements are what is tested)

import functools
import sys
from pathlib import Path

import numpy as np

SPECS = {"x": ([None, 4], "float32")}
PROGRAMS = {}
paddle = None  # real Paddle translates the source, in which it must be a global


def program(function):
    if paddle is None:  # Paddle runs decorators again, on what it has translated
        PROGRAMS[function.__name__] = function
    return function


def inputs():
    """Either sign of the sum, and from one row to five."""
    random = np.random.default_rng(0)
    cases = [(3, 1), (3, -1), (1, 1), (5, -1), (2, 9)]
    return [{"x": (random.normal(mean, 0.5, (n, 4))).astype("float32")} for n, mean in cases]


def layer_of(real_paddle, name):
    globals()["paddle"] = real_paddle

    class Model(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.a, self.b = paddle.nn.Linear(4, 4), paddle.nn.Linear(4, 4)
            self.conv, self.norm = paddle.nn.Conv2D(1, 2, 1), paddle.nn.BatchNorm2D(2)
            self.cell = paddle.nn.GRUCell(4, 4)
            self.rnn = paddle.nn.RNN(self.cell)
            self.both = paddle.nn.BiRNN(paddle.nn.LSTMCell(4, 3), paddle.nn.LSTMCell(4, 3))

        forward = PROGRAMS[name]

    return Model()


@program
def branch(self, x):
    if x.sum() > 0:
        y = self.a(x)
    else:
        y = paddle.tanh(self.b(x))
    return y + 1


@program
def no_else(self, x):
    if x.sum() > 0:
        x = x * 2
    return x


@program
def elif_chain(self, x):
    if x.mean() > 5:
        y, z = x, x[:, :1]
    elif x.mean() > 0:
        y, z = x + 1, x[:, :2]
    else:
        y, z = self.a(x), x[:1]
    return y, z


@program
def early_return(self, x):
    if x.sum() > 0:
        return x * 3
    x = self.a(x)
    if x.shape[0] > 3:
        return x[:2]
    return x - 1


@program
def set_on_one_side(self, x):
    if x.sum() > 0:
        y = x + 1
        x = y * y
    if x.shape[0] > 2 and not x.mean() > 0:
        x = -x
    return x


@program
def numbers_from_branches(self, x):
    if x.sum() > 0:
        k, f, flag = 1, 0.5, True
    else:
        k, f, flag = 2, 1.5, False
    if flag:
        x = x + 1
    return x[:, :k] * f


@program
def fusions_inside(self, x):
    image = x.reshape([-1, 1, 2, 2])
    if x.sum() > 0:
        y = paddle.nn.functional.relu(self.norm(self.conv(image))).flatten(1)[:, :4]
    else:
        y = paddle.nn.functional.relu(self.a(x))
    for _ in range(x.shape[0]):
        y = paddle.nn.functional.relu(self.a(y)) + self.b.weight.T[0]
    return self.a(y)


@program
def until_large(self, x):
    while x.abs().sum() < 40:
        x = x * 2
    return x


@program
def counted(self, x):
    total = paddle.zeros([4])
    for i in range(1, x.shape[0]):
        total = paddle.tanh(self.a(total) + x[i])
    return total


@program
def over_a_tensor(self, x):
    total = paddle.zeros([4])
    for row in x:
        total = total * 0.5 + row
    for i, row in enumerate(x):
        total = total + row * i.astype("float32")
    return total


@program
def growing(self, x):
    y = x[:1]
    while y.shape[0] < x.shape[0] * 2:
        y = paddle.concat([y, self.a(y)])
    return y


@program
def shrinking(self, x):
    while x.shape[0] > 1:
        x = x[1:] + x[:-1]
    return x


@program
def break_and_continue(self, x):
    total = paddle.zeros([4])
    for i in range(x.shape[0]):
        if i == 1:
            continue
        if total.sum() > 6:
            break
        total += x[i]
    return total


@program
def nested(self, x):
    total = paddle.zeros([4])
    for i in range(x.shape[0]):
        for j in range(i):
            if (x[i] * x[j]).sum() > 4:
                total = total + self.a(x[j])
            else:
                while total.abs().sum() > 1:
                    total = total / 2
    return total


@program
def swapping(self, x):
    a, b = x, x * 2
    for _ in range(x.shape[0]):
        a, b = b, a + b
    return a, b


@program
def writing_rows(self, x):
    y = paddle.zeros_like(x)
    for i in range(x.shape[0]):
        y[i] = x[i] + y[i - 1]
    return y


@program
def writing_in_a_branch(self, x):
    y = x + 1
    if x.sum() > 0:
        y[0] = 7.0
    return y


@program
def append_and_stack(self, x):
    rows = []
    for i in range(x.shape[0]):
        rows.append(self.a(x[i]))
    return paddle.stack(rows), paddle.stack(rows, axis=1), paddle.concat(rows)


@program
def append_in_a_branch(self, x):
    rows = [x[0]]
    for i in range(x.shape[0]):
        if x[i].sum() > 0:
            rows.append(x[i] * 2)
    return paddle.stack(rows), len(rows)


@program
def append_on_both_sides(self, x):
    rows = []
    if x.sum() > 0:
        rows.append(x)
        rows.append(x + 1)
    else:
        rows.append(x - 1)
    return paddle.concat(rows)


@program
def pop_and_read(self, x):
    rows = []
    for i in range(x.shape[0] + 2):
        rows.append(x[0] + i.astype("float32"))
    last = rows.pop()
    first = rows.pop(0)
    while len(rows) > 2:
        rows.pop(1)
    return last, first, rows[0], rows[-1], paddle.stack(rows)


@program
def overwrite_and_slice(self, x):
    rows = []
    for i in range(x.shape[0] + 2):
        rows.append(x[0] * i.astype("float32"))
    rows[1] = x[0] - 5
    return paddle.concat(rows[1:3]), rows[x.shape[0]]


@program
def over_a_list(self, x):
    rows = []
    for i in range(x.shape[0]):
        rows.append(x[: i + 1])
    total = paddle.zeros([4])
    for part in rows:
        total = total + part.sum(0)
    return total


@program
def array_functions(self, x):
    i = paddle.zeros([1], "int64")
    array = paddle.tensor.array_write(x, i)
    paddle.tensor.array_write(x * 2, i + 1, array)
    joined, sizes = paddle.tensor.manipulation.tensor_array_to_tensor(array, axis=0)
    stacked = paddle.tensor.manipulation.tensor_array_to_tensor(array, axis=1, use_stack=True)
    second, length = paddle.tensor.array_read(array, i + 1), paddle.tensor.array_length(array)
    return second, length, joined, sizes, stacked[0], stacked[1]


@program
def cell_over_time(self, x):
    return self.rnn(x.unsqueeze(0))


@program
def cells_both_ways(self, x):
    return self.both(paddle.stack([x, -x]))[0]


@program
def greedy_decoding(self, x):
    state, token, tokens = x[:1], paddle.zeros([1], "int64"), []
    for _ in range(x.shape[0] * 2):
        out, state = self.cell(paddle.nn.functional.embedding(token, self.b.weight), state)
        token = out.argmax(-1)
        tokens.append(token)
        if (token == 3).all():
            break
    return paddle.concat(tokens)


@program
def static_functions(self, x):
    y = paddle.static.nn.cond(x.sum() > 0, lambda: self.a(x), lambda: x)
    start = [paddle.zeros([1], "int64"), y]
    _, y = paddle.static.nn.while_loop(lambda i, y: i < 3, lambda i, y: [i + 1, y * 2], start)
    index = (x.shape[0] % 3).astype("int32")
    return paddle.static.nn.switch_case(index, [lambda: y, lambda: y + 1], lambda: y - 1)


@program
def last_row(self, x):
    rows = []
    for i in range(x.shape[0]):
        rows.append(x[i] * 2)
    return rows[-1]


# Those that are kept as Paddle 2 exported them.
OF_PADDLE_2 = [
    *("elif_chain", "set_on_one_side", "nested", "break_and_continue", "append_in_a_branch"),
    *("pop_and_read", "overwrite_and_slice", "cell_over_time", "static_functions"),
]


def save_results(real_paddle, path):
    """Paddle's predictor never leaves the loop of an ``nn.RNN``, so ``jit.load`` is the judge."""
    layer = real_paddle.jit.load(str(path))
    layer.eval()
    results = [layer(real_paddle.to_tensor(each["x"])) for each in inputs()]
    flat = [each for out in results for each in (out if isinstance(out, list) else [out])]
    np.savez(path, *(each.numpy() for each in flat))


if __name__ == "__main__":
    import exports  # Paddle 2 imports this file too, and has no need of paddle_ref
    import paddle as real

    for each in PROGRAMS:
        path = Path(sys.argv[1], each)
        if not path.with_suffix(".npz").exists():  # an earlier run may have stopped half-way
            exports.export(real, functools.partial(layer_of, real, each), SPECS, path)
            save_results(real, path)
