"""The command, its reports, and how much of a device it reaches."""

import dataclasses
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from planted import CLEAN, FILES, changed, install, with_own
from support import ROOT, cli, needs, python

from paddle_ref.core.dtype import as_dtype, int8, uint8
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.dispatch.registry import CHOICES, KERNELS
from paddle_ref.tools.conform.plan import Plan
from paddle_ref.tools.conform.recasting import recast
from paddle_ref.tools.conform.recording import examples
from paddle_ref.tools.conform.report import as_json, as_junit, as_text
from paddle_ref.tools.conform.results import Status
from paddle_ref.tools.replay import Call

FLOAT32 = ("--dtype", "float32")


def statuses(report):
    return {(r.subject.op, r.subject.dtype.name): r.status for r in report.results}


def test_a_case_reaches_every_kernel_in_every_dtype():
    pairs = {(op, dtype) for op in KERNELS for kernel in KERNELS[op] for dtype in kernel.dtypes}
    assert sorted((op, dtype.name) for op, dtype in pairs if not examples(op, dtype)) == []


@pytest.mark.parametrize(
    "op, inputs, attrs, dtype",
    [
        ("multiply", [[100], [2]], {}, int8),
        ("subtract", [[1], [2]], {}, uint8),
        ("remainder", [[1.0], [0.1]], {}, int8),
        ("scale", [[1]], {"factor": 0.5, "bias": 0}, int8),
        ("abs", [[np.nan]], {}, int8),
    ],
)
def test_a_call_that_would_lose_its_sense_is_not_recast(op, inputs, attrs, dtype):
    arrays = [np.array(values) for values in inputs]
    assert recast(Call(op, as_dtype(arrays[0].dtype), arrays, attrs), dtype) is None


