import sys

import pytest

import paddle_ref as paddle
from paddle_ref.distributed.mpi import HOW_TO_INSTALL, find_mpiexec

with_mpi = pytest.mark.skipif(find_mpiexec() is None, reason=HOW_TO_INSTALL)


@with_mpi
@pytest.mark.parametrize(
    ("name", "noun", "count"),
    [
        ("xpu", "emulated XPU card", 2),
        pytest.param("mlu", "emulated MLU card", 8, marks=pytest.mark.slow),
        pytest.param("cpu", "CPU worker", 2, marks=pytest.mark.slow),
    ],
)
def test_run_check_trains_on_one_card_and_on_all(monkeypatch, capsys, name, noun, count):
    monkeypatch.setenv("XPU_VISIBLE_DEVICES", "5,3")
    paddle.set_device(name)
    paddle.utils.run_check()
    assert capsys.readouterr().out.splitlines() == [
        f"paddle_ref works on 1 {noun}.",
        f"paddle_ref works on {count} {noun}s.",
        "paddle_ref is installed successfully!",
    ]


def test_run_check_without_mpi_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    paddle.set_device("mlu")
    paddle.utils.run_check()
    printed = capsys.readouterr().out
    assert "works on 1 emulated MLU card" in printed
    assert f"8 emulated MLU cards were not checked. {HOW_TO_INSTALL}" in printed


def test_run_check_fails_on_a_card_that_cannot_train(monkeypatch):
    monkeypatch.setenv("XPU_BLACK_LIST", "sgd")
    monkeypatch.setenv("FLAGS_enable_api_kernel_fallback", "false")
    paddle.set_device("xpu")
    with pytest.raises(RuntimeError, match=r"(?s)Training failed on 1 x xpu.*sgd"):
        paddle.utils.run_check()
