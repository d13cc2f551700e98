"""A small project with the real conf.py, in which tests plant mistakes and make commits."""

import functools
import json
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support import ROOT

CATALOGS = "docs/locale/zh_CN/LC_MESSAGES"
INDEX = "# Home\n\n```{toctree}\n:glob:\n\ndesign/*\ndocs/glossary\ndocs/auto_gallery/*\n```\n"
GLOSSARY = """\
# Glossary

| EN | ZH | X | Y |
|---|---|---|---|
| `Paddle` | `飞桨` | `飞浆` | |
| `emulated` | `模拟` | `simulated` | |
"""
EXAMPLE = '''\
"""
Ones
====
"""

import random
import time

import paddle_ref as paddle

print("version", paddle.__version__)
print(f"took {time.perf_counter() % 1:.1f} ms")
print("noise", random.random())

# %%
# >>> paddle.ones([2]).sum().item()
# 2.0
'''
PAGE = """\
# Idea

Paddle has 8 cards.

```{source} paddle_ref.kernels.activation.tanh
```
"""


def catalog(translations):
    entries = [
        f"msgid {json.dumps(en, ensure_ascii=False)}\nmsgstr {json.dumps(zh, ensure_ascii=False)}\n"
        for en, zh in {"": "Content-Type: text/plain; charset=utf-8\n", **translations}.items()
    ]
    return "\n".join(entries)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def make_project(root, with_package=False):
    files = {
        ".gitignore": "_build/\n__pycache__/\n",
        "Makefile": "test:\n",
        "conf.py": (ROOT / "conf.py").read_text(encoding="utf-8"),
        "index.md": INDEX,
        "design/idea.md": PAGE,
        "docs/glossary.md": GLOSSARY,
        "docs/foreign_names.txt": "VENDOR_HOME  # a vendor's\n",
        "gallery/GALLERY_HEADER.rst": "Gallery\n=======\n",
        "gallery/plot_ones.py": EXAMPLE,
        f"{CATALOGS}/index.po": catalog({"Home": "首页"}),
        f"{CATALOGS}/design/idea.po": catalog(
            {"Idea": "想法", "Paddle has 8 cards.": "飞桨有 8 张卡。"}
        ),
        f"{CATALOGS}/docs/glossary.po": catalog({"Glossary": "术语表"}),
        f"{CATALOGS}/docs/auto_gallery/plot_ones.po": catalog({"Ones": "全一"}),
    }
    write(root, files)
    if with_package:
        junk = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "paddle_ref", root / "paddle_ref", ignore=junk)
    return root


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", root, *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.strip()


def commit(root, message):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(root, "rev-parse", "HEAD")


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving(handler):
    """The address of a server on loopback. ``handler`` may also be a folder."""
    if not callable(handler):
        handler = functools.partial(_Quiet, directory=str(handler))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