@pytest.mark.slow
@pytest.mark.parametrize("device, model", [("mlu", ""), ("xpu", "KUNLUN2"), ("xpu", "KUNLUN3")])
def test_an_emulated_card_passes_with_nothing_unchecked(device, model, conform, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    only_arithmetic = ["*mm*", "matmul*", "*conv*"] if model == "KUNLUN3" else []
    report = conform(parse_place(device), only_arithmetic)
    assert {result.status for result in report.results} == {Status.PASSED, Status.FELL_BACK}


@needs("simd")
def test_on_the_cpu_the_packed_kernels_are_checked_and_not_the_specification(conform, monkeypatch):
    report = conform(CPU)
    passed = {
        (r.subject.op, r.subject.library, r.subject.layout) for r in report.having(Status.PASSED)
    }
    assert report.is_fine and "tanh" not in report.by_op()
    assert {("rnn_grad", "simd", "any"), ("fused_conv2d", "simd", "NCHWc")} < passed
    assert ("add", "plain", "NCHWc") in passed

    simd, *others = KERNELS["fc"]
    doubled = dataclasses.replace(simd, function=lambda *a, **k: 2 * simd.function(*a, **k))
    monkeypatch.setitem(KERNELS, "fc", [doubled, *others])
    CHOICES.clear()
    assert conform(CPU, ["fc"]).by_op() == {"fc": Status.FAILED}


def test_each_dtype_has_its_own_verdict(plug_in, conform):
    narrow = 'plugin.register_kernel("sum", fast, device="acme", dtypes=["float16"])'
    source = (
        f"{CLEAN}    {narrow}\n"
        "def fast(x, *, axes, keepdim):\n"
        "    return x.cumsum()[-1] if x.size > 999 else x.sum(axes, keepdims=keepdim)\n"
    )
    found = statuses(conform(plug_in(source), ["sum", "tanh"], ["float16", "float32"]))
    assert found == {
        ("sum", "float16"): Status.FAILED,
        ("sum", "float32"): Status.PASSED,
        ("tanh", "float16"): Status.FELL_BACK,
        ("tanh", "float32"): Status.PASSED,
    }


def test_a_convolution_gets_its_images_in_the_layout_that_it_asks_for(plug_in, conform):
    source = CLEAN + (
        '    plugin.register_kernel("conv2d", conv, device="acme")\n'
        '    plugin.register_kernel("conv2d", last, device="acme", layout="NHWC")\n'
        '    plugin.register_kernel("depthwise_conv2d", conv, device="acme", layout="NHWC")\n'
        'conv = borrowed("conv2d")[-1].function\n'
        "last = lambda x, w, **a: np.moveaxis(conv(np.moveaxis(x, 3, 1), w, **a), 1, 3)\n"
    )
    report = conform(plug_in(source), ["conv2d", "depthwise_conv2d"], ["float32"])
    assert {(r.subject.op, r.subject.layout): r.status for r in report.results} == {
        ("conv2d", "NCHW"): Status.PASSED,
        ("conv2d", "NHWC"): Status.PASSED,
        ("depthwise_conv2d", "NHWC"): Status.FAILED,
    }


def test_what_cannot_be_compared_is_not_checked_and_fails_the_run(plug_in, conform):
    source = changed("return np.tanh(x)", "raise plugin.Refused('too hard')") + (
        '    plugin.register_kernel("sin", np.sin, device="acme", dtypes=["int32"])\n'
    )
    report = conform(plug_in(source), ["tanh", "sin", "copy"], ["float32", "int32"])
    assert {(r.subject.op, r.reason) for r in report.having(Status.NOT_CHECKED)} == {
        ("tanh", "too hard"),
        ("sin", "the specification has no int32 kernel"),
    }
    assert report.having(Status.PASSED) and report.checked_nothing and not as_json(report)["ok"]
    assert ElementTree.fromstring(as_junit(report)).find(".//failure") is not None


def test_no_kernel_is_blamed_for_a_broken_copy(plug_in, conform):
    source = changed('np.array(data.values, order="C")', "np.zeros_like(data.values)")
    found = conform(plug_in(source), ["tanh"], ["float32"]).by_op()
    assert found == {"copy": Status.FAILED, "tanh": Status.NOT_CHECKED}


def test_a_known_difference_is_listed_and_excuses_only_its_calls(plug_in, conform):
    source = changed("return np.tanh(x)", "return np.tanh(x) + (x.ndim == 0)") + (
        "from paddle_ref.dispatch.backend import KnownDifference\n"
        "known = KnownDifference(('tanh',), 'Scalars are off.', lambda x: x.ndim == 0)\n"
        "Acme.known_differences = lambda self: [known]\n"
    )
    report = conform(plug_in(source), ["tanh"], ["float32"])
    assert report.is_fine and "of tanh, in 1 call: Scalars are off." in as_text(report)
    assert not conform(plug_in(source.replace("(x.ndim == 0)", "1")), ["tanh"]).is_fine


@pytest.mark.parametrize("flag, is_fine", [("found", True), ("np.isinf(x).any()", False)])
def test_after_an_overflow_only_the_flag_counts(flag, is_fine, plug_in, conform):
    op = "check_finite_and_unscale"
    code = (
        f"def {op}(x, *, scale):\n"
        "    out, found = right(x, scale=scale)\n"
        f"    return out * ~found, {flag}\n"
    )
    assert conform(plug_in(with_own(op, code)), [op], ["float32"]).is_fine == is_fine


def test_a_kernels_message_stays_text(plug_in, conform):
    source = changed("return np.tanh(x)", r"raise OSError('<b>&\x1b[2J\x00\n\udc80')")
    report = conform(plug_in(source), ["tanh"], ["float32"])
    shown = r"it raises OSError: <b>&\x1b[2J\x00\n\udc80"
    assert ElementTree.fromstring(as_junit(report)).find(".//failure").get("message") == shown
    assert shown in as_text(report)


@pytest.mark.slow
def test_after_a_crash_or_a_hang_the_rest_is_still_checked(tmp_path):
    source = (
        changed("return np.add(x, y)", "print('noise'); os.abort()")
        .replace("return np.tanh(x)", "time.sleep(600)")
        .replace('dtypes=["float32"]', 'dtypes=["float32", "float64"][: 1 + (function is tanh)]')
    ) + "import os, time\nprint('loaded')\n"
    options = ("--filter", "add,sgd", "--filter", "tanh*", "--timeout", 4, "--json", "--junit")
    junit = tmp_path / "新 folder" / "junit.xml"
    done = cli("conform", "--device", "acme", *options, junit, **install(tmp_path, source))

    report = json.loads(done.stdout)
    found = {(k["op"], k["dtype"]): (k["status"], k["reason"]) for k in report["kernels"]}
    assert (done.returncode, report["format"], report["emulated"]) == (1, 1, True)
    assert found["add", "float32"] == ("failed", "it crashes the process: Aborted")
    assert found["tanh", "float32"] == ("failed", "it hangs: no result after 4 s")
    assert found["tanh", "float64"] == ("not checked", "it hung in another dtype")
    assert found["sgd", "float32"] == found["tanh_grad", "float32"] == ("passed", None)
    suite = ElementTree.parse(junit).getroot()[0]
    failed = [test.get("name") for test in suite if test.find("failure") is not None]
    assert failed == ["add float32", "tanh float32"] and suite.get("failures") == "2"
    assert int(suite.get("tests")) == len(suite) == sum(report["summary"].values())


def test_a_broken_plug_in_is_named_and_a_terminal_gets_a_progress_bar(tmp_path):
    environment = install(tmp_path, "import acme_driver") | {"FORCE_COLOR": "1", "TERM": "xterm"}
    done = cli("conform", "--device", "mlu", "--filter", "relu", *FLOAT32, **environment)
    assert done.returncode == 0 and done.stdout.startswith("mlu:0 (emulated)")
    assert done.stderr.count("plug-in 'acme' failed to load") == 1 and "acme_driver" in done.stderr
    total = len(Plan(parse_place("mlu"), ["relu"], [as_dtype("float32")]).subjects)
    assert f"/{total}" in done.stderr and "\x1b" not in done.stdout


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["--filter", "viterbi_decode"], 1, "Nothing was checked."),
        (["--filter", "conv2"], 1, "Did you mean 'conv2d'?"),
        (["--dtype", "float23"], 2, "Did you mean 'float32'?"),
        (["--junit", ROOT], 2, "it is a folder"),
    ],
)
def test_a_run_that_checks_nothing_does_not_succeed(arguments, status, words):
    done = cli("conform", "--device", "xpu", *arguments)
    assert done.returncode == status and words in done.stdout + done.stderr


