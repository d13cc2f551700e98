import gc
import json
import re
import runpy
import tracemalloc
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import numpy as np
import pytest
from planted import FAULTS, install
from support import ROOT, cli, python

import paddle_ref as paddle
from paddle_ref import nn, plugin
from paddle_ref.core.errors import InvalidArgument, NotFound
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.backend import KnownDifference
from paddle_ref.dispatch.devices import BACKENDS, parse_place
from paddle_ref.dispatch.registry import CHOICES
from paddle_ref.eager.places import pinned
from paddle_ref.tools.diff.command import subject
from paddle_ref.tools.diff.folder import Folder
from paddle_ref.tools.diff.page import as_html
from paddle_ref.tools.diff.text import as_text
from paddle_ref.tools.diff.watch import Watcher
from paddle_ref.tools.run.command import step_limit
from paddle_ref.tools.run.script import StepLimit

HERE = Path(__file__).parent
SPOILT = """\
import numpy as np, paddle
print("from the script")
x = np.random.default_rng(0).normal(size=(16, 8)).astype("float32")
x[0, 0] = 1e5
model = paddle.nn.Sequential(paddle.nn.Linear(8, 4))
loss = model(paddle.to_tensor(x)).sum()
"""


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(8, 16), nn.Sigmoid())
        self.head = nn.Linear(16, 4)

    def forward(self, x):
        hidden = self.body(x)  # the body's line
        return self.head(hidden)


def line_of(comment):
    lines = Path(__file__).read_text().splitlines()
    return f"test_diff.py:{next(i for i, s in enumerate(lines, 1) if s.endswith(comment))}"


def train(steps=2, scaler=None):
    net, x = Net(), paddle.randn([32, 8])
    adam = paddle.optimizer.Adam(parameters=net.parameters())
    for _ in range(steps):
        with paddle.amp.auto_cast(enable=bool(scaler)):
            loss = nn.functional.cross_entropy(net(x), paddle.arange(32) % 4)
        (scaler.scale(loss) if scaler else loss).backward()
        scaler.minimize(adam) if scaler else adam.step()
        adam.clear_grad()


def watched(device, program, against=CPU, ends=()):
    place = parse_place(device)
    watcher = Watcher(place, against, HERE)
    try:
        with pinned(place, lambda asked: None), watcher.watching(), suppress(StepLimit):
            program()
    except ends as error:
        watcher.ended_by(error)
    return watcher.report("finished") | {"reproduce": [], "files": {"html": "", "json": ""}}


@pytest.fixture
def faulty(monkeypatch):
    """A device whose ``op`` gives ``spoil(results)``, or that has other methods."""

    def register(op=None, spoil=None, **methods):
        class Faulty(plugin.Backend):
            name = "faulty"

            def kernels(self, op):
                return [k for k in plugin.registered_kernels(op, "cpu") if k.library == "plain"]

            def launch(self, kernel, *arguments):
                results = super().launch(kernel, *arguments)
                return spoil(results) if kernel.op == op else results

        monkeypatch.setitem(BACKENDS, "faulty", type("Faulty", (Faulty,), methods)())
        CHOICES.clear()
        return "faulty"

    yield register
    CHOICES.clear()


def test_a_gradient_has_the_line_and_layer_of_its_forward(faulty):
    report = watched(faulty("sigmoid_grad", lambda results: [results[0] * 2]), train)
    expected = {
        "op": "sigmoid_grad",
        "kind": "wrong",
        "phase": "backward",
        "source": line_of("the body's line"),
        "layer": "Net.body.1 (Sigmoid)",
        "step": 1,
        "dtype": "float32",
        "shapes": [[32, 16], [32, 16]],
        "output": "x_grad",
        "error": 1.0,
        "calls": 2,
    }
    assert report["first"].items() >= expected.items()
    assert report["others"] == []  # the wrong gradient flows on, but smears nothing


