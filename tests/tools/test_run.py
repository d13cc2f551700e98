import json

import pytest
from support import cli, python

FALLS_BACK = """\
import paddle
x = paddle.ones([1024])
for _ in range(10):
    y = paddle.tanh(x)
"""
TRAINS = """\
import sys
import paddle
import paddle.nn.functional as F
from paddle.nn import Linear
paddle.set_device("gpu")
model = Linear(2, 1)
sgd = paddle.optimizer.SGD(0.1, model.parameters())
x = paddle.to_tensor([[1.0, 2.0]], place=paddle.CUDAPlace(0)).cuda()
print(__name__, sys.argv[1:], x.place)
while True:
    try:
        F.relu(model(x)).backward()
        sgd.step()
    except Exception:
        pass
"""


@pytest.fixture
def run(tmp_path):
    folder = tmp_path / "模型 目录"
    folder.mkdir()

    def run(source, *options, after=(), **environment):
        (folder / "脚 本.py").write_text(source, encoding="utf-8")
        report = folder / "报 告.json"
        done = cli(
            "run", "--report", report, *options, "脚 本.py", *after, cwd=folder, **environment
        )
        return done, json.loads(report.read_text("utf-8")) if report.exists() else None

    run.folder = folder
    return run


def test_fallbacks_are_counted_with_bytes_reason_and_line(run):
    done, report = run(FALLS_BACK, "--device", "xpu", XPU_BLACK_LIST="tanh")
    assert done.returncode == 0
    assert report["ops"][-1] == {
        **{"op": "tanh", "dtype": "float32", "place": "cpu", "library": "plain", "calls": 10},
        **{"fallback": "black-listed by XPU_BLACK_LIST", "source": "脚 本.py:4"},
        **{"bytes_to_host": 40960, "bytes_to_card": 40960, "not_known": None, "rounding": None},
        "cure": "take it out of XPU_BLACK_LIST",
    }
    assert (report["format"], report["device"], report["emulated"]) == (1, "xpu:0", True)
    assert (report["copies"]["count"], report["copies"]["bytes"]) == (20, 81920)
    assert report["memory"][0]["peak_bytes"] == 3 * 4096
    for text in ("xpu:0 (emulated)", "10 fallbacks", "40,960", "脚 本.py:4", "Peak memory"):
        assert text in done.stdout


def test_rounded_and_unknown_kernels_are_named(run):
    source = "import paddle\nx = paddle.ones([2, 2])\nx @ x\nx @ x / 2.0\n"
    done, report = run(source, "--device", "xpu")
    fates = {r["op"]: (r["place"], r["fallback"], r["rounding"]) for r in report["ops"]}
    assert fates["matmul"] == ("xpu:0", None, "int16")
    assert fates["div_scale"] == ("xpu:0", None, None)
    assert [row["op"] for row in report["ops"] if row["not_known"]] == ["div_scale"]
    text = " ".join(done.stdout.split())
    assert "matmul float32 2 int16" in text and "0 fallbacks, 1 not known" in text
    assert "div_scale 1 脚 本.py:4 newer than the card's kernel list of early 2025" in text


def test_device_wins_and_max_steps_stops_the_script(run):
    done, report = run(TRAINS, "--device", "mlu:2", "--max-steps", 3, after=["--device", "-m", "x"])
    assert (done.returncode, report["steps"]) == (0, 3)
    assert "__main__ ['--device', '-m', 'x'] Place(mlu:2)" in done.stdout
    assert "asks for gpu, but --device wins: mlu:2 (emulated)" in done.stderr
    assert {row["place"] for row in report["ops"]} == {"mlu:2"}


def test_trace_is_in_the_trace_event_format(run):
    run(FALLS_BACK, "--device", "mlu", "--trace", "t.json", CUSTOM_DEVICE_BLACK_LIST="tanh")
    trace = json.loads((run.folder / "t.json").read_text())["traceEvents"]
    to_host, to_card, tanh = trace[-3:]
    assert [e["name"] for e in trace[-3:]] == ["mlu:0 -> cpu", "cpu -> mlu:0", "tanh"]
    assert tanh["ph"] == "X" and {"pid", "tid"} <= tanh.keys()
    assert tanh["ts"] <= to_host["ts"] <= to_card["ts"] + to_card["dur"] <= tanh["ts"] + tanh["dur"]


def test_a_failing_script_shows_its_own_traceback_and_the_report_so_far(run):
    done, report = run("import paddle\nx = paddle.ones([2])\nx + paddle.ones([3])\n")
    assert (done.returncode, report["outcome"], len(report["ops"])) == (1, "failed", 2)
    assert done.stderr.count("  File ") == 1 and '脚 本.py", line 3' in done.stderr
    assert "until the script failed" in done.stdout


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("1 / 0", "failed"),
        ("raise SystemExit(3)", "failed"),
        ("raise KeyboardInterrupt", "was interrupted"),
        ("raise SystemExit(0)", "finished"),
    ],
)
def test_the_last_line_says_if_the_script_was_cut_short(run, ending, outcome):
    done, _ = run(f"import paddle\npaddle.ones([2])\n{ending}", "--device", "xpu")
    warning = f"The script {outcome}, so this report is incomplete."
    assert done.stdout.splitlines()[-1].startswith(warning) == (outcome != "finished")


@pytest.mark.parametrize(
    "line, name",
    [
        ("import paddle; paddle.nn.AvgPool3D(8)", "paddle.nn.AvgPool3D"),
        ("import paddle.audio", "paddle.audio"),
        ("import paddle.text.datasets", "paddle.text.datasets"),
        ("from paddle.nn import AvgPool3D", "paddle.nn.AvgPool3D"),
        ("from paddle import fluid", "paddle.fluid"),
    ],
)
def test_an_api_that_we_lack_is_named(line, name, run):
    done, _ = run(line)
    assert done.returncode == 1 and f"paddle_ref does not implement {name}" in done.stderr


