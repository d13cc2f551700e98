import json
import re

import pytest
from support import cli
from tiny_site import CATALOGS, commit, edit, git, make_project, write

from paddle_ref.tools.site.preview.comment import review_notes

HOSTILE = '<img src=x onerror=alert(1)> [a](b) "$(touch pwned)" `x` @all'
# A step, the page that is being run, or the notice on a machine without npm.
PROGRESS = re.compile(r"[A-Z].*\.\.\.|  \S.*\.(md|py)|The site gets no Run buttons .*")


@pytest.fixture
def clone(tmp_path):
    root = make_project(tmp_path / "克 隆", with_package=True)
    write(root, {"design/old.md": "# 1\n", "design/same.md": "# 2\n"})
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root, "Start")
    return root


def preview(root, *options):
    done = cli("docs", "preview", "--pr", 7, *options, cwd=root)
    assert [line for line in done.stderr.splitlines() if not PROGRESS.fullmatch(line)] == []
    folder = root / "_build/preview/pr-7"
    pages = json.loads((folder / "preview.json").read_text("utf-8"))["pages"]
    return done, folder, {page["docname"]: [page["state"], *page["reasons"]] for page in pages}


@pytest.mark.slow
def test_a_commit_against_itself_and_a_change_that_shows_nowhere_list_nothing(clone):
    done, folder, pages = preview(clone)
    assert (done.returncode, pages) == (0, {})
    assert "checks passed" in (folder / "en/docs/auto_gallery/plot_ones.html").read_text("utf-8")
    edit(clone / "paddle_ref/kernels/matmul.py", "one large product", "a large product")
    assert preview(clone)[2] == {}  # although the example prints a time and a random number


@pytest.mark.slow
def test_changes_are_listed_against_the_target_branch_and_a_failed_gate_still_previews(clone):
    base = "release/<b>$(touch${IFS}pwned)"
    git(clone, "branch", base)
    edit(clone / "design/same.md", "2", "3")
    commit(clone, "Only on main")
    git(clone, "switch", "--quiet", "--create", "topic", base)
    edit(clone / "paddle_ref/kernels/activation.py", "return np.tanh(x)", "return np.tanh(x + 0)")
    edit(clone / "paddle_ref/__init__.py", '__version__ = "', '__version__ = "9')
    edit(clone / CATALOGS / "index.po", "首页", "主页")
    (clone / "design/old.md").unlink()
    write(clone, {"design/new.md": "# 4\n\nNot <b>yet</b> translated.\n"})
    head = commit(clone, "update")
    git(clone, "switch", "--quiet", base)
    edit(clone / "design/same.md", "2", "5")
    commit(clone, "Came to the release later")
    git(clone, "switch", "--quiet", "topic")
    write(clone, {"scratch.txt": "untracked"})

    done, folder, pages = preview(clone, "--base", base, "--title", HOSTILE)
    assert done.returncode == 1 and "design/new.md:3: [translation]" in done.stdout
    assert pages == {
        "design/idea": ["changed", "source"],
        "design/new": ["added"],
        "design/old": ["removed"],
        "docs/auto_gallery/plot_ones": ["changed", "output"],
        "index": ["changed", "translation"],
    }
    assert git(clone, "status", "--porcelain") == "?? scratch.txt"
    assert git(clone, "rev-parse", "HEAD") == head and not list(clone.parent.rglob("pwned"))

    page, changes, comment = (
        (folder / name).read_text("utf-8")
        for name in ("zh/design/new.html", "changes.html", "comment.md")
    )
    assert (
        'class="untranslated"' in page and "noindex" in page and "#7" in page and head[:7] in page
    )
    assert (
        re.search(r"Home</td>\s*<td[^>]*>主页", changes) and "+    return np.tanh(x + 0)" in changes
    )
    assert re.search(
        r"paddle_ref/kernels/activation.py:\d+, in paddle_ref.kernels.activation.tanh", changes
    )
    for text in (page, changes, comment):
        assert "<img src=x" not in text and "release/<b>" not in text
    assert "[a](b)" not in comment and "@all" not in comment
    for text in ("(zh/design/new.html)", "design/new.md:3", "xpu (emulated)", "links no issue"):
        assert text in comment


@pytest.mark.slow
def test_a_second_preview_runs_only_what_changed_and_sees_the_generated_pages(clone):
    def previewed():
        done = cli("docs", "preview", "--pr", "7", cwd=clone)
        listed = json.loads((clone / "_build/preview/pr-7/preview.json").read_text("utf-8"))
        return done, {page["docname"]: page["reasons"] for page in listed["pages"]}

    counts = clone.parent / "runs"
    noting = f">>> _ = open({str(counts)!r}, 'a').write('.')"
    cards = "```{example-cards}\n```\n\n```{api} paddle_ref.regularizer\n```"
    write(
        clone,
        {
            "design/lists.md": f"# Lists\n\n{cards}\n",
            "design/runs.md": f"# Runs\n\n```pycon\n{noting}\n```\n",
        },
    )
    commit(clone, "Add two pages")
    assert "Building the site" in previewed()[0].stderr and counts.read_text() == "..."
    edit(clone / "design/runs.md", "# Runs\n", "# Runs\n\nSee [nothing](nowhere.md).\n")
    edit(clone / "gallery/plot_ones.py", "Ones\n", "Twos\n")
    for _ in range(2):  # a fault is reported again, although its page has not changed since
        done, pages = previewed()
        assert "nowhere.md" in done.stdout and counts.read_text() == "..."
    assert pages["design/lists"] == ["source"] and "text" in pages["design/runs"]
    git(clone, "checkout", ".")
    path = clone / "paddle_ref/regularizer.py"
    path.write_text(
        re.sub(r'(class L2Decay.*\n +""")', r"\1New. ", path.read_text("utf-8")), "utf-8"
    )
    assert previewed()[1] == {"design/lists": ["source"]}


@pytest.mark.parametrize(
    "options, message",
    [
        (["--pr", "0"], "--pr takes"),
        (["--pr", "../7"], "--pr takes"),
        (["--pr", "7", "--base", "mian"], "no base 'mian'. Did you mean 'main'"),
        (["--pr", "7", "--base=--all"], "no base '--all'"),
        (["--pr", "7", "--out", "design"], "something else than a preview"),
    ],
)
def test_bad_input_gets_one_message(options, message, clone):
    done = cli("docs", "preview", *options, cwd=clone)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and message in done.stderr


@pytest.mark.parametrize(
    "title, description, notes",
    [
        ("Correct the MLU guide's driver version", "Fixes #12", []),
        ("修正昆仑芯安装指南中的镜像地址", "见 https://example.invalid/o/r/issues/3", []),
        ("Update install_mlu.md", "Closes #1", ["title"]),
        ("[cherry-pick] fix docs, test=document_fix", "#1", ["title"]),
        ("Add LSTM", "#1", []),
        ("fix according to review comments", "#1", ["title"]),
        ("更新文档", "", ["title", "issue"]),
        ("Explain the panel layout", '<!-- as in "Fixes #12" -->', ["issue"]),
    ],
)
def test_thin_titles_and_missing_issues_are_noted(title, description, notes):
    found = list(review_notes(title, description))
    assert len(found) == len(notes) and all(n in f for n, f in zip(notes, found, strict=True))
