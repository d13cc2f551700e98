import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from paddle_ref.distributed.mpi import HOW_TO_INSTALL, find_mpiexec


class Launcher:
    """Runs jobs in a folder of their own, by which their processes can be found."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def write(self, text):
        header = "import os, signal, sys, time, paddle, paddle.distributed as dist\n"
        header += "from pathlib import Path\nrank = dist.get_rank()\n"
        (self.folder / "job.py").write_text(header + textwrap.dedent(text), encoding="utf-8")

    def start(self, *arguments, prefix=(), **environment):
        command = [*prefix, sys.executable, "-m", "paddle_ref.distributed.launch", *arguments]
        variables = {k: v for k, v in (os.environ | environment).items() if v is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=variables, **pipes))
        return self.started[-1]

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=50)  # less than the grace after Ctrl-C
        self.wait_until(lambda: not self.processes())
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def __call__(self, *arguments, **settings):
        return self.finish(self.start(*arguments, **settings))

    def log(self, rank):
        return (self.folder / "log" / f"workerlog.{rank}").read_text(encoding="utf-8")

    def processes(self):
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                found += [int(link.parent.name)] if link.readlink() == self.folder else []
            except OSError:
                continue
        return found

    def wait_until(self, condition):
        deadline = time.monotonic() + 50
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.fixture
def launch(tmp_path):
    launcher = Launcher(tmp_path.resolve())
    yield launcher
    for process in launcher.started:
        process.kill()


@pytest.fixture
def with_mpi():
    if find_mpiexec() is None:
        pytest.skip(HOW_TO_INSTALL)
