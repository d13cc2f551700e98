"""``run --engine paddle``, against real Paddle on the CPU and on the toy plug-in."""

import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest
from support import cli

from paddle_ref.tools.run.on_paddle.log import Log

TRAINS = """\
import sys, threading
import paddle
paddle.set_device("mlu")
assert paddle.get_device() == "mlu:0" and paddle.is_compiled_with_custom_device("mlu")
model = paddle.nn.Linear(2, 2).to("mlu")
adam = paddle.optimizer.AdamW(parameters=model.parameters())
x = paddle.to_tensor([[1.0, 2.0]], place=paddle.CustomPlace("mlu", 0))
print(__name__, sys.argv[1:]); print("to stderr", file=sys.stderr)
def wide(x):
    return x.astype("float64")
thread = threading.Thread(target=lambda: x.logsumexp())
thread.start(); thread.join()
while True:
    loss = wide(model(x)).T.tanh()
    loss.backward()
    adam.step()
"""
ENGINE = ["run", "--engine", "paddle", "--report", "report.json"]


@pytest.fixture
def run(tmp_path):
    def run(source, *words, **environment):
        (tmp_path / "脚本.py").write_text(source, encoding="utf-8")
        done = cli(*ENGINE, *(words or ["--device", "mlu", "脚本.py"]), cwd=tmp_path, **environment)
        report = tmp_path / "report.json"
        return done, json.loads(report.read_text("utf-8")) if report.exists() else None

    return run


def fallbacks(report):
    keys = ("op", "dtype", "source", "calls", "fallback", "cure")
    return {tuple(row[key] for key in keys) for row in report["ops"] if row["fallback"]}


@pytest.mark.parametrize("strided", "10")
def test_both_engines_give_the_same_fallbacks_at_the_same_lines(strided, run, tmp_path):
    words = ["--device", "mlu", "--max-steps", "3", "-m", "脚本", "--flag"]
    done, real = run(TRAINS, *words, FLAGS_use_stride_kernel=strided)
    cli("run", "--report", "ours.json", *words, cwd=tmp_path, FLAGS_use_stride_kernel=strided)
    ours = json.loads((tmp_path / "ours.json").read_text("utf-8"))
    assert (done.returncode, real["outcome"], real["steps"]) == (0, "reached --max-steps", 3)
    assert fallbacks(real) == fallbacks(ours) and real["verdict"] == ours["verdict"]
    assert ("tanh", "float64", "脚本.py:14", 3) in {each[:4] for each in fallbacks(real)}
    assert done.stdout.startswith("__main__ ['--flag']\n") and "to stderr" in done.stderr
    assert "kernel" not in done.stderr and "\x1e" not in done.stderr
    assert real.keys() == ours.keys() and real["ops"][0].keys() == ours["ops"][0].keys()
    assert real["memory"][0].keys() == ours["memory"][0].keys()


def test_what_it_cannot_see_is_null_and_is_said(run):
    source = "import paddle\npaddle.fft.fft(paddle.eye(2) @ paddle.eye(2))"
    done, report = run(source, "--device", "xpu@KUNLUN3", "脚本.py")
    assert {row["rounding"] for row in report["ops"]} == {None}
    assert {row["bytes_to_host"] for row in report["ops"]} == {None}
    assert {report["packs"], report["memory"][0]["peak_bytes"], *report["copies"].values()} == {
        None
    }
    assert all(word in done.stdout for word in ("rounding", "memory", "AMP", "fft_r2c"))
    assert report["memory"][0]["model"] == "P800 (KL3)"


def test_a_static_graph_makes_the_answer_unknown(run):
    source = "import paddle\n@paddle.jit.to_static(full_graph=True)\ndef f(x): return x.tanh()\n"
    _, report = run(source + "f(paddle.ones([2]))")
    assert report["verdict"].startswith("Not known, because a static graph ran")


@pytest.mark.parametrize(
    ("ending", "status", "outcome", "said"),
    [
        ("raise SystemExit(7)", 7, "failed", ""),
        ("1 / 0", 1, "failed", "ZeroDivisionError"),
        (
            "import os; os.write(2, b'no newline'); os.kill(os.getpid(), 9)",
            137,
            "crashed",
            "no newline",
        ),
    ],
)
def test_however_it_ends_the_report_so_far_is_left(ending, status, outcome, said, run):
    done, report = run(f"import paddle\npaddle.ones([2])\n{ending}")
    assert (done.returncode, report["outcome"].split()[0]) == (status, outcome)
    assert report["ops"][0]["op"] == "full" and report["verdict"].startswith("Not known")
    assert said in done.stderr and "host.py" not in done.stderr and "runpy" not in done.stderr


DEAF = "import ctypes; ctypes.PyDLL(None).pthread_mutex_lock(m := bytes(64)); ready(); ctypes.PyDLL(None).pthread_mutex_lock(m)"  # noqa: E501
TIDY = "try: ready(); time.sleep(60)\nexcept KeyboardInterrupt: time.sleep(4); sys.exit(5)"


