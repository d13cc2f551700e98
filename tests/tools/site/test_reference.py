"""The pages that are generated from the code."""

import importlib
import json
import pkgutil
import re
from html import unescape

import api_kernels
import pytest
from support import ROOT
from tiny_site import CATALOGS, catalog, make_project, write

import paddle_ref
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.tools.cli import app
from paddle_ref.tools.site.build import staged
from paddle_ref.tools.site.command_line import options_of
from paddle_ref.tools.site.extension import api, kernel_table
from paddle_ref.tools.site.extension.commands import runnable_commands
from paddle_ref.tools.site.project import Project

pytestmark = pytest.mark.xdist_group("reference")
PAGES = {
    "design/all.md": "# 1\n\n```{commands}\n```\n",
    "design/some.md": "# 1\n\n```{commands} paddle-ref docs\n```\n",
    "design/none.md": "# 1\n\n```{commands} paddle-ref galery\n```\n",
    "design/task.md": "# 1\n\n## Exercise\n\n2\n\n### Solution\n\n3\n\n## 4\n\n### Solution\n\n5\n",
    f"{CATALOGS}/design/all.po": catalog({"0 takes a free one.": "0 表示任选一个 `空闲` 端口。"}),
    f"{CATALOGS}/design/task.po": catalog({"Exercise": "练习", "Solution": "解答"}),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The Chinese pages by name, and the findings."""
    root = make_project(tmp_path_factory.mktemp("reference"))
    write(root, PAGES)
    with staged(Project(root)) as stage:
        findings, _ = stage.sphinx("html", stage.html, language="zh_CN", plot_gallery=0)
        return {p.stem: p.read_text("utf-8") for p in stage.html.glob("design/*.html")}, findings


def sections(page):
    parts = page.partition("<article")[2].partition("</article>")[0].split("<h2>")[1:]
    texts = [unescape(re.sub("<[^>]*>", "", part)) for part in parts]
    return dict(text.split("#", 1) for text in texts)


def test_every_command_has_its_section_with_every_option(built):
    shown = sections(built[0]["all"])
    assert {"paddle-ref run", "python -m paddle_ref.distributed.launch"} < shown.keys()
    for name, command in runnable_commands(app):
        hidden = {option for p in command.params if p.hidden for option in p.opts} | {"--help"}
        assert set(options_of(command)) - hidden <= set(re.findall(r"[\w-]+", shown[name]))
    assert "0 表示任选一个 空闲 端口。\n8000" in shown["paddle-ref docs serve"]
    assert "--pr N [--base BASE]" in shown["paddle-ref docs preview"]


def test_an_argument_chooses_commands(built):
    pages, (finding,) = built
    assert {name.split()[1] for name in sections(pages["some"])} == {"docs"}
    assert finding.path == "design/none.md" and "'paddle-ref gallery'" in finding.message


def test_only_an_exercises_solution_is_folded(built):
    (folded,) = re.findall('<details class="solution">(.*?)</details>', built[0]["task"], re.DOTALL)
    assert re.sub("<[^>]*>", " ", folded).split() == ["解答", "3"]


def test_the_theme_speaks_chinese(built):
    frame = re.sub(r"(?s)<(script|article)\b.*?</\1>", "", built[0]["task"].partition("<body")[2])
    labels = re.findall(r'(?:title|label|placeholder)="([^"]*)"|>([^<>]+)<', frame)
    assert set(re.findall("[A-Z][a-z]+", str(labels))) == {"Ctrl", "English"}


@pytest.mark.parametrize(
    "column, device, model",
    [
        (0, "mlu", ""),
        (1, "xpu", "KUNLUN1"),
        (2, "xpu", "KUNLUN2"),
        (3, "xpu", "KUNLUN3"),
        (4, "npu", ""),
    ],
)
def test_the_kernel_table_says_what_the_emulated_cards_do(column, device, model, monkeypatch):
    monkeypatch.setenv("XPUSIM_DEVICE_MODEL", model)
    paddle_ref.set_device(device)
    for row in kernel_table.rows():
        runs = {d.name for d in ALL_DTYPES if not BACKENDS[device].refusal(row.op, d)}
        assert row.not_known[column] == bool(BACKENDS[device].doubt(row.op))
        listed = None if row.not_known[column] else row.on_cards[column]
        assert runs == {d.name for d in ALL_DTYPES if listed is None or d.name in listed}, row.op


def test_the_api_reference_covers_every_public_package():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    names = [each.name for each in pkgutil.iter_modules(paddle_ref.__path__, "paddle_ref.")]
    modules = [importlib.import_module(name) for name in names if "._" not in name]
    public = [module.__name__ for module in modules if "__getattr__" in vars(module)]
    assert "paddle_ref.nn" in public
    assert [name for name in public if f"{{api}} {name}" not in page] == []


def test_every_entry_of_the_api_reference_has_a_description():
    owners = re.findall(r"\{api\} (\S+)", (ROOT / "docs/api.md").read_text("utf-8"))
    entries = {f"{owner}.{e.name}": e.summary for owner in owners for e in api.entries(owner)}
    assert [name for name, summary in entries.items() if not summary] == []
    wanted = ["Tensor.shape", "Tensor.grad", "optimizer.Optimizer.step", "nn.LSTM"]
    assert {f"paddle_ref.{name}" for name in wanted} <= entries.keys()


def test_the_kernels_of_the_api_names_are_those_that_are_launched():
    written = json.loads(api_kernels.FILE.read_text("utf-8"))
    assert api_kernels.table() == written, "Run tests/api_kernels.py again."
