import os
import re
from unittest import mock

import pytest
from hypothesis import settings

import paddle_ref
from paddle_ref.core import flags
from paddle_ref.dispatch.devices import set_current_place

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in os.environ:
        if re.match(r"(PADDLE_REF|FLAGS|XPU|XPUSIM|MLU|CUSTOM_DEVICE)_(?!SIMD)", name):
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
