"""Verdicts, cures, the memory estimate, and the pages that ``run`` and ``audit`` write."""

import gc
import json
import shutil
from pathlib import Path

import pytest
from support import cli

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.dispatch.devices import BACKENDS, current_place
from paddle_ref.static import InputSpec
from paddle_ref.tools.answer import WITHOUT_STRIDES
from paddle_ref.tools.run.report import Recorder
from paddle_ref.tools.run.text import as_text

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NASTY = "<img src=x onerror=alert(1)>"


def report_of(program, device="mlu", outcome="finished"):
    paddle.set_device(device)
    gc.collect()
    card = BACKENDS[device].cards()[0]
    card.peak = card.allocated
    with paddle.plugin.listen(recorder := Recorder(current_place(), Path(__file__).parent)):
        program()
    return recorder.report(outcome)


def wide(size=2):
    return paddle.to_tensor([1.0] * size, "float64")


@pytest.mark.parametrize(
    ("program", "device", "outcome", "verdict"),
    [
        (lambda: paddle.ones([2]), "mlu", "finished", "Runs entirely on the card."),
        (lambda: wide().tanh().tanh(), "mlu", "finished", "Runs, but 1 op falls back to the CPU."),
        (lambda: paddle.ones([2]) / 2.0, "xpu", "finished", "but the card may lack 1 op."),
        (lambda: paddle.ones([2]), "mlu", "failed", "Not known, because the script failed"),
        (lambda: None, "mlu", "finished", "Not known, because no op ran."),
        (lambda: wide().cpu().tanh(), "mlu", "finished", "keeps every op on the CPU."),
    ],
)
def test_the_report_opens_with_its_verdict(program, device, outcome, verdict):
    first_line = as_text(report_of(program, device, outcome)).splitlines()[0]
    assert first_line.startswith(f"{device}:0 (emulated): ") and verdict in first_line


def test_the_costliest_fallback_comes_first_and_rounding_is_explained():
    def program():
        return wide(2).tanh().tanh(), wide(1000).exp(), paddle.eye(2) @ paddle.eye(2)

    text = as_text(report_of(program, "xpu"))
    assert text.index("\nexp ") < text.index("\ntanh ")
    assert '"Rounded" means that the inputs of an op are converted to int16' in text


def test_each_cure_cures():
    def program(dtype="float32"):
        x, at = paddle.ones([3, 3], dtype).detach(), paddle.to_tensor([0, 2])
        x.stop_gradient = False
        y = x.tanh() * 2
        y[at] = 2.0
        y[at] = x[at]
        y.backward(x)

    def cures(*arguments):
        return {r["op"]: r["cure"] for r in report_of(*arguments)["ops"] if r["fallback"]}

    strided = cures(program, "npu")
    assert strided.keys() == WITHOUT_STRIDES.keys()
    assert cures(lambda: program("float64"))["tanh"] == "use float16 or float32"
    assert cures(program)["index_elementwise_get"].endswith("run it on xpu@KUNLUN3")
    paddle.set_flags({"FLAGS_use_stride_kernel": False})
    left = {op for op, cure in strided.items() if "FLAGS_use_stride_kernel=0" not in (cure or "")}
    assert left != strided.keys()
    assert cures(program, "npu").keys() == {WITHOUT_STRIDES[op] for op in left}


def training(make, *shape, steps=2):
    def program():
        model = make()
        adam = paddle.optimizer.Adam(parameters=model.parameters())
        for _ in range(steps):
            model(paddle.ones(shape)).mean().backward()
            adam.step()
            adam.clear_grad()

    return report_of(program)["memory"][0]


def test_the_peak_is_split_by_what_it_holds():
    memory, weights = training(lambda: nn.Linear(500, 500), 2000, 500), 4 * 501 * 500
    parts = memory["peak_parts"]
    assert sum(parts.values()) == memory["peak_bytes"]
    assert (parts["parameters"], parts["optimizer_state"]) == (
        weights,
        pytest.approx(2 * weights, rel=0.01),
    )
    assert weights <= parts["gradients"] <= 2 * weights


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.Sequential(*(nn.Linear(300, 300) for _ in range(9))), (16, 300)),
        (paddle.vision.models.resnet18, (2, 3, 64, 64)),
        pytest.param(paddle.vision.models.resnet50, (2, 3, 224, 224), marks=pytest.mark.slow),
    ],
)
def test_the_estimate_holds_at_eight_times_the_batch(make, shape):
    small, large = training(make, *shape, steps=1), training(make, 8 * shape[0], *shape[1:])
    assert small["batches_that_fit"] == pytest.approx(8 * large["batches_that_fit"], rel=0.2)
    if make is paddle.vision.models.resnet50:  # the others peak while the weights are updated
        predicted = small["fixed_bytes"] + 8 * small["batch_bytes"]
        assert predicted == pytest.approx(large["peak_bytes"], rel=0.2)


class Recurrent(nn.Layer):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 8, 2)

    def forward(self, x):
        return self.lstm(x)[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    paddle.jit.save(Recurrent(), folder / "lstm", [InputSpec([None, None, 4], name="x")])
    paddle.jit.save(nn.Hardswish(), folder / NASTY, [InputSpec([None, 4], name="y")])
    (folder / f"{NASTY}.py").write_text(
        f"import paddle\nx = paddle.ones([2], 'float64').tanh()\n(x - 2).log()  # {NASTY}"
    )
    return folder


def test_audit_counts_the_same_copies_with_and_without_a_shape(folder):
    words = "audit", "lstm", "--device", "xpu@KUNLUN3", "--json"
    runs = [cli(*words, *shape, cwd=folder) for shape in ([], ["--shape", "x=2,5,4"])]
    without, given = (json.loads(run.stdout)["copies"] for run in runs)
    assert without["count"] == given["count"] > 0 and without["unsized"] > given["unsized"]


def test_audit_takes_several_models_each_with_its_own_shape(folder):
    words = "audit", "lstm", NASTY, "--device", "mlu", "--device", "xpu@KUNLUN1", "--shape", "y=3,4"
    done = cli(*words, cwd=folder)
    assert done.returncode == 1
    assert [line.rpartition(": ")[2] for line in done.stdout.splitlines()[:4]] == [
        *["Runs entirely on the card."] * 3,
        "Runs, but 1 op falls back to the CPU.",
    ]
    last = json.loads(cli(*words, "--json", cwd=folder).stdout)["audits"][-1]
    assert last["inputs"] == {"y": [3, 4]} and last["ops"][0]["cure"].startswith("run it on mlu")
    assert "Unknown input 'z'" in cli(*words, "--shape", "z=1", cwd=folder).stderr


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
@pytest.mark.xdist_group("pages on a phone")
@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["run", "--device", "mlu", "--html", "report.html", f"{NASTY}.py"], "kernel list"),
        (["audit", "lstm", NASTY, "--html", "report.html"], "kernel list"),
        (["diff", "--device", "mlu", "--out", ".", f"{NASTY}.py"], "(x - 2)"),
    ],
)
def test_a_page_fits_a_phone_and_keeps_the_users_text_as_text(words, shown, folder):
    from playwright.sync_api import sync_playwright

    (folder / "report.html").unlink(missing_ok=True)
    cli(*words, cwd=folder)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto((folder / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        box = page.locator("td, dd", has_text=shown).first.bounding_box()
        assert box["x"] + box["width"] <= 390
        assert NASTY in page.inner_text("body") and page.locator("img").count() == 0