@pytest.mark.parametrize(
    ("waiting", "stop", "status"),
    [
        ("ready(); time.sleep(60)", signal.SIGINT, 130),
        ("ready(); time.sleep(60)", signal.SIGTERM, 143),
        (DEAF, signal.SIGINT, 130),
        (TIDY, signal.SIGINT, 5),
    ],
    ids=["Ctrl-C", "terminated", "hung", "the script handles it"],
)
def test_a_signal_stops_it_even_if_paddle_hangs(waiting, stop, status, tmp_path):
    start = "import paddle, sys, time\npaddle.ones([2])\nready = lambda: print(flush=True)\n"
    (tmp_path / "s.py").write_text(start + waiting)
    command = [sys.executable, "-m", "paddle_ref", *ENGINE, "--device", "mlu", "s.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        while waiting == DEAF and not (tmp_path / "report.json").exists():  # it is saved unasked
            time.sleep(0.1)
        time.sleep(0.3)
        process.send_signal(stop)
        assert b"full" in process.communicate(timeout=60)[0]
    assert process.returncode == status
    assert json.loads((tmp_path / "report.json").read_text())["outcome"] != "had not ended"


def test_on_a_real_device_it_reports_what_really_fell_back(run, toy_folder):
    source = "import paddle\nx = paddle.to_tensor([1.0])\nx.exp().tanh().sin()\nx.cpu().cos()"
    toy = {"CUSTOM_DEVICE_ROOT": str(toy_folder), "TOY_KERNELS": "exp,sin"}
    words = "--device", "paddle:toy:1", "脚本.py"
    _, report = run(source, *words, **toy, CUSTOM_DEVICE_BLACK_LIST="sin")
    assert [(row["op"], row["place"], row["fallback"]) for row in report["ops"]] == [
        ("exp", "paddle:toy:1", None),
        ("tanh", "cpu", "real Paddle has no float32 kernel for the card"),
        ("sin", "cpu", "real Paddle has the kernel, but a black list or op list rules it out"),
        ("cos", "cpu", None),
    ]
    assert report["emulated"] is False and report["ops"][1]["cure"].startswith("use float16")


@pytest.mark.parametrize(
    ("words", "environment", "message"),
    [
        (["--device", "mul", "脚本.py"], {}, "Unknown device"),
        (["--device", "paddle:mlu:0", "脚本.py"], {}, "paddle:mlu is absent"),
        (["--trace", "t.json", "脚本.py"], {}, "--trace needs our own engine"),
        (["-m", "nowhere"], {}, "There is no module nowhere"),
        (["脚本.py"], {"PADDLE_REF_PYTHON": "nowhere"}, "Cannot start nowhere"),
        (["脚本.py"], {"PYTHONPATH": "broken"}, "needs real PaddlePaddle"),
    ],
)
def test_what_cannot_start_gets_one_message(words, environment, message, run, tmp_path):
    (tmp_path / "broken/paddle").mkdir(parents=True)
    (tmp_path / "broken/paddle/__init__.py").write_text("raise ImportError('no driver')")
    if "PYTHONPATH" in environment:
        environment = {"PYTHONPATH": os.pathsep.join(["broken", os.environ.get("PYTHONPATH", "")])}
    done, report = run("print('it ran')", *words, **environment)
    assert (done.returncode, done.stdout, report) == (2, "", None)
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "line", ["paddle.fft.fft", "import paddle.sparse", "from paddle import fft"]
)
def test_a_missing_name_leads_to_this_engine(line, tmp_path):
    (tmp_path / "a b.py").write_text(f"import paddle\n{line}")
    done = cli("run", "--device", "xpu", "a b.py", "$x", cwd=tmp_path)
    assert "paddle-ref run --engine paddle --device xpu 'a b.py' '$x'" in done.stderr


def test_the_log_may_be_cut_anywhere_and_leaves_nothing_behind():
    text = (
        b"50%\x1epaddle-ref at 7 a.py:3\n"
        b"I1231 09:53:08.810226 7 api.cc:1] flip API kernel key: [CPU, NCHW, int64]\n"
        b'I1231 09:53:08.810233 7 api.cc:2] flip kernel: {"input":[\n\tlayout: NCHW\n],\n]}\n'
        b"W1231 09:53:08.810233 7 other.cc:2] a warning\n"
    )
    log = Log()
    tracemalloc.start()
    for cut in [*range(1, len(text))] * 20:
        passed = log.read(text[:cut]) + log.read(text[cut:])
        assert passed == b"50%W1231 09:53:08.810233 7 other.cc:2] a warning\n"
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert log.launches == {("flip", "int64", "CPU", False, False, "a.py:3"): 20 * (len(text) - 1)}
    assert held < 20_000
