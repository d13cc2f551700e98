"""Executing pages and examples on each device, and comparing what they print with what they say."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paddle_ref.dispatch.devices import BACKENDS, parse_place
from paddle_ref.dispatch.registry import LIBRARIES
from paddle_ref.distributed.mpi import find_mpiexec
from paddle_ref.tools.site import worker
from paddle_ref.tools.site.document import SHELLS, Block, Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.project import Project

DEVICES = ("cpu", "mlu", "xpu")
TIME_LIMIT = 900  # seconds, for one document on one device
_SETTINGS = re.compile(r"(PADDLE_REF|FLAGS|XPU|XPUSIM|MLU|ASCEND_RT|CUSTOM_DEVICE)_")
# What a page may need, with a function that says why this machine lacks it, if so.
NEEDS = {
    **LIBRARIES,
    "mpi": lambda: None if find_mpiexec() else "the mpi extra is not installed",
    "paddle": lambda: None if importlib.util.find_spec("paddle") else "no real Paddle",
    "cmake": lambda: None if shutil.which("cmake") and shutil.which("cc") else "no CMake or cc",
}


@dataclass
class Result:
    path: str
    device: str
    state: str  # passed, failed or skipped
    note: str = ""
    findings: list[Finding] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    printed: str = ""  # by an example's code, as opposed to its checks
    checks: int = 0  # the `>>>` lines that have an output


def checked_devices(names: Sequence[str]) -> list[str]:
    for name in names:
        parse_place(name)
    return list(dict.fromkeys(name.strip().lower() for name in names)) or list(DEVICES)


def label(device: str) -> str:
    return f"{device} (emulated)" if BACKENDS[parse_place(device).device].emulated else device


def kind_of(block: Block) -> str | None:
    """How the worker runs a block: ``pycon``, ``cell``, ``shell``, or as a file of this name."""
    if block.excuse:
        return None
    if block.language in ("pycon", "cell"):
        return block.language
    return block.file_name or ("shell" if block.language in SHELLS else None)


def execute(
    project: Project,
    documents: Sequence[Document],
    devices: Sequence[str] = DEVICES,
    slow: bool = False,
    keep_settings: bool = False,
) -> Iterator[Result]:
    """Run each document that has code on each device, as many at once as there are cores."""
    environment = project.environment() | {"MPLBACKEND": "agg", "PYTHONUNBUFFERED": "1"}
    environment.setdefault("OMP_NUM_THREADS", "1")
    if not keep_settings:  # a page describes the defaults, not its reader's shell
        environment = {k: v for k, v in environment.items() if not _SETTINGS.match(k)}
    jobs = [(d, device) for d in documents if any(map(kind_of, d.blocks)) for device in devices]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(
            lambda job: _execute_one(project, job[0], job[1], slow, environment), jobs
        )


def _execute_one(
    project: Project, document: Document, device: str, slow: bool, environment: dict[str, str]
) -> Result:
    if reason := _why_skipped(document, device):
        return Result(document.path, device, "skipped", reason)
    blocks, note = _runnable(document, slow)
    job = {
        "path": str(project.root / document.path),
        "blocks": [(block.line, kind_of(block), block.text) for block in blocks],
    }
    steps = _run_worker(job, environment | {"PADDLE_REF_DEVICE": device})
    findings = [
        Finding(document.path, line, "output", f"On {label(device)}: {problem.rstrip()}")
        for line, _, problem in steps
        if problem
    ]
    state = "failed" if findings else "passed"
    cells = {block.line for block in blocks if block.language == "cell"}
    printed = "".join(step.output for step in steps if step.line in cells)
    checks = sum(bool(step.output) for step in steps if step.line not in cells)
    outputs = [step.output for step in steps]
    return Result(document.path, device, state, note, findings, outputs, printed, checks)


def _why_skipped(document: Document, device: str) -> str | None:
    devices, needs = document.declared("devices"), document.declared("needs")
    kind = device.partition(":")[0]
    if devices and devices.reason and kind not in devices.names:
        return devices.reason
    reasons = [NEEDS[name]() for name in (needs.names if needs else []) if name in NEEDS]
    return next(filter(None, reasons), None)


def _runnable(document: Document, slow: bool) -> tuple[list[Block], str]:
    blocks = [block for block in document.blocks if kind_of(block)]
    first_slow = next((i for i, block in enumerate(blocks) if block.is_slow), None)
    if first_slow is not None and not slow:  # later blocks may depend on it
        return blocks[:first_slow], "up to its first slow block"
    if document.is_example and importlib.util.find_spec("matplotlib") is None:
        drawing = re.compile(r"\bplt\b|matplotlib")
        return [b for b in blocks if not drawing.search(b.text)], "no plot without matplotlib"
    return blocks, ""


def _run_worker(job: dict[str, Any], environment: dict[str, str]) -> list[worker.Step]:
    with tempfile.TemporaryDirectory() as folder:
        scratch, programs, results = (Path(folder, name) for name in ("work", "bin", "results"))
        scratch.mkdir()
        _write_programs(programs)
        path = os.pathsep.join([str(programs), environment.get("PATH", os.defpath)])
        job = job | {"results": str(results), "state": str(Path(folder, "state"))}
        with subprocess.Popen(
            [sys.executable, "-P", worker.__file__],
            cwd=scratch,
            env=environment | {"PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                log, _ = process.communicate(json.dumps(job).encode(), TIME_LIMIT)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return [worker.Step(1, "", f"It did not end within {TIME_LIMIT} seconds.")]
        if not results.exists():
            return [worker.Step(1, "", f"Python stopped:\n{log.decode(errors='replace')[-2000:]}")]
        return [worker.Step(*step) for step in json.loads(results.read_text(encoding="utf-8"))]


def _write_programs(folder: Path) -> None:
    """A page's ``python`` and ``paddle-ref`` are this interpreter's, whatever PATH holds."""
    folder.mkdir()
    for name, arguments in {"python": "", "python3": "", "paddle-ref": "-m paddle_ref"}.items():
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
        (folder / name).write_text(script, encoding="utf-8")
        (folder / name).chmod(0o755)