def test_an_update_names_its_parameter_and_step(faulty):
    def late(results):
        return [results[0] + np.float32(1e-5) * (results[3] < 0.7), *results[1:]]

    report = watched(faulty("adam", late), lambda: train(4))
    first = report["first"]
    assert (first["op"], first["phase"], first["step"]) == ("adam", "optimizer", 3)
    assert first["layer"] == "Net.body.0.weight"
    errors = [each["error"] for each in report["others"]]
    assert len(errors) == 3
    assert errors == sorted(errors, reverse=True)


def test_a_lost_write_is_blamed_on_the_op_that_wanted_it(faulty):
    device = faulty(write=lambda self, target, source: None)
    first = watched(device, lambda: paddle.ones([3]).add_(paddle.ones([3])))["first"]
    assert (first["op"], first["write"], first["got"], first["expected"]) == ("add", True, 1, 2)


def test_a_view_that_is_a_copy_shows_when_it_is_written(faulty):
    device = faulty("slice", lambda results: [results[0].copy()])
    assert watched(device, lambda: paddle.ones([2, 3])[0] * 2)["first"] is None
    first = watched(device, lambda: paddle.ones([2, 3])[0].scale_(2))["first"]
    assert (first["op"], first["write"]) == ("slice", True)


def test_a_kernel_that_raises_is_named_unless_its_input_is_bad(faulty):
    first = watched(faulty("sigmoid_grad", lambda _: 1 / 0), train, ends=ZeroDivisionError)["first"]
    assert (first["op"], first["source"]) == ("sigmoid_grad", line_of("the body's line"))
    assert first["reason"] == "it raises ZeroDivisionError: division by zero"

    def out_of_range():
        nn.Embedding(3, 2)(paddle.to_tensor([7]))

    assert watched(faulty(), out_of_range, ends=(ValueError, IndexError))["first"] is None


def test_an_interrupted_kernel_is_named_but_not_blamed(faulty):
    def interrupt(results):
        raise KeyboardInterrupt

    report = watched(faulty("sigmoid", interrupt), train, ends=KeyboardInterrupt)
    assert report["first"] is None
    assert re.search("sigmoid .* the run was stopped inside it", as_text(report))


def test_a_known_difference_is_listed_as_such(faulty):
    known = [KnownDifference(("exp",), "it is so", lambda x: True)]
    device = faulty("exp", lambda results: [results[0] + 1], known_differences=lambda self: known)
    first = watched(device, lambda: paddle.ones([2]).exp())["first"]
    assert (first["kind"], first["reason"]) == ("known difference", "it is so")


def test_what_fell_back_is_not_checked(monkeypatch):
    monkeypatch.setenv("XPU_BLACK_LIST", "tanh,tanh_grad")
    report = watched("xpu", lambda: paddle.to_tensor([1.0]).tanh())
    assert (report["calls"]["agrees"], report["calls"]["not checked"]) == (0, 1)
    assert "Nothing was checked" in as_text(report)
    assert "black-listed" in as_text(report)
    other_way = watched("mlu", lambda: paddle.to_tensor([1.0]).tanh(), parse_place("xpu"))
    assert other_way["calls"] == report["calls"]


@pytest.mark.parametrize(("device", "against"), [("xpu", "cpu"), ("cpu", "xpu"), ("xpu", "mlu")])
@pytest.mark.parametrize("model", ["KUNLUN1", "KUNLUN2"])
def test_the_cure_cures(device, against, model, monkeypatch):
    def program():
        x = paddle.to_tensor([[[[1e5, 0.3, 0.7]]]])
        nn.functional.conv2d(x, paddle.to_tensor([[[[0.0, 1, 1]]]]))

    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    if model == "KUNLUN1":
        monkeypatch.setenv("XPU_PADDLE_CONV_INT16", "1")
    first = watched(device, program, parse_place(against))["first"]
    assert (first["op"], first["kind"], first["arithmetic"]) == ("conv2d", "precision", "int16")
    monkeypatch.setenv(*first["cure"].removeprefix("set ").split("="))
    assert watched(device, program, parse_place(against))["first"] is None


