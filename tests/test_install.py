"""The installed package, far from any checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT
from tiny_site import commit, git

pytestmark = pytest.mark.slow


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The working tree as a repository of its own, which is deleted once it is installed."""
    junk = shutil.ignore_patterns(".*", "_build", "__pycache__", "dist")
    copy = shutil.copytree(ROOT, tmp_path / "source", ignore=junk)
    shutil.copy(ROOT / ".gitignore", copy)
    git(copy, "init", "--quiet")
    commit(copy, "All")
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_gallery_and_site_work_outside_the_checkout(way, source, tmp_path):
    home = tmp_path / "新 家"
    home.mkdir()
    call(sys.executable, "-m", "venv", "env", cwd=home)
    pip, command = (home / "env/bin/python", "-m", "pip", "--quiet"), home / "env/bin/paddle-ref"
    address = source.as_uri().replace("file://", "git+file://localhost")  # older pips need a host
    if way == "wheel":
        call(*pip, "wheel", "--no-deps", source, cwd=home)
        address = next(home.glob("*.whl")).as_uri()
        call(*pip, "install", f"paddle-ref @ {address}", cwd=home)
        bare = call(command, "gallery", "packed_lstm", "--device", "cpu", cwd=home)
        assert "passed (no plot without matplotlib)" in bare
    call(*pip, "install", f"paddle-ref[docs] @ {address}", cwd=home)
    shutil.rmtree(source)

    assert " 0 failed, 0 skipped" in call(command, "gallery", cwd=home)
    call(command, "docs", "build", cwd=home)
    assert "内核切换" in (home / "_build/html/zh/design/switch_kernel.html").read_text("utf-8")
    assert not list(home.glob("env/**/_pages/docs/auto_gallery"))


def test_plain_sphinx_builds_the_checkout(source):
    call(sys.executable, "-m", "sphinx", "-W", "-q", ".", "_build/plain", cwd=source)
    assert (source / "_build/plain/docs/auto_gallery/plot_tagger.html").exists()
    assert git(source, "status", "--porcelain") == ""


def test_the_slow_blocks_of_the_guides():
    call(sys.executable, "-m", "paddle_ref", "docs", "check", "--slow", cwd=ROOT)
