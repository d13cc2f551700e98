import re
import signal
import subprocess
import sys
from urllib.request import urlopen

import pytest
from support import cli
from tiny_site import edit, make_project, write


def test_a_failed_build_leaves_the_previous_site_and_the_users_files_whole(tmp_path):
    root, out = make_project(tmp_path / "project"), tmp_path / "输出 目录"
    write(out, {"mine.txt": "mine"})
    assert (
        cli("docs", "build", "--out", out, "--version", "release/<2.4>", cwd=root).returncode == 0
    )
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    chinese = (out / "zh/design/idea.html").read_text("utf-8")
    assert (
        "飞桨有 8 张卡" in chinese and "release/&lt;2.4&gt;" in chinese and "np</span>" in chinese
    )

    edit(root / "design/idea.md", "8 cards", "[cards](absent.md)")
    done = cli("docs", "build", "--out", out, cwd=root)
    assert done.returncode == 1 and "design/idea.md:3:" in done.stdout
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before
    assert before[out / "mine.txt"] == b"mine"


def test_a_folder_of_the_users_is_not_overwritten(tmp_path):
    write(tmp_path, {"out/en/essay.txt": "mine"})
    done = cli("docs", "build", "--out", "out", cwd=tmp_path)
    assert done.returncode == 2 and "not part of a built site" in done.stderr


@pytest.mark.slow
def test_serve_shows_an_edit_and_outlives_a_bad_one(tmp_path):
    root = make_project(tmp_path)
    command = [sys.executable, "-m", "paddle_ref", "docs", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = next(
                m[0] for line in server.stdout if (m := re.search(r"http://[^/]+", line))
            )
            (root / "design/idea.md").write_bytes(b"\xff")
            next(line for line in server.stdout if "previous site stays" in line)
            write(root, {"design/idea.md": "# Idea\n\nFreshly edited.\n"})
            next(line for line in server.stdout if "Rebuilt" in line)
            for language in ("en", "zh"):
                with urlopen(f"{address}/{language}/design/idea.html") as page:
                    assert b"Freshly edited." in page.read()
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0