def test_the_first_nan_is_named_though_both_devices_make_it():
    def program():
        masked = paddle.ones([2]) + paddle.full([2], -np.inf)
        paddle.to_tensor([1.0, -1.0]).sqrt() * masked  # the root

    report = watched("mlu", program)
    assert report["first"] is None
    assert [(each["value"], each["op"], each["index"]) for each in report["nonfinite"]] == [
        ("NaN", "sqrt", [1])
    ]
    assert f"First NaN: sqrt makes it, at out[1] ({line_of('the root')}" in as_text(report)


def test_a_nan_in_the_data_does_not_hide_the_first_that_is_made():
    report = watched("mlu", lambda: [paddle.to_tensor([x]).sqrt() for x in (np.nan, np.nan, -1.0)])
    assert [each["input"] for each in report["nonfinite"]] == ["x", None]


@pytest.mark.parametrize("device", ["mlu", "xpu"])
def test_an_overflow_that_the_scaler_catches_is_no_damage(device):
    report = watched(device, lambda: train(6, paddle.amp.GradScaler(init_loss_scaling=2.0**26)))
    assert report["first"] is None
    assert report["nonfinite"][0].items() >= {"value": "infinity", "skipped": True}.items()

    def unguarded():
        with paddle.amp.auto_cast():
            loss = Net()(paddle.ones([2, 8])).astype("float32").sum()
        (loss * 1e6).backward()

    first = watched(device, unguarded)["first"]
    assert (first["op"], first["phase"], first["arithmetic"]) == ("cast", "backward", "float16")


def test_memory_does_not_grow_with_the_steps(faulty):
    def held_after(steps):
        tracemalloc.start()
        place = paddle.set_device(device)
        with (watcher := Watcher(place, CPU, HERE)).watching():
            train(steps)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert watcher.findings()
        return held

    device = faulty("sigmoid", lambda results: [results[0] * 2])
    _, short, long = map(held_after, [4, 4, 34])
    assert long - short < 30 * 500  # one step has some 40 calls


def test_the_users_names_stay_text(faulty):
    def program():
        model = nn.Sequential(("<script>\x1b[2J", nn.Sigmoid()))
        model(paddle.ones([2]))

    report = watched(faulty("sigmoid", lambda results: [results[0] * np.nan]), program)
    json.dumps(report, allow_nan=False)
    assert "\x1b" not in as_text(report)
    assert "<script" not in as_html(report)
    assert as_html(report).count("&lt;script&gt;") == 3  # the finding, the NaN and the plot


def test_a_script_that_fails_midway_yields_its_findings(tmp_path):
    (tmp_path / "脚 本.py").write_text(SPOILT + "import os; os.chdir('/'); 1 / 0", encoding="utf-8")
    done = cli("diff", "--device", "xpu", "--json", "脚 本.py", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["outcome"]) == (1, "failed")
    assert (report["first"]["op"], report["first"]["source"]) == ("matmul", "脚 本.py:6")
    assert "from the script" in done.stderr
    assert "ZeroDivisionError" in done.stderr
    assert json.loads((tmp_path / report["files"]["json"]).read_text()) == report
    page = (tmp_path / report["files"]["html"]).read_text(encoding="utf-8")
    assert page.count("<circle") == len(report["ops"]) + len(report["calls"])  # with the legend
    assert (tmp_path / report["reproduce"][0]["script"]).is_file()


