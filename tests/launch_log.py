"""The kernels that a one-line program launches, here and in real Paddle.

    python tests/launch_log.py PROGRAMS.txt [SETTING ...] [--all]

A line is Python, or ``case NAME`` for one of conform's cases. It may use the names in ``INPUTS``
and ``_namespace``. What stands before ``=>`` is preparation, and is not logged. If the last
statement is an expression, its gradient is taken too. ``{a|b}`` makes one program of each choice.
"""

import argparse
import ast
import contextlib
import faulthandler
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Setting(NamedTuple):
    on_plug_in: bool
    strided: bool
    amp: str | None = None
    dtype: str = "float32"  # of the inputs, while weights are float32


PATIENCE = 120  # seconds for one program
SETTINGS = {
    "cpu": Setting(False, True),
    "cpu-unstrided": Setting(False, False),
    "plug-in": Setting(True, True),
    "plug-in-unstrided": Setting(True, False),
    "O1": Setting(True, True, "O1"),
    "O1-float16": Setting(True, True, "O1", "float16"),
    "O2-float16": Setting(True, False, "O2", "float16"),
}

# With float16 inputs, the toy's hollow kernels make real Paddle crash or hang in these.
_FATAL_IN_FLOAT16 = re.compile(
    r'metric.accuracy|"relu"\)|sparse=True|nonzero\(x, True|a\[(.*ids|\[0, 1\]|rows).*\] = [sv];'
    r"|case (LSTM|GRU|SimpleRNN)"
)


def programs_for(setting, programs):
    is_wide = SETTINGS[setting].dtype == "float32"
    return [each for each in programs if is_wide or not _FATAL_IN_FLOAT16.search(each)]


def _floats(*shape, dtype="float32"):
    return np.random.default_rng(shape).uniform(0.25, 1, shape).astype(dtype)


INPUTS = {
    **{name: _floats(3, 4) * scale for name, scale in (("x", 1), ("y", 0.5))},
    "s": _floats(),
    "v": _floats(4),
    "w": _floats(4, 3),
    "cube": _floats(2, 3, 4),
    "image": _floats(2, 4, 6, 6),
    "volume": _floats(1, 2, 3, 4, 4),
    "double": _floats(3, 4, dtype="float64"),
    "half": _floats(3, 4, dtype="float16"),
    "i": np.arange(1, 13).reshape(3, 4),
    "i32": np.arange(1, 13, dtype="int32").reshape(3, 4),
    "ids": np.array([2, 0, 1]),
    "ids32": np.array([2, 0, 1], "int32"),
    "lengths": np.array([3, 2]),
    "n": np.array(2),
    "mask": np.arange(12).reshape(3, 4) % 3 == 0,
    "rows": np.array([True, False, True]),
}


def _namespace(paddle, program, dtype):
    def param(*shape, dtype="float32", **attr):
        """A parameter that has a gradient."""
        made = paddle.create_parameter(shape, dtype, attr=paddle.ParamAttr(**attr))
        made.backward(paddle.ones_like(made))
        return made

    def rand(*shape, dtype="float32"):
        return paddle.to_tensor(_floats(*shape, dtype=dtype), stop_gradient=False)

    def scaler():
        """Paddle's works only on a card, and once ``auto_cast`` has been on."""
        with paddle.amp.auto_cast():
            return paddle.amp.GradScaler(paddle.get_device() != "cpu", 2.0)

    names = {"scaler": scaler, "p": paddle, "nn": paddle.nn, "F": paddle.nn.functional, "np": np}
    names |= {"O": paddle.optimizer, "I": paddle.nn.initializer, "param": param, "rand": rand}
    for name in INPUTS.keys() & re.findall(r"\w+", program):
        array = INPUTS[name].astype(dtype) if INPUTS[name].dtype == "float32" else INPUTS[name]
        names[name] = paddle.to_tensor(array, stop_gradient=array.dtype.kind != "f")
    return names


def _prepared(paddle, program, dtype):
    """A function that runs the logged part."""
    if program.startswith("case "):
        from paddle_ref.tools.conform.case import Floats
        from paddle_ref.tools.conform.cases import CASES, RANDOM_CASES

        case = next(case for case in CASES + RANDOM_CASES if case.name == program[5:])
        pairs = zip(case.inputs, case.arrays(dtype), strict=True)
        tensors = [paddle.to_tensor(a, stop_gradient=not isinstance(i, Floats)) for i, a in pairs]
        return lambda: case.call(paddle, *tensors)
    names = _namespace(paddle, program, dtype)
    preparation, _, logged = program.rpartition("=>")
    exec(preparation, names)
    *statements, last = ast.parse(logged.strip()).body
    statements.append(
        ast.parse(f"result = {ast.unparse(last)}") if type(last) is ast.Expr else last
    )
    return lambda: exec("\n".join(map(ast.unparse, statements)), names) or names.get("result")


def _backward(paddle, result, is_alone=True):
    """A lone result is given its ones, so that their ``full`` does not hide another one."""
    if isinstance(result, list | tuple):
        for member in result:
            _backward(paddle, member, is_alone=False)
    elif paddle.is_tensor(result) and not result.stop_gradient and "float" in str(result.dtype):
        ones = np.ones(result.shape, str(result.dtype).removeprefix("paddle."))
        seed = paddle.to_tensor(ones, place=result.place) if is_alone else None
        result.backward(seed, retain_graph=True)


