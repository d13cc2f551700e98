import pytest

from paddle_ref.core.dtype import as_dtype
from paddle_ref.dispatch.devices import BACKENDS, parse_place
from paddle_ref.dispatch.registry import CHOICES, KERNELS
from paddle_ref.tools.conform.examine import examine
from paddle_ref.tools.conform.plan import Plan
from paddle_ref.tools.conform.report import Report


@pytest.fixture
def plug_in(monkeypatch):
    """Registers a version of the tutorial's back end for one test, and returns its place."""

    def register(source):
        for op, kernels in KERNELS.items():
            monkeypatch.setitem(KERNELS, op, list(kernels))
        monkeypatch.setitem(BACKENDS, "acme", None)
        exec(source, module := {})
        module["register"]()
        return parse_place("acme")

    yield register
    CHOICES.clear()


@pytest.fixture
def conform():
    """The command, without its second process."""

    def check(place, patterns=(), dtypes=()):
        plan = Plan(place, patterns, [as_dtype(name) for name in dtypes])
        results = plan.carry_out(lambda each, broken: examine(place, each, broken, lambda _: None))
        return Report(place, results)

    return check
