"""The installed package, far from any checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT
from tiny_site import commit, git

from paddle_ref.tools.site.execute import execute
from paddle_ref.tools.site.project import Project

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


def files_in(package):
    paths = [path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    return {path.relative_to(package): path.read_bytes() for path in paths}


def test_gallery_and_site_work_outside_the_checkout(source, tmp_path):
    home = tmp_path / "新 家"
    home.mkdir()
    call(sys.executable, "-m", "venv", "env", cwd=home)
    pip, command = (home / "env/bin/python", "-m", "pip", "--quiet"), home / "env/bin/paddle-ref"
    call(*pip, "wheel", "--no-deps", source, cwd=home)
    wheel = next(home.glob("*.whl")).as_uri()
    call(*pip, "install", f"paddle-ref @ {wheel}", cwd=home)

    # An install from git has the same files, so all that follows holds for it too.
    clone = source.as_uri().replace("file://", "git+file://localhost")  # older pips need a host
    call(*pip, "install", "--no-deps", "--target", "from-git", f"paddle-ref @ {clone}", cwd=home)
    installed = next(home.glob("env/lib/*/site-packages/paddle_ref"))
    assert files_in(home / "from-git/paddle_ref") == files_in(installed)
    shutil.rmtree(source)

    bare = call(command, "gallery", "packed_lstm", "--device", "cpu", cwd=home)
    assert "passed (no plot without matplotlib)" in bare
    call(*pip, "install", f"paddle-ref[docs] @ {wheel}", cwd=home)
    call(command, "docs", "build", cwd=home)
    site = home / "_build/html"
    assert "内核切换" in (site / "zh/design/switch_kernel.html").read_text("utf-8")
    for example in Project(ROOT).examples():  # the build has run each on each device
        assert "checks passed" in (site / f"en/{example.docname}.html").read_text("utf-8")
    assert not (installed / "_pages/docs/auto_gallery").exists()


def test_plain_sphinx_builds_the_checkout(source):
    """Without running the examples once more, as the test above has done."""
    options = ["-W", "-q", "-D", "plot_gallery=0"]
    call(sys.executable, "-m", "sphinx", *options, ".", "_build/plain", cwd=source)
    assert (source / "_build/plain/docs/auto_gallery/plot_first_model.ipynb").exists()
    assert git(source, "status", "--porcelain") == ""


def test_the_slow_blocks_of_the_guides():
    """All other pages are run whole by `make test`."""
    project = Project(ROOT)
    guides = [page for page in project.documents() if any(b.is_slow for b in page.blocks)]
    results = list(execute(project, guides, slow=True))
    assert [str(finding) for result in results for finding in result.findings] == []
    assert any(result.state == "passed" for result in results)