def test_the_scripts_exit_status_and_folder_are_its_own(run):
    (run.folder / "helper.py").write_text("import paddle\ndef make():\n    paddle.ones([1])\n")
    done, report = run(
        "\ufeffimport os, sys, helper\r\nhelper.make()\r\nos.chdir('/')\r\nsys.exit(3)"
    )
    assert (done.returncode, report["ops"][0]["source"]) == (3, "helper.py:3")


def test_without_device_the_script_chooses(run):
    done, report = run("import paddle\npaddle.set_device('xpu:1')\npaddle.ones([1])")
    assert (done.stderr, report["device"], report["ops"][0]["place"]) == ("", "xpu:1", "xpu:1")


CHILDREN = """\
import multiprocessing, subprocess, sys, threading, time
import paddle.nn

def work(_):
    for _ in range(200):
        place = paddle.ones([1]).place
    return paddle.__name__, place.name

def late():
    time.sleep(0.2)
    paddle.ones([1]).tanh()

if __name__ == "__main__":
    for method in ("spawn", "fork"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(work, [0]), flush=True)
    subprocess.run([sys.executable, "-c", "import paddle; print(paddle.get_device())"])
    threading.Thread(target=late).start()
"""


def test_children_and_late_threads_get_paddle_ref_and_the_device(run):
    done, report = run(CHILDREN, "--device", "mlu:1", "--trace", "t.json")
    assert done.stdout.startswith("[('paddle_ref', 'mlu:1')]\n" * 2 + "mlu:1\n"), done.stderr
    assert report["ops"][-1]["op"] == "tanh"
    assert len(json.loads((run.folder / "t.json").read_text())["traceEvents"]) == 3


def test_a_terminated_script_still_reports(run):
    done, report = run(
        "import os, paddle, time\npaddle.ones([1])\nos.kill(os.getpid(), 15)\ntime.sleep(9)"
    )
    assert (done.returncode, report["outcome"], len(report["ops"])) == (143, "was terminated", 1)


def test_a_hidden_card_and_a_misspelt_flag_are_named(run):
    script = "import os, paddle\nos.environ['XPU_VISIBLE_DEVICES'] = '3'\npaddle.ones([1])"
    done, _ = run(script, "--device", "xpu:1", FLAGS_use_mkld_packed="1")
    assert "no xpu:1 any more" in done.stderr and "mean FLAGS_use_mkl_packed" in done.stderr


def test_a_module_runs_with_its_arguments(tmp_path):
    (tmp_path / "job.py").write_text("import paddle, sys\nprint(sys.argv[1:], paddle.get_device())")
    done = cli("run", "--device", "xpu", "-m", "job", "--report", "x", cwd=tmp_path)
    assert done.stdout.startswith("['--report', 'x'] xpu:0")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["run", "--device", "xpuu", "a.py"], "Did you mean 'xpu'"),
        (["run", "absent.py"], "no script absent.py"),
        (["run", "-m", "absent"], "no module absent"),
        (["run", "--report", "a.py", "a.py"], "different files"),
        (["run", "--trace", ".", "a.py"], "it is a folder"),
        (["run", "--report", "a.py/r.json", "a.py"], "Cannot write"),
        (["gallery", "frist_model"], "Did you mean 'first_model'"),
        (["gallery", "--device", "gcu"], "Choices: cpu, mlu, xpu"),
    ],
)
def test_bad_usage_gets_one_line_before_anything_runs(arguments, message, tmp_path):
    (tmp_path / "a.py").write_text("print('ran')")
    done = cli(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.py"]


def test_devices_shows_logical_and_physical_ids():
    lines = [line.split() for line in cli("devices", XPU_VISIBLE_DEVICES="5").stdout.splitlines()]
    assert ["xpu:0", "emulated", "R200", "(KL2)", "5", "16384", "MiB"] in lines
    assert sum(line[:1] != [] and line[0].startswith(("mlu:", "xpu:")) for line in lines) == 9
    assert ["plain", "available"] in lines


def test_python_dash_m_is_the_command():
    assert "gallery" in python("-m", "paddle_ref", "--help").stdout


def test_each_worker_writes_its_own_report(tmp_path):
    (tmp_path / "one.py").write_text("import paddle; paddle.ones([1])")
    options = ["--report", "report.json", "--trace", "trace.json"]
    done = cli("run", *options, "one.py", cwd=tmp_path, PADDLE_TRAINER_ID="2")
    assert done.returncode == 0, done.stderr
    written = sorted(path.name for path in tmp_path.glob("*.json"))
    assert written == ["report.rank2.json", "trace.rank2.json"]


def test_a_models_op_that_falls_back_is_named(tmp_path):
    (tmp_path / "serve.py").write_text(
        "import paddle\n"
        "paddle.jit.save(paddle.nn.Tanh(), 'm', [paddle.static.InputSpec([2])])\n"
        "paddle.inference.create_predictor(paddle.inference.Config('m')).run([paddle.ones([2])])\n"
    )
    options = ["--device", "xpu", "--report", "report.json"]
    done = cli("run", *options, "serve.py", cwd=tmp_path, XPU_BLACK_LIST="tanh,tanh_grad")
    served = json.loads((tmp_path / "report.json").read_text())["ops"][-1]
    assert (served["source"], served["model_op"][-6:]) == ("serve.py:3", "(tanh)")
    assert served["model_op"] in done.stdout
