import os
import re
import shutil
from unittest import mock

import launch_log
import pytest
from hypothesis import settings

import paddle_ref
from paddle_ref.core import flags
from paddle_ref.core.dtype import as_dtype
from paddle_ref.dispatch.devices import BACKENDS, parse_place, set_current_place
from paddle_ref.dispatch.registry import CHOICES, KERNELS
from paddle_ref.tools.conform.examine import examine
from paddle_ref.tools.conform.plan import Plan
from paddle_ref.tools.conform.report import Report

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in os.environ:
        if re.match(r"(PADDLE_REF|FLAGS|XPU|XPUSIM|MLU|ASCEND_RT|CUSTOM_DEVICE)_(?!SIMD)", name):
            monkeypatch.delenv(name)
    paddle_ref.set_flags(dict.fromkeys(flags.DEFAULTS))
    paddle_ref.set_default_dtype("float32")
    paddle_ref.seed(0)
    set_current_place(None)


@pytest.fixture(params=["cpu", "mlu", "xpu"])
def device(request):
    paddle_ref.set_device(request.param)
    return request.param


@pytest.fixture(scope="session")
def oracle():
    """Real Paddle."""
    with mock.patch.dict(os.environ):  # importing it sets variables, such as OMP_NUM_THREADS
        import paddle

    # This loads Paddle's own, older MKL. Loaded after oneMKL, it would call into that and fail.
    paddle.ones([64, 64]) @ paddle.ones([64, 64])
    return paddle


@pytest.fixture(scope="session", autouse=True)
def oracle_before_onemkl(request):
    if any("oracle" in test.fixturenames for test in request.session.items):
        request.getfixturevalue("oracle")


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    """Holds the toy plug-in for real Paddle, with its kernels."""
    if not shutil.which("c++"):
        pytest.skip("there is no C++ compiler")
    return launch_log.build_toy(tmp_path_factory.mktemp("toy"))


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
