"""The rule of export, on generated programs: right for every input, refused, or checked."""

import random
import runpy
from collections import Counter

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
from paddle_ref.static import InputSpec

HEAD = """
import math
import numpy as np
import paddle_ref as paddle
from paddle_ref.static.nn import cond, while_loop
def model(x):
    y = x + 1
"""
SIZES = ["x.shape[0]", "x.shape[1]", "y.shape[0]", "y.shape[1]", "len(y)", "len(y[0])"]
SIZES += ["int(y.shape[1])", "np.prod(y.shape[1:])", "int(paddle.shape(y)[0])", "y.size"]
NUMBERS = ["{size}", "{size}", "({size} + {k})", "({size} // {k})", "({size} % {k})"]
NUMBERS += ["min({size}, {k})", "max({size} - {k}, 1)", "math.ceil({size} / {k})"]
NUMBERS += ["int({size} * 0.3)", "round({size} / {k})", "abs({size} - {size})"]
TESTS = ["{number} > {k}", "{number} <= {far}", "{number} == {k}", "{number} != {size}"]
TESTS += ["{size} % {k}", "{size} in (7, 64)", "y.sum() > {k}", "y.abs().max() < {far}"]
TESTS += ["({test} or {test})", "not ({test} and {test})"]
OPS = [
    "y * {number}",
    "y / ({number} + 1) ** 0.5",
    "y[:, : {number} + 1]",
    "y[-{number} - 1 :]",
    "y[:, :: {k}]",
    "y.T",
    "y.tanh() + y.mean(0)",
    "paddle.concat([y, y[:{k}] * 2])",
    "y.reshape([-1, {size_of_y}])",
    "paddle.where(y[:1] > 0, y, y[:, :1])",
    "y + paddle.arange(y.shape[1], dtype='float32')",
    "y[y.sum(1) >= y.sum(1).min() / 2 - y.abs().sum() / 2]",
    "paddle.full([{number} + 1, 2], {number}) + y.max()",
]
STATEMENTS = [
    *["y = {op}"] * 24,
    "y = y * 1\ny[:, {number} % y.shape[1]] = {number}",
    "assert {test}",
    "if not ({test}):\n    raise ValueError",
    "if {test}:\n    y = {op}",
    "if {test}:\n    unused = {op}",
    "try:\n    assert {test}\nexcept AssertionError:\n    y = {op}",
    "match {number}:\n    case {k}:\n        y = {op}",
    "for _ in range({number} % 3):\n    y = y.sin()",
    "y = y * {{7: 2, 64: 3}}.get({size}, 1)",
    "y = y[:{k}].squeeze(0).reshape([1, -1])",
    *["y = cond(y.mean() > 1, lambda: {op}, lambda: {op})"] * 3,
    "y = cond({size} > {k}, lambda: {op}, lambda: y)",
    "(y,) = while_loop(lambda y: y.abs().max() > {k}, lambda y: y[::2] / 2, [y])",
]
SHAPES = [(1, 1), (1, 7), (2, 3), (7, 1), (5, 5), (6, 64), (64, 10), (3, 130)]


class Grammar:
    """``template.format_map`` of this fills each field with a new random choice."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def __getitem__(self, field):
        choices = {"size": SIZES, "number": NUMBERS, "test": TESTS, "op": OPS}
        choices |= {"k": "2357", "far": ["50", "100"], "size_of_y": ["len(y)", "y.shape[1]", "1"]}
        return self.random.choice(choices.get(field, STATEMENTS)).format_map(self)


def program(seed):
    grammar = Grammar(seed)
    lines = [line for _ in range(3) for line in grammar["statement"].splitlines()]
    return HEAD + "".join(f"    {line}\n" for line in [*lines, "return y"])


def outcome(seed, folder, real_model):
    (folder / "generated.py").write_text(program(seed), encoding="utf-8")
    model = runpy.run_path(str(folder / "generated.py"))["model"]
    try:
        paddle.jit.save(model, folder / "model", [InputSpec([None, None])])
    except NotImplementedError as error:
        assert "generated.py:" in str(error)
        return "refused"
    except ValueError as error:
        assert isinstance(error.__cause__, AssertionError | ValueError) and not error.__cause__.args
        return "takes no example"
    loaded, values, verdict = (
        paddle.jit.load(folder / "model"),
        np.random.default_rng(seed),
        "right",
    )
    real = real_model(folder / "model", onednn=False)  # its oneDNN fails on slices past an end
    for shape in SHAPES:
        x = (values.normal(size=shape) * values.choice([1, 60])).astype("float32")
        try:
            expected = model(paddle.to_tensor(x))
        except (AssertionError, ValueError):
            expected = None
        try:
            results = [loaded(x), *real([x])]
        except ValueError as error:
            assert "generated.py:" in str(error)
            with pytest.raises(Exception, match=r"(?i)assert"):
                real([x])
            real = real_model(folder / "model", onednn=False)
            verdict = verdict if expected is None else "checked"
            continue
        for got in results:
            assert_close(got, expected, 1e-3)
    return verdict


@pytest.mark.parametrize("first", [0, 20, pytest.param(40, marks=pytest.mark.slow)])
def test_an_export_is_right_or_refused_or_checked(first, tmp_path, real_model):
    outcomes = Counter()
    for seed in range(first, first + (20 if first < 40 else 200)):
        try:
            outcomes[outcome(seed, tmp_path, real_model)] += 1
        except Exception as error:
            error.add_note(f"Seed {seed}:{program(seed)}")
            raise
    assert outcomes["right"] > outcomes.total() / 3 and outcomes["refused"], outcomes