def test_a_clean_run_exits_with_0_and_stops_at_the_limit(tmp_path):
    loop = "sgd = paddle.optimizer.SGD(parameters=model.parameters())\nwhile True: sgd.step()"
    (tmp_path / "endless.py").write_text(SPOILT + loop)
    done = cli("diff", "--device", "mlu", "--max-steps", 3, "-m", "endless", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "mlu:0 (emulated) against cpu" in done.stdout
    assert "3 optimizer steps. The run reached --max-steps" in done.stdout
    assert "No call that was checked differs." in done.stdout
    assert not (tmp_path / "diff_report").exists()


def test_a_run_replaces_only_what_an_earlier_run_wrote(tmp_path):
    def write(text):
        with Folder(tmp_path).claiming("report", ".html", ".json") as paths:
            for path in paths:
                path.write_text(text)

    (tmp_path / "report.json").write_text("the user's")
    write("first")
    write("second")
    (tmp_path / "report_2.html").write_text("edited")
    write("third")
    assert {path.name: path.read_text() for path in tmp_path.glob("report*")} == {
        "report.json": "the user's",
        "report_2.html": "edited",
        "report_2.json": "second",
        "report_3.html": "third",
        "report_3.json": "third",
    }
    with pytest.raises(InvalidArgument, match="is not a folder"):
        Folder(tmp_path / "report.json/below")


def test_a_plug_in_that_prints_does_not_spoil_the_json(exported, tmp_path):
    card = install(tmp_path, "print('loading'); import a_missing_driver")
    done = cli("diff", "--device", "mlu", "--json", exported, cwd=tmp_path, **card)
    assert (done.returncode, json.loads(done.stdout)["files"]) == (0, None)
    assert "'acme' failed to load" in done.stderr


def test_the_findings_outlive_a_crash(tmp_path):
    (tmp_path / "crash.py").write_text(SPOILT + "import ctypes; ctypes.string_at(0)")
    done = cli("diff", "--device", "xpu", "crash.py", cwd=tmp_path)
    report = json.loads((tmp_path / "diff_report/report.json").read_text())
    assert (report["outcome"], report["first"]["op"]) == ("had not ended", "matmul")
    assert 'crash.py", line 7' in done.stderr
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.py", "--device", "xpu"], "Put --device before a.py"),
        (["--device", "xpu", "--against", "xpu:0", "a.py"], "would agree with itself"),
    ],
)
def test_a_command_that_cannot_be_meant_is_refused(words, message, tmp_path):
    (tmp_path / "a.py").touch()
    done = cli("diff", *words, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)


@pytest.fixture
def exported(tmp_path):
    specs = [paddle.static.InputSpec([None, None, 8], "float32", "x")]
    paddle.jit.save(Net(), str(tmp_path / "net"), specs)
    return str(tmp_path / "net")


def test_a_models_inputs_are_seeded_or_given(exported, tmp_path):
    def inputs(shapes=(), path=None, seed=0):
        return subject(exported, False, [], shapes, path, seed).arrays["x"]

    assert inputs().shape == (2, 64, 8)
    assert np.array_equal(inputs(), inputs())
    assert not np.array_equal(inputs(), inputs(seed=1))
    assert inputs(["x=3,1,8"]).shape == inputs(["3,1,8"]).shape == (3, 1, 8)

    x = inputs()
    x[0, 0, 0] = 1e5
    np.savez(tmp_path / "real.npz", x=x)
    np.save(tmp_path / "real.npy", x)
    assert np.array_equal(inputs(path=tmp_path / "real.npy"), x)
    done = cli("diff", "--device", "xpu", "net", "--json", "--inputs", "real.npz", cwd=tmp_path)
    first = json.loads(done.stdout)["first"]
    assert (done.returncode, first["op"], first["source"]) == (1, "matmul", "net.json")
    assert first["layer"].endswith("(matmul)")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shapes": ["y=1,2,8"]}, "Unknown input 'y'"),
        ({"shapes": ["x=1,-2,8"]}, "--shape must look like"),
        ({"shapes": ["x=99999,99999,8"]}, "at most 268,435,456 elements"),
        ({"inputs": Path(__file__)}, "is not a .npy or .npz file"),
        ({"arguments": ["extra"]}, "A model takes no arguments"),
        ({"target": "train.yaml"}, "-m paddle_ref train -c train.yaml"),
        ({"target": "missing.py"}, "There is no script"),
        ({"target": "missing"}, "does not exist"),
        ({"target": __file__, "seed": 1}, "are for a model"),
    ],
)
def test_bad_input_is_refused(changes, message, exported):
    given = {"target": exported, "is_module": False, "arguments": [], "shapes": []}
    with pytest.raises((InvalidArgument, NotFound), match=re.escape(message)):
        subject(**given | {"inputs": None, "seed": 0} | changes)