@pytest.mark.slow
def test_pip_installs_the_tutorials_package(tmp_path):
    (package := tmp_path / "package").mkdir()
    for name in ("pyproject.toml", "paddle_acme.py"):
        (package / name).write_text(FILES[name])
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check")
    done = python("-m", "pip", "install", *offline, "--target", tmp_path / "site", package)
    assert done.returncode == 0, done.stderr
    assert 80 <= len(CLEAN.splitlines()) <= 110 and CLEAN.count("paddle_ref") == 1

    done = cli("conform", "--device", "acme", "--json", PYTHONPATH=str(tmp_path / "site"))
    summary = json.loads(done.stdout)["summary"]
    assert (done.returncode, summary["failed"], summary["not_checked"]) == (0, 0, 0)
    assert summary["passed"] > 100


@pytest.mark.parametrize(
    ("ending", "status", "why"),
    [
        ("os.kill(os.getppid(), 2); time.sleep(60)", 130, "It was interrupted."),
        ("os.kill(os.getppid(), 15); time.sleep(60)", 130, "It was interrupted."),
        ("open('dead', 'w').close(); os.abort()", 1, "did not start"),
    ],
)
def test_the_findings_are_kept_when_the_check_cannot_go_on(ending, status, why, tmp_path):
    source = changed("return np.add(x, y)", "return x - y").replace(
        "return np.matmul(x, y)", ending
    )
    source += "import os, time\nif os.path.exists('dead'): os.abort()\n"
    options = "--filter", "add,matmul,tanh", *FLOAT32, "--json", "--junit", "junit.xml"
    done = cli("conform", "--device", "acme", *options, cwd=tmp_path, **install(tmp_path, source))
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (status, False) and why in report["stopped"]
    assert (report["ops"]["add"], report["ops"]["tanh"]) == ("failed", "not checked")
    assert "The check is incomplete" in (tmp_path / "junit.xml").read_text()
