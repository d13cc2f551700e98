"""Plug-ins implement the kernels of version 0.1.0, so their names and signatures never change.

``kernels.txt`` lists them, and ``paddle_acme.py`` is that version's tutorial. Never edit either.
"""

import inspect
from pathlib import Path

import pytest
from support import assert_same_results, events, fallbacks

import paddle_ref as paddle
from paddle_ref.dispatch.registry import KERNELS, OPS
from paddle_ref.tools.conform.cases import CASES
from paddle_ref.tools.conform.results import Status

HERE = Path(__file__).parent


@pytest.fixture
def acme(plug_in):
    return plug_in((HERE / "paddle_acme.py").read_text())


def described(op):
    parameters = inspect.signature(KERNELS[op][-1].function).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty, default=p.empty) for p in parameters])
    return f"{op}{bare} -> {', '.join(OPS[op].outputs)}"


def test_each_kernel_keeps_its_name_and_signature():
    released = (HERE / "kernels.txt").read_text().splitlines()
    assert len(released) == 225
    assert set(released) - set(map(described, KERNELS)) == set()


def test_the_plug_in_still_conforms(acme, conform):
    report = conform(acme)
    assert report.is_fine and not report.having(Status.NOT_CHECKED)
    passed = {result.subject.op for result in report.having(Status.PASSED)}
    assert passed >= {op for op in OPS if paddle.plugin.registered_kernels(op, "acme")}


def test_every_case_runs_on_the_plug_in(acme):
    for case in CASES:
        paddle.set_device("cpu")
        expected = case.run(paddle, case.arrays())
        paddle.set_device(acme)
        assert_same_results(case.run(paddle, case.arrays()), expected, 1e-5)


@pytest.mark.parametrize(
    "view",
    [lambda x: x[::2, ::-1], lambda x: x.unbind(1)[2], lambda x: x.view([2, 6]), lambda x: x[1]],
)
def test_its_views_are_still_views(view, acme):
    def written_through(place):
        x = paddle.arange(12.0).reshape([3, 4]).to(place)
        with events() as calls:
            part = view(x)
        assert fallbacks(calls) == []
        part.add_(paddle.full([], 100.0).to(place))
        return x.tolist()

    assert written_through(acme) == written_through("cpu")
