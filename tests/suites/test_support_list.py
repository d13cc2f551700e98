"""The support list is what real runs give."""

import json

import pytest
import support_list
from listed import DETECTION, MODELS
from runs import train

import paddle_ref
from paddle_ref.core.dtype import as_dtype
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.registry import KERNELS, OPS

ROWS = json.loads(support_list.FILE.read_text(encoding="utf-8"))
STALE = "The support list is out of date. Run `make support-list`."


def test_each_listed_model_has_a_row_that_trains_and_serves():
    assert [(name, row["version"]) for name, row in ROWS.items()] == [
        (name, source.version) for name, source in MODELS.items()
    ]
    cells = [row[device] for row in ROWS.values() for device in ("cpu", *support_list.CARDS)]
    assert all(cell["trains"] and cell["serves"] for cell in cells)


def test_the_versions_are_those_that_are_installed():
    pins = (support_list.FILE.parents[2] / "tests/suites/requirements.txt").read_text().split()
    for source in {source for source in MODELS.values() if not source.variable}:
        assert f"{source.suite.lower()}=={source.version}" in pins


@pytest.mark.parametrize("card", support_list.CARDS)
def test_the_fallbacks_follow_from_todays_kernel_lists(card):
    """This needs no suite, so it also holds the rows that CI cannot run."""
    paddle_ref.set_device(card)
    for row in ROWS.values():
        launched = [each.split(":") for each in row["kernels"].split()]
        assert {op for op, _ in launched} <= KERNELS.keys(), STALE
        refused = {op for op, dtype in launched if BACKENDS[card].refusal(op, as_dtype(dtype))}
        assert refused >= set(row[card]["fall_back"]) >= refused - views(refused), STALE


def views(ops):
    """With strided kernels, these stay on a card whose list lacks them."""
    return {op for op in ops if OPS[op].is_view}


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_a_row_is_what_a_run_gives(name, tmp_path):
    if reason := MODELS[name].why_absent:
        pytest.skip(reason)
    row = support_list.measured(name, tmp_path)
    for card in support_list.CARDS:  # when Python frees a cycle, the peak moves a little
        row[card]["peak_bytes"] = pytest.approx(row[card]["peak_bytes"], rel=0.05)
    assert row == ROWS[name], STALE


@pytest.mark.slow
def test_yolov3_also_trains_from_the_wheel(tmp_path, monkeypatch):
    """Real Paddle cannot export the wheel's detectors, so the list takes them from a checkout."""
    monkeypatch.setitem(MODELS, "YOLOv3", DETECTION)
    (_, real), (_, ours) = (train("YOLOv3", tmp_path / str(each), each) for each in (None, "mlu"))
    assert support_list.same_step(ours, real)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_real_paddles_log_names_the_same_fallbacks(name, tmp_path):
    if reason := MODELS[name].why_absent:
        pytest.skip(reason)
    report, _ = train(name, tmp_path, "mlu", engine=("--engine", "paddle"))
    assert sorted(support_list.fallbacks(report)) == ROWS[name]["mlu"]["fall_back"]
