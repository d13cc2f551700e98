import json
import os
import re
import shutil
from collections import Counter
from xml.etree import ElementTree

import exports
import numpy as np
import pytest
from support import cli

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref import nn
from paddle_ref.backends.kernel_lists import ALWAYS_AVAILABLE
from paddle_ref.core.errors import Error
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.inference.formats import read_program
from paddle_ref.inference.graph import Graph, Node
from paddle_ref.static import InputSpec
from paddle_ref.tools.audit import command
from paddle_ref.tools.audit.drawing import RED, as_svg
from paddle_ref.tools.run.report import Recorder

pytestmark = pytest.mark.filterwarnings("ignore:Real Paddle needs this spelling")
SHAPE = (3, 2, 12, 20)


class Reader(nn.Layer):
    """A little of everything, with sizes that are known only when it runs."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2D(2, 4, 3, 2), nn.BatchNorm2D(4), nn.Hardswish())
        self.up, self.lstm = nn.Conv2DTranspose(4, 4, 2, 2), nn.LSTM(4, 5, direction="bidirect")
        self.norm, self.head, self.tags = nn.LayerNorm(10), nn.Linear(10, 6), nn.Embedding(6, 2)

    def forward(self, x):
        x = F.max_pool2d(F.pad(self.up(self.stem(x)), [1, 1, 1, 1]), 2, ceil_mode=True)
        x = F.interpolate(paddle.concat([x, x * 2], 3), scale_factor=2, mode="bicubic")
        scores = self.head(self.norm(self.lstm(x.mean(2).transpose([0, 2, 1]))[0]))
        best = scores.topk(2)[0].logsumexp(-1) + paddle.zeros([x.shape[0], 1]) / x.shape[3]
        return best, self.tags(F.softmax(scores).argmax(-1)), scores.astype("float64").exp()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("模型 目录") / "reader"
    paddle.jit.save(Reader(), prefix, [InputSpec([None, 2, None, None], name="x")])
    return prefix


@pytest.fixture
def audit(capsys):
    def run(model, *devices, shapes=(), html=None, as_json=True):
        status = command.audit([model], devices, shapes, as_json, html)
        out = capsys.readouterr().out
        return status, json.loads(out) if as_json else out

    return run


def report_of_a_run(model, device, shape):
    config = paddle.inference.Config(model)
    config.enable_xpu() if device == "xpu" else config.enable_custom_device(device)
    predictor = paddle.inference.create_predictor(config)
    predictor.get_input_handle("x").copy_from_cpu(np.ones(shape, "float32"))
    with paddle.plugin.listen(recorder := Recorder(parse_place(device), model.parent)):
        predictor.run()
    return recorder.report("finished")


def totals(report):
    """Views compute nothing, and a run makes some that are no op of the file."""
    counts = Counter()
    for row in report["ops"]:
        for figure in ("calls", "bytes_to_host", "bytes_to_card"):
            key = (*(row[k] for k in ("op", "dtype", "place", "library", "fallback")), figure)
            counts[key] += row[figure] * (row["op"] not in ALWAYS_AVAILABLE)
    return +counts


def assert_agrees(audit, model, device, shape):
    status, found = audit(model, device, shapes=[",".join(map(str, shape))])
    ran = report_of_a_run(model, device, shape)
    assert totals(found) == totals(ran)
    assert found["copies"] == ran["copies"] | {"unsized": 0}
    assert status == any(row["fallback"] for row in ran["ops"])
    return found


@pytest.mark.parametrize("device", ["mlu", "KUNLUN1", "KUNLUN2", "KUNLUN3"])
def test_it_agrees_with_a_run(device, model, audit, monkeypatch):
    if device != "mlu":
        monkeypatch.setenv("XPUSIM_DEVICE_MODEL", device)
    found = assert_agrees(audit, model, device if device == "mlu" else "xpu", SHAPE)
    assert found["copies"]["bytes"] > 0


def test_it_agrees_when_every_op_is_black_listed(model, audit, monkeypatch):
    ops = {node.op for node in read_program(f"{model}.json").nodes} - ALWAYS_AVAILABLE
    monkeypatch.setenv("XPU_BLACK_LIST", ",".join(ops))
    found = assert_agrees(audit, model, "xpu", SHAPE)
    assert {"conv2d", "batch_norm", "rnn"} <= {r["op"] for r in found["ops"] if r["fallback"]}
    assert {r["place"] for r in found["ops"] if r["op"] == "topk"} == {"cpu"}  # as its input is


@pytest.mark.parametrize(
    ("name", "shape"), [("cls", (2, 3, 48, 96)), ("det", (1, 3, 64, 96)), ("rec", (2, 3, 48, 40))]
)
def test_it_agrees_on_published_models(name, shape, audit, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", "KUNLUN1")
    assert assert_agrees(audit, exports.ocr_model(name), "xpu", shape)["copies"]["count"] > 0


def test_the_command_needs_no_weights_and_sets_the_status(tmp_path):
    paddle.jit.save(nn.Linear(4, 2), tmp_path / "m", [InputSpec([None, 4], name="x")])
    (tmp_path / "m.pdiparams").unlink()
    fine = cli("audit", tmp_path, "--device", "xpu")
    assert (fine.returncode, fine.stderr) == (0, "")
    assert re.search(
        r"emulated R200.*Runs entirely(.*\n)+2 ops, 0 fallbacks, 1 rounded", fine.stdout
    )
    banned = cli("audit", tmp_path / "m", "--device", "xpu:1", "--json", XPU_BLACK_LIST="matmul")
    report = json.loads(banned.stdout)
    assert (banned.returncode, report["device"], report["emulated"]) == (1, "xpu:1", True)
    assert (report["copies"]["count"], report["copies"]["bytes"]) == (3, 4 * (4 + 8 + 2))
    assert report["ops"][0]["fallback"] == "black-listed by XPU_BLACK_LIST"


def test_cards_side_by_side(model, audit, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", "KUNLUN3")
    monkeypatch.setenv("FLAGS_enable_api_kernel_fallback", "0")
    status, text = audit(model, "xpu@kunlun1", "xpu", "mlu", as_json=False)
    assert status == 1 and os.environ["XPUSIM_DEVICE_MODEL"] == "KUNLUN3"
    assert re.search(
        r"op +dtype +xpu@KUNLUN1 +xpu +mlu\nconv2d +float32 +1 as int16 +1 as tf32 +ok", text
    )
    assert re.search(r"\nrnn +float32 +ok +1 on the host +ok", text)
    assert "of unknown size. Give the inputs' shapes with --shape." in text
    assert "cannot run" not in text
    assert len(audit(model)[1]["audits"]) == 5


def test_a_setting_that_stops_the_rounding(model, audit, monkeypatch):
    monkeypatch.setenv("XPU_PADDLE_FC_FLOAT", "1")
    assert not any(row["rounding"] for row in audit(model, "xpu")[1]["ops"])


@pytest.mark.parametrize("suffix", [".json", ".pdmodel"])
def test_ops_that_we_cannot_run(suffix, tmp_path, oracle, audit):
    class Exotic(oracle.nn.Layer):
        def forward(self, x):
            x = oracle.nn.functional.temporal_shift(x, 2)
            if suffix == ".json" and x.sum() < 0:  # Paddle 3.3 exports no branch in the old format
                return x + 1
            return oracle.digamma(x)

    path = exports.export(oracle, Exotic, {"x": ([2, 4, 3, 3], "float32")}, tmp_path / "m", suffix)
    status, report = audit(path, "xpu")
    rows = {row["op"]: row for row in report["ops"]}
    assert status == 1 and [op for op in rows if rows[op]["fallback"]] == ["digamma"]
    assert (rows["digamma"]["bytes_to_host"], rows["digamma"]["bytes_to_card"]) == (72 * 4, 0)
    assert (rows["temporal_shift"]["place"], rows["temporal_shift"]["library"]) == ("xpu:0", None)
    assert "cannot run them: digamma, temporal_shift" in " ".join(report["caveats"])


def test_names_stay_text(tmp_path, audit):
    name = '</title><script>alert("x")</script>\x1b[2J\ud800'
    paddle.jit.save(F.relu, tmp_path / "m", [InputSpec([None], name=name)])
    path = tmp_path / "m.json"
    path.write_text(path.read_text().replace("1.relu", "1.<img src=x>"))
    _, text = audit(path, "xpu", html=tmp_path / "a.html", as_json=False)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "\x1b" not in text + page and "<script" not in page and "<img" not in page
    svg = ElementTree.fromstring(re.search("<svg.*</svg>", page, re.S)[0])
    assert "<img src=x>" in [label.text for label in svg.findall(".//{*}text")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"devices": ["xpu@KUNLUN4"]}, "Unknown XPU generation"),
        ({"devices": ["mlu@KUNLUN1"]}, "only the emulated xpu"),
        ({"devices": ["xpu:9"]}, "There is no xpu:9. Visible"),
        ({"shapes": ["y=1,2,3,4"]}, "Unknown input 'y'"),
        ({"shapes": ["x=1,3,8,8"]}, r"'x' is \[-1, 2, -1, -1\], so not \[1, 3, 8, 8\]"),
        ({"shapes": ["x=big"]}, "--shape must look like"),
        ({"html": ".json"}, "would overwrite the model's own file"),
    ],
)
def test_bad_options(options, message, model):
    html = options.get("html") and model.with_suffix(options["html"])
    with pytest.raises(Error, match=message):
        command.audit([model], options.get("devices", []), options.get("shapes", []), False, html)


def test_a_damaged_program_gets_an_answer_or_an_error(model, audit, tmp_path, monkeypatch):
    monkeypatch.setenv("XPU_BLACK_LIST", "conv2d,rnn,pad3d,topk,full")
    text, random, outcomes = model.with_suffix(".json").read_text(), np.random.default_rng(0), set()
    tokens = list(re.finditer(r'-?[0-9]+|"[01]\.[a-z_0-9]+"|true|false', text))
    for _ in range(60):
        hit, other = random.choice(tokens, 2)
        wild = random.choice([other[0], "-7", "0", "99999999999", "[]", "null"])
        (tmp_path / "m.json").write_text(text[: hit.start()] + wild + text[hit.end() :])
        try:
            outcomes.add(audit(tmp_path, "xpu", shapes=["3,2,12,20"], html=tmp_path / "a.html")[0])
        except Error:
            outcomes.add(2)
    assert outcomes == {1, 2}


def test_a_huge_shape_takes_no_memory(model, audit):
    report = audit(model, "xpu@KUNLUN1", shapes=["x=100000,2,10000,10000"])[1]
    assert report["copies"]["unsized"] == 0 and report["copies"]["bytes"] > 10**13


def test_boxes_do_not_overlap_and_arrows_go_down():
    random, nodes = np.random.default_rng(0), []
    for i in range(200):
        inputs = tuple(f"v{j}" for j in random.integers(max(i - 12, 0), i + 1, random.integers(3)))
        nodes.append(Node(f"op{i}" + "x" * random.integers(20), inputs, (f"v{i + 1}",)))
    svg = ElementTree.fromstring(as_svg(Graph(("v0",), {"out": "v200"}, tuple(nodes), {})))
    boxes = [[int(r.get(k)) for k in ("y", "x", "width")] for r in svg.findall(".//{*}rect")]
    for i, node in enumerate(nodes):
        assert all(boxes[int(value[1:])][0] < boxes[i + 1][0] for value in node.inputs)
    for (y, x, width), (next_y, next_x, _) in zip(sorted(boxes), sorted(boxes)[1:], strict=False):
        assert 0 <= x <= int(svg.get("width")) - width and (y != next_y or x + width < next_x)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_link_leads_to_the_op_in_a_browser(model, audit, tmp_path):
    from playwright.sync_api import sync_playwright

    audit(model, "xpu@KUNLUN3", "mlu", html=tmp_path / "a.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "a.html").as_uri())
        page.get_by_role("link", name="rnn").click()
        assert page.locator("g:target text").text_content() == "rnn"
        assert page.locator("g:target rect").get_attribute("fill") == RED
        assert 0 < page.locator("g:target").bounding_box()["y"] < page.viewport_size["height"]
