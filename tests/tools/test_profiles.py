"""``capture``, and the cards that are emulated from a profile."""

import json
import os
from types import SimpleNamespace

import pytest
from support import ROOT, cli, events, fallbacks, python

import paddle_ref as paddle
from paddle_ref.bridge.worker import Server
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.profiles import SHIPPED
from paddle_ref.profiles.format import LARGEST, as_json, read_profile
from paddle_ref.tools.capture import permitted

STORED = ROOT / "tests/stored/card_profile.json"
SCRIPT = "import paddle\npaddle.to_tensor([1.0]).exp().tanh().reshape([1, 1]).T.astype('int32')"


def places(device, folder, *options, **environment):
    (folder / "s.py").write_text(SCRIPT)
    cli(
        "run", *options, "--device", device, "--report", "r.json", "s.py", cwd=folder, **environment
    )
    return {
        row["op"]: bool(row["fallback"])
        for row in json.loads((folder / "r.json").read_text())["ops"]
    }


def test_a_profile_of_the_toy_falls_back_where_the_toy_does(toy_folder, tmp_path):
    toy = {"CUSTOM_DEVICE_ROOT": str(toy_folder), "TOY_KERNELS": "exp,cast"}
    done = cli(
        "capture",
        "--device",
        "paddle:toy",
        "--name",
        "Toy-2",
        "--out",
        "t.json",
        cwd=tmp_path,
        **toy,
    )
    assert done.returncode == 0, done.stderr
    real = places("paddle:toy", tmp_path, "--engine", "paddle", **toy)
    assert real == places("toy-2", tmp_path, PADDLE_REF_CARDS="t.json")
    assert [op for op in real if real[op]] == ["tanh"]


def test_a_profile_of_the_cpu_serves_every_tool(tmp_path, oracle):
    words = "--device", "paddle:cpu", "--name", "host", "--out", "host.json", "--memory", "512"
    assert cli("capture", *words, cwd=tmp_path).returncode == 0
    profile = read_profile(tmp_path / "host.json")
    assert (profile.memory_bytes, profile.paddle_version) == (512 << 20, oracle.__version__)
    assert "float64" in profile.kernels["tanh"] and "float16" not in profile.kernels["tanh"]
    cards = {"PADDLE_REF_CARDS": os.pathsep.join(["host.json", "", str(STORED), "host.json"])}
    assert not any(places("host", tmp_path, **cards).values())
    paddle.jit.save(paddle.nn.Linear(2, 2), tmp_path / "m", [paddle.static.InputSpec([1, 2])])
    for command, expected in {
        "audit m --device host": "emulated host: Runs entirely on the card.",
        "diff --device host:3 s.py": "No call that was checked differs.",
        "gallery first_model --device host": "first_model on host (emulated): passed",
        "devices": "host:7",
    }.items():
        done = cli(*command.split(), cwd=tmp_path, **cards)
        assert done.returncode == 0 and expected in done.stdout, done.stdout + done.stderr


def test_an_xpu_build_is_also_held_to_its_op_list(oracle):
    """No XPU build is at hand, so its two functions are stand-ins."""
    types = oracle.base.core.VarDesc.VarType
    listed = {"elementwise_add": [types.FP32], "tanh": [types.FP16, types.INT64]}
    core = SimpleNamespace(
        get_xpu_device_op_list={1: listed}.get, get_xpu_device_version=lambda _: 1
    )
    (server := Server()).paddle = SimpleNamespace(base=SimpleNamespace(core=core))
    kernels = {"add": ["float32", "int32"], "tanh": ["float16"], "exp": ["float32"]}
    assert permitted(kernels, server._xpu_op_list(0)) == {"add": ["float32"], "tanh": ["float16"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_stored_profile_opens_as_editors_save_it(encoding, tmp_path):
    text = STORED.read_text("utf-8")
    (path := tmp_path / "卡.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert json.loads(as_json(read_profile(path))) == json.loads(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cannot be read as JSON"),
        (STORED.read_bytes()[:300], "cannot be read as JSON"),
        (b"[" * 100_000, "cannot be read as JSON"),
        (b"\xff\x00\x80", "cannot be read as JSON"),
        (b" " * (LARGEST + 1), "larger than"),
        ((STORED.parent / "reports/conform.json").read_bytes(), "is no card profile"),
        ({"format": 2}, "format 2"),
        ({"name": "../x"}, '"name" must'),
        ({"model": "\x1b[2J"}, '"model" must'),
        ({"memory_bytes": -1}, '"memory_bytes" must'),
        ({"visible_variable": "HOME"}, '"visible_variable" must'),
        ({"kernels": {"add": "float32"}}, '"kernels" must'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_profile_gets_one_message(content, message, tmp_path):
    if isinstance(content, dict):
        content = json.dumps(json.loads(STORED.read_bytes()) | content).encode()
    (path := tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InvalidArgument, match=message):
        read_profile(path)


@pytest.mark.parametrize(
    ("words", "cards", "message"),
    [
        ("devices", "nowhere.json", "There is no card profile"),
        ("devices", "copy.json", "as another device is"),
        ("capture --device mlu --name a --out a.json", "", "no device of real Paddle"),
        ("capture --device paddle:cpu --name mlu --out a.json", "", "already named mlu"),
        ("capture --device paddle:cpu --name a:1 --out a.json", "", "--name must be"),
        ("capture --device paddle:xpu --name a --out a.json", "", "paddle:xpu is absent"),
    ],
)
def test_the_commands_refuse_with_status_2(words, cards, message, tmp_path):
    (tmp_path / "copy.json").write_bytes(SHIPPED.read_bytes())
    done = cli(*words.split(), cwd=tmp_path, PADDLE_REF_CARDS=cards)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "a.json").exists()


def test_the_npu_follows_its_list_and_says_that_it_does_not_round(monkeypatch, tmp_path):
    monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", "5")
    with pytest.raises(InvalidArgument, match="npu:0 is card 5"):
        paddle.set_device("npu:1")
    paddle.set_device("npu")
    with events() as seen:
        paddle.ones([2], "float64").abs().tanh()
    assert fallbacks(seen) == ["tanh"]
    (tmp_path / "s.py").write_text(SCRIPT)
    assert "rounding is not modelled" in cli("run", "--device", "npu", "s.py", cwd=tmp_path).stdout


def test_a_script_finds_the_npu_only_while_it_runs_on_it(tmp_path):
    (tmp_path / "s.py").write_text(
        "import paddle; print(paddle.is_compiled_with_custom_device('npu'))"
    )
    for device, expected in {"mlu": "False", "npu": "True"}.items():
        done = python("-m", "paddle_ref", "run", "--device", device, "s.py", cwd=tmp_path)
        assert done.stdout.startswith(expected)
    assert paddle.is_compiled_with_custom_device("npu")


def test_threads_may_ask_for_the_devices_at_the_same_time():
    code = """
import time, paddle_ref, paddle_ref.profiles as profiles
from concurrent.futures import ThreadPoolExecutor
read = profiles.read_profile
profiles.read_profile = lambda path: (time.sleep(0.2), read(path))[1]
print(*ThreadPoolExecutor(2).map(lambda _: paddle_ref.device.get_all_custom_device_type(), "ab"))
"""
    assert python("-c", code).stdout == "['mlu', 'npu'] ['mlu', 'npu']\n"
