"""What a reader types from the pages works: statement by statement, and guide after guide."""

import hashlib

import pytest
from support import ROOT, cli
from tiny_site import make_project

from paddle_ref.core.errors import NotFound
from paddle_ref.tools.site import runtime
from paddle_ref.tools.site.document import parse
from paddle_ref.tools.site.execute import execute
from paddle_ref.tools.site.gates import typed
from paddle_ref.tools.site.project import Project


@pytest.mark.parametrize(
    ("lines", "faults"),
    [
        ([">>> for i in range(2):", "...     i", "0", "1"], [(3, typed.UNCLOSED)]),
        ([">>> def f(): return 1", ">>> f()"], [(2, typed.UNCLOSED)]),
        (
            [">>> class A:", "...     a = 1", "...", "...     b = 2", "..."],
            [(4, typed.CLOSED_EARLY)],
        ),
        ([">>> for i in range(2):", "...     i", "...", "0", "1"], []),
        ([">>> x = [", "...", "...     1]"], []),
    ],
)
def test_a_statement_must_end_where_an_interpreter_ends_it(lines, faults):
    page = parse("page.md", "\n".join(["```pycon", *lines, "```"]))
    assert [(each.line, each.message) for each in typed.check(page)] == faults


@pytest.mark.slow
@pytest.mark.parametrize("card", ["mlu", "xpu"])
def test_the_guides_of_a_card_run_in_a_row_in_one_shell(card):
    project = Project(ROOT)
    names = ["quick_start", "choose_a_card", f"install_{card}", f"train_{card}", f"infer_{card}"]
    text = "\n".join(project.read(f"docs/{name}.md").text for name in names)
    # A reader starts with no device set. The pages' own declarations are for running them apart.
    joined = parse("docs/in_a_row.md", text.replace("<!-- devices:", "<!--"))
    [result] = execute(project, [joined], ["cpu"], slow=True)
    assert (result.state, result.findings) == ("passed", [])


def test_without_npm_the_site_is_built_without_the_buttons(tmp_path):
    root = make_project(tmp_path / "project")
    (root / "design/idea.md").write_text("# Idea\n\n```pycon\n>>> 1\n1\n```\n")
    done = cli("docs", "build", cwd=root, PATH="/nowhere", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert done.returncode == 0 and "no playground, because npm is not installed" in done.stderr
    assert "run.js" not in (root / "_build/html/en/design/idea.html").read_text("utf-8")
    assert not (root / "_build/html/runtime").exists()


def test_a_download_with_another_checksum_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(runtime, "PINS", {"a.whl": hashlib.sha256(b"right").hexdigest()})
    monkeypatch.setattr(runtime, "_download", lambda _, to: (to / "a.whl").write_bytes(b"wrong"))
    with pytest.raises(NotFound, match="does not have the pinned checksum"):
        runtime.downloads()
    assert not list(tmp_path.rglob("*.whl"))
