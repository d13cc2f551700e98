"""``docstring_samples.py MODULE SEED FILE``: run the samples on stdin, and pickle their values.

Random inputs and weights come from NumPy, so that two frameworks start from the same numbers.
"""

import contextlib
import importlib
import io
import json
import pickle
import random
import re
import sys
from pathlib import Path

import numpy as np


def drawn_by_numpy(paddle):
    """Functions that take the place of Paddle's random ones in a sample."""

    def tensor(values, dtype):
        return paddle.to_tensor(values).astype(dtype or "float32")

    def randint(low=0, high=None, shape=(1,), dtype=None):
        return tensor(np.random.randint(low, high, shape), dtype or "int64")

    def uniform(shape, dtype=None, min=-1.0, max=1.0):
        return tensor(np.random.uniform(min, max, shape), dtype)

    def create_parameter(*args, create=paddle.nn.Layer.create_parameter, **kwargs):
        if (made := create(*args, **kwargs)) is not None and made.numpy().std():
            made.set_value(uniform(made.shape, made.dtype, -0.25, 0.25))
        return made

    paddle.nn.Layer.create_parameter = create_parameter
    return {
        "drawn_rand": lambda shape, dtype=None: uniform(shape, dtype, 0),
        "drawn_randn": lambda shape, dtype=None: tensor(np.random.standard_normal(shape), dtype),
        "drawn_randint": randint,
        "drawn_uniform": uniform,
    }


def values_in(paddle, name, value):
    if isinstance(value, list | tuple):
        for position, member in enumerate(value):
            yield from values_in(paddle, f"{name}[{position}]", member)
    elif paddle.is_tensor(value):
        yield name, value.numpy()
    elif isinstance(value, int | float | np.ndarray) or hasattr(value, "getpixel"):
        yield name, np.asarray(value)


def computed(paddle, source, seed, drawn):
    """The numbers that the sample's variables hold at its end, and those that it prints."""
    random.seed(0)
    np.random.seed(0)
    paddle.seed(seed)
    printed = []
    names = {"print": lambda *things, **_: printed.extend(things), "paddle": paddle, **drawn}
    source = re.sub(r"paddle\.(rand|randn|randint|uniform)\(", r"drawn_\1(", source)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(source.replace("paddle.seed(", "int("), names)
        things = names | {"printed": printed}
        return {k: v for name, thing in things.items() for k, v in values_in(paddle, name, thing)}
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def main(module, seed, result):
    from paddle_ref.importing.alias import as_paddle

    with as_paddle() if module == "paddle_ref" else contextlib.nullcontext():
        drawn = drawn_by_numpy(paddle := importlib.import_module("paddle"))
        found = {
            name: computed(paddle, text, int(seed), drawn) for name, text in json.load(sys.stdin)
        }
    Path(result).write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