def _say(line):
    os.write(2, f"\n{line}\n".encode())


def _work(module, setting, programs):
    """Run the programs. Our launches go to stderr, in the form of Paddle's log."""
    paddle, (on_plug_in, _, amp, dtype) = importlib.import_module(module), SETTINGS[setting]
    warnings.simplefilter("ignore")
    listening = contextlib.nullcontext()
    if module == "paddle_ref":
        line = "API kernel key: [{0.key.dtype.name}]\n] {0.op} kernel: {{"
        listening = paddle.plugin.listen(
            lambda event: isinstance(event, paddle.plugin.KernelEvent) and _say(line.format(event))
        )
    paddle.set_device({"paddle": "toy", "paddle_ref": "mlu"}[module] if on_plug_in else "cpu")
    with listening:
        for program in programs:
            _say("@prepare")
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            try:
                run = _prepared(paddle, program, dtype)
                with paddle.amp.auto_cast(level=amp) if amp else contextlib.nullcontext():
                    _say("@start")
                    result = run()
                _backward(paddle, result)
                _say("@done")
            except Exception as error:
                _say(f"@failed {type(error).__name__}: {' '.join(str(error).split())[:200]}")


def _parsed(log):
    """A set of ``kernel:dtype``, or why the program did not run."""
    if not re.search("^@done", log, re.MULTILINE):
        return next(iter(re.findall("@failed (.*)", log)), "the process crashed")
    found, dtype = set(), None
    logged = log.partition("@start")[2].partition("@done")[0]
    for key, kernel in re.findall(
        r"API kernel key: .*?(\w+)\]|\] (\w+)(?: API)? kernel: {", logged
    ):
        dtype = key or dtype
        found |= {f"{kernel}:{dtype}"} if kernel else set()
    return found


def launches(module, setting, programs, toy=None):
    """For each program, what ``module`` launches. One process runs them all, unless it crashes."""
    environment = {"GLOG_vmodule": "*api*=6", "GLOG_minloglevel": "0", "OMP_NUM_THREADS": "1"}
    environment["FLAGS_use_stride_kernel"] = str(int(SETTINGS[setting].strided))
    environment["PADDLE_REF_LIBRARY"] = "plain"  # no time goes into compiling
    environment["CUSTOM_DEVICE_ROOT"] = str(toy) if SETTINGS[setting].on_plug_in else ""
    results = []
    while len(results) < len(programs):
        done = subprocess.run(
            [sys.executable, __file__, "--work"],
            input=json.dumps([module, setting, programs[len(results) :]]),
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert "@prepare" in done.stderr, done.stderr
        results += map(_parsed, done.stderr.split("@prepare")[1:])
    return results


def build_toy(folder):
    """The toy plug-in, with the kernels that views and mixed precision need."""
    paddle = Path(importlib.util.find_spec("paddle").origin).parent
    sources = sorted(Path(__file__).with_name("bridge").glob("toy_*.cc"))
    options = ["-std=c++17", "-shared", "-fPIC", f"-I{paddle}/include", f"-L{paddle}/libs"]
    Path(folder).mkdir(exist_ok=True)
    output = ["-lphi_core", "-lcommon", "-o", f"{folder}/libtoy.so"]
    subprocess.run(["c++", *options, *sources, *output], check=True)
    return folder


def read_programs(path):
    lines = map(str.strip, Path(path).read_text(encoding="utf-8").splitlines())
    return [each for line in lines if line and line[0] != "#" for each in _variants(line)]


def _variants(line):
    if not (found := re.search(r"{([^{}]*\|[^{}]*)}", line)):
        return [line]
    before, after = line[: found.start()], line[found.end() :]
    return [each for part in found[1].split("|") for each in _variants(before + part + after)]


def difference(real, ours):
    if isinstance(real, str) or isinstance(ours, str):
        both = {"Paddle": real, "we": ours}.items()
        return "; ".join(f"{who} failed: {why}" for who, why in both if isinstance(why, str))
    parts = {"only Paddle": real - ours, "only we": ours - real}
    return "; ".join(f"{title}: {' '.join(sorted(part))}" for title, part in parts.items() if part)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs")
    parser.add_argument("settings", nargs="*", default=["cpu"], help=", ".join(SETTINGS))
    parser.add_argument("--all", action="store_true", help="also print what both sides launch")
    parser.add_argument("--toy", help="a folder in which to keep the plug-in between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        toy = given.toy or scratch
        for setting in given.settings:
            programs = programs_for(setting, read_programs(given.programs))
            if SETTINGS[setting].on_plug_in and not Path(toy, "libtoy.so").exists():
                build_toy(toy)
            sides = [
                launches(module, setting, programs, toy) for module in ("paddle", "paddle_ref")
            ]
            for program, real, ours in zip(programs, *sides, strict=True):
                if given.all or difference(real, ours):
                    print(f"[{setting}] {program}\n    {difference(real, ours) or 'the same'}")
                if given.all and isinstance(real, set):
                    print("    Paddle:", *sorted(real))
            same = sum(not difference(*pair) for pair in zip(*sides, strict=True))
            print(f"[{setting}] {same} of {len(programs)} agree")


if __name__ == "__main__":
    _work(*json.load(sys.stdin)) if sys.argv[1:] == ["--work"] else main()
