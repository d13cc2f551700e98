"""The reference pages quote the source and list its formats, so they are held against both."""

import ast
import json
import re
from pathlib import Path

import pytest
from support import cli

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def strings_in(path):
    """A module's strings without its docstrings. In an f-string, three dots stand for a value."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "..." for p in node.values)
        elif isinstance(node, ast.Constant) and node not in docstrings:
            yield str(node.value)


def keys_in(value):
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


@pytest.fixture(scope="module")
def strings():
    return [text for path in (ROOT / "paddle_ref").rglob("*.py") for text in strings_in(path)]


def test_each_quoted_message_is_in_the_source(strings):
    first_cells = re.findall(r"^\| (`.*?`) \|", page("troubleshooting"), re.MULTILINE)
    quotes = re.findall("`(.+?)`", " ".join(first_cells))
    source = "\n".join(strings)
    patterns = {quote: ".*".join(map(re.escape, quote.split("..."))) for quote in quotes}
    assert len(quotes) > 100
    assert [quote for quote, pattern in patterns.items() if not re.search(pattern, source)] == []


def test_each_setting_is_listed(strings):
    setting = r"(FLAGS|PADDLE|XPU_PADDLE|XPUSIM)_\w+|\w+_(VISIBLE_DEVICES|BLACK_LIST)"
    names = {text for text in strings if re.fullmatch(setting, text)} - {"FLAGS_selected_"}
    text = page("commands") + page("differences") + page("install_xpu")
    missing = {name for name in names if not re.search(rf"\b{name}\b", text)}
    assert len(names) > 30
    assert {name for name in missing if not name.startswith("XPU_PADDLE_CONV_")} == set()


@pytest.mark.parametrize(
    "command",
    [
        "run --device xpu --report report.json script.py",
        "diff --device xpu --out . script.py",
        "conform --device xpu --filter tanh --dtype float32 --json",
    ],
)
def test_each_key_of_a_report_is_listed(command, tmp_path):
    damaged_and_nan = (
        "paddle.to_tensor([[1e5, 0.01], [1, 2]]).matmul(paddle.eye(2)[::-1] - 1).log()"
    )
    (tmp_path / "script.py").write_text(f"import paddle\n{damaged_and_nan}\n")
    printed = cli(*command.split(), cwd=tmp_path).stdout
    report = json.loads(printed if "--json" in command else (tmp_path / "report.json").read_text())
    if command.startswith("diff"):  # without findings, their keys would go unchecked
        assert report["first"] and report["nonfinite"]
    data = {"tanh", *report.get("tolerances", ())}  # keys that are names of ops and dtypes
    listed = set(re.findall(r"[`']([\w ]+)[`']", page("commands")))
    assert keys_in(report) - data - listed == set()