@pytest.mark.slow
def test_the_saved_call_runs_on_real_paddle_alone(tmp_path):
    (tmp_path / "spoilt.py").write_text(SPOILT)
    assert cli("diff", "--device", "xpu", "--out", "bug", "spoilt.py", cwd=tmp_path).returncode == 1
    script = tmp_path / "bug/precision_matmul.py"
    assert "import paddle_ref" not in script.read_text()
    done = python(script, "cpu")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_a_lost_write_is_saved_as_a_script_too(tmp_path):
    card = install(tmp_path, FAULTS["a write to a view goes into a temporary"].source)
    (tmp_path / "half.py").write_text("import paddle; paddle.ones([3, 4])[:, :2].scale_(0.5)")
    assert cli("diff", "--device", "acme", "half.py", cwd=tmp_path, **card).returncode == 1
    script = tmp_path / "diff_report/wrong_write.py"
    assert "out: agrees" in python(script, "cpu").stdout
    script.write_text(script.read_text().replace("results[0].copy_", "results[0].clone().copy_"))
    assert "DIFFERS, 1 instead of 0.5" in python(script, "cpu").stdout


@pytest.mark.slow
def test_a_crash_of_real_paddle_is_a_finding(tmp_path):
    (tmp_path / "crash.py").write_text(
        "import paddle\n"
        "from paddle_ref.bridge import by_hand, program\n"
        "by_hand.BY_HAND['cos'] = lambda x: program.Step('__import__(\"os\").abort()')\n"
        "paddle.ones([2]).cos()\n"
    )
    done = cli("diff", "--device", "paddle:cpu", "--json", "crash.py", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (report["first"]["op"], report["first"]["source"]) == ("cos", "crash.py:4")
    assert "real Paddle crashed" in report["first"]["reason"]
    assert report["reproduce"][0]["why_not"] == "its inputs were lost in the crash"


@pytest.mark.slow
def test_a_training_config(tmp_path):
    cli("sample-data", cwd=tmp_path)
    (tmp_path / "small.py").write_text(
        "from paddle import nn\n"
        "def Small(class_num):\n"
        "    pool = nn.AdaptiveAvgPool2D(1), nn.Flatten()\n"
        "    return nn.Sequential(nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8), *pool, nn.Linear(8, 10))\n"
    )
    options = ["--device", "xpu", "--max-steps", 2, "--json"]
    config = ["-c", "digits/ResNet50.yaml", "-o", "Arch.name=small.py:Small"]
    done = cli("diff", *options, "-m", "paddle_ref", "train", *config, cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["steps"], report["first"]) == (0, 2, None), done.stderr
    layers = {each["op"]: each["layer"] for each in report["ops"]}
    assert layers["conv2d"] == layers["conv2d_grad"] == "Sequential.0 (Conv2D)"
    assert layers["momentum"] == "Sequential.4.bias"


@pytest.mark.slow
@pytest.mark.parametrize("device", ["KUNLUN2", "KUNLUN3", "paddle:cpu"])  # int16, tf32, other code
@pytest.mark.parametrize("example", sorted(ROOT.glob("gallery/plot_*.py")), ids=lambda p: p.stem)
def test_no_kernel_of_a_clean_back_end_is_wrong(example, device, monkeypatch, tmp_path):
    def program():
        with step_limit(8), redirect_stdout(StringIO()):
            runpy.run_path(str(example), run_name="__main__")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    if device.startswith("KUNLUN"):
        monkeypatch.setenv("XPUSIM_DEVICE_MODEL", device)
    report = watched("xpu" if device.startswith("KUNLUN") else device, program)
    assert report["calls"]["agrees"]
    assert [each for each in report["ops"] if each["kind"] == "wrong"] == []


@pytest.mark.parametrize("level", ["O1", "O2"])
@pytest.mark.parametrize(
    ("device", "model", "dtype"),
    [("mlu", "", "float16"), ("xpu", "KUNLUN2", "float16"), ("xpu", "KUNLUN3", "bfloat16")],
)
def test_mixed_precision_raises_no_alarm(device, model, dtype, level, monkeypatch):
    def program():
        features = nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten()
        net = nn.Sequential(*features, nn.Dropout(), nn.LayerNorm(72), nn.Linear(72, 4))
        adam = paddle.optimizer.AdamW(parameters=net.parameters())
        net, adam = paddle.amp.decorate(net, adam, level, dtype)
        scaler = paddle.amp.GradScaler(init_loss_scaling=2.0**18, decr_every_n_nan_or_inf=1)
        for _ in range(6):
            with paddle.amp.auto_cast(level=level, dtype=dtype):
                scores = net(paddle.randn([8, 3, 8, 8]))
                loss = nn.functional.cross_entropy(scores, paddle.arange(8) % 4)
            scaler.scale(loss).backward()
            scaler.minimize(adam)
            adam.clear_grad()

    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    report = watched(device, program)
    assert report["first"] is None
    assert {"conv2d_grad", "adamw"} <= {each["op"] for each in report["ops"]}


@pytest.mark.parametrize(
    ("last_line", "headline"),
    [("(x - 2).log()", "log makes a NaN"), ("1 / 0", "The run failed, so the check is incomplete")],
)
def test_a_nan_or_a_failed_run_is_the_headline(last_line, headline, tmp_path):
    (tmp_path / "s.py").write_text(f"import paddle\nx = paddle.ones([2]).tanh()\n{last_line}")
    done = cli("diff", "--device", "mlu", "--out", ".", "s.py", cwd=tmp_path)
    for text in (done.stdout, (tmp_path / "report.html").read_text()):
        assert headline in text and "No call that was checked differs" not in text
        assert (last_line in text) == ("NaN" in headline)


def test_the_plot_labels_the_op_of_the_headline(faulty):
    def program():
        for value in (1.0, 2.0):
            x = paddle.to_tensor([value])
            x.tanh()  # only its second call is wrong, so the later line comes first
            paddle.to_tensor([2.0]).tanh()  # the headline's line

    report = watched(faulty("tanh", lambda results: [results[0] + (results[0] > 0.9)]), program)
    labels = re.findall(r">(tanh, [^<]*)</text>", as_html(report))
    assert labels == ["tanh, " + line_of("the headline's line")]
    assert report["first"]["code"].startswith("paddle.to_tensor([2.0]).tanh()")


def test_a_clean_rerun_removes_the_old_reproducer(tmp_path):
    (tmp_path / "s.py").write_text(SPOILT)
    (folder := tmp_path / "diff_report").mkdir()
    (folder / "notes.py").write_text("mine")
    cli("diff", "--device", "xpu", "s.py", cwd=tmp_path)
    assert (folder / "precision_matmul.py").exists()
    assert (
        cli("diff", "--device", "xpu", "s.py", cwd=tmp_path, XPU_PADDLE_FC_FLOAT="1").returncode
        == 0
    )
    assert sorted(p.name for p in folder.glob("[!.]*")) == [
        "notes.py",
        "report.html",
        "report.json",
    ]


@pytest.mark.parametrize("number", [2, 9])
def test_later_findings_and_a_nan_outlive_a_signal(number, tmp_path):
    more = "model(paddle.to_tensor(x))\npaddle.to_tensor([-1.0]).log()\n"
    (tmp_path / "s.py").write_text(f"{SPOILT}{more}import os; os.kill(os.getpid(), {number})\n1")
    cli("diff", "--device", "xpu", "s.py", cwd=tmp_path)
    report = json.loads((tmp_path / "diff_report/report.json").read_text())
    assert [each["op"] for each in (report["first"], *report["others"], *report["nonfinite"])] == [
        "matmul",
        "matmul",
        "log",
    ]
