"""Each gate's mistake is planted, on a page of its own, and one check must find them all."""

import re

import pytest
from support import cli
from tiny_site import CATALOGS, EXAMPLE, catalog, edit, make_project, write

pytestmark = pytest.mark.xdist_group("gates")
NOT_RUN = '```{code-block} bash\n:caption: "Not run: needs a card."\n\n'
CHECKS = "# %%\n# >>> 1\n# 1\n"
TITLE = '"""\nA\n===\n"""\n'

# A page's text from line 3 on; the line of the finding; its gate; and what it must say.
PAGES = {
    "wrong": ("```pycon\n>>> 1\n1\n>>> 1 + 1\n3\n```", 6, "output", "but the output is:\n    2"),
    "wrongonxpu": (
        "```pycon\n>>> import paddle_ref\n>>> 'x' in paddle_ref.get_device()\nFalse\n```",
        *(5, "output", "On xpu (emulated)"),
    ),
    "raises": ("```pycon\n>>> 1 / 0\n```", 4, "output", "ZeroDivisionError"),
    "nested": ("````{note}\n```pycon\n>>> 1\n2\n```\n````", 5, "output", "The page says"),
    "shelloutput": ("```console\n$ A=1; export A\n$ echo $A\n2\n```", 5, "output", "is:\n    1"),
    "shellfails": ("```bash\nfalse\ntrue\n```", 4, "output", "exited with 1"),
    "unrun": ("```python\nprint(1)\n```", 3, "block", "neither run nor marked"),
    "indented": ("    print(1)", 2, "block", "neither run nor marked"),
    "noreason": ("```{code-block} text\n:caption: Not run\n\nx\n```", 5, "block", "neither run"),
    "unused": ("```{code-block} python\n:caption: a.py\n\n1\n```", 6, "block", "No later block"),
    "skipped": ("```pycon\n>>> 1  # doctest: +SKIP\n2\n```", 4, "block", "+SKIP"),
    "stray": (">>> 1 + 1", 3, "block", "never run"),
    "flag": ("`FLAGS_use_mkld_packed`", 3, "name", "Did you mean 'FLAGS_use_mkl_packed'"),
    "bareflag": ("Set\nuse_mkld_packed now.", 4, "name", "Did you mean 'use_mkl_packed'"),
    "variable": (f"{NOT_RUN}export XPU_BLACKLIST=a\n```", 6, "name", "'XPU_BLACK_LIST'"),
    "command": ("`paddle-ref docs chek`", 3, "name", "Did you mean 'check'"),
    "option": (f"{NOT_RUN}paddle-ref run \\\n  --devise xpu a.py\n```", 7, "name", "'--device'"),
    "otheroption": ("`paddle-ref gallery --report x`", 3, "name", "has no option --report"),
    "launcher": ("`python -m paddle_ref.distributed.launch --mlu 0 a.py`", 3, "name", "'--mlus'"),
    "imported": (f"{NOT_RUN}python -c 'from paddle.nn import LSTMM'\n```", 6, "name", "'LSTM'"),
    "short": ("`F.cross_entropi`", 3, "name", "'cross_entropy'"),
    "value": ("`paddle-ref run --device xpuu a.py`", 3, "name", "Did you mean 'xpu'"),
    "unprompted": ("```console\nfalse\n$ true\n```", 4, "shell", "neither a command"),
    "quoted": (f'{NOT_RUN}train -c "a"\n  b.yaml\n```', 6, "shell", "backslash"),
    "prompted": (f"{NOT_RUN}$ docker run \\\n  -v a:b\n  image\n```", 7, "shell", "backslash"),
    "pre": ("<pre>1 / 0</pre>", 3, "block", "neither run"),
    "bareoption": ("`--max-step`", 3, "name", "'--max-steps'"),
    "target": ("`make tests`", 3, "name", "Did you mean 'test'"),
    "dotted": ("`paddle_ref.nn.LSTMM`", 3, "name", "Did you mean 'LSTM'"),
    "camel": ("`LayerLists`", 3, "name", "Did you mean 'LayerList'"),
    "file": ("See\n`eager/aply.py`.", 4, "path", "Did you mean 'eager/apply.py'"),
    "barefile": ("`writer_ops.py`", 3, "path", "There is no writer_ops.py"),
    "moved": ("`kernels/apply.py`", 3, "path", "There is no kernels/apply.py"),
    "folder": ("`docs/lokale/`", 3, "path", "There is no docs/lokale/"),
    "source": ("```{source} paddle_ref.kernels.activation.tan\n```", 3, "sphinx", "'tanh'"),
    "english": ("A simulated card.", 3, "term", "Write emulated"),
    "untranslated": ("A new paragraph.", 3, "translation", "is missing"),
    "html": ("<div>Some <b>words</b></div>", 3, "translation", '"Some words" is raw HTML'),
    "rawhtml": ('```{raw} html\n<hr title="A line">\n```', 4, "translation", "raw HTML"),
    "link": ("[`a`](absent.md)", 3, "sphinx", "Dead link"),
    "anchor": ("[`a`](idea.md#absent)", 3, "sphinx", "Dead link"),
    "rawlink": ('<a href="idea.html#ideas">1</a>', 3, "link", "Did you mean 'idea'"),
    "syntax": (f'{NOT_RUN}echo "a\n```', 6, "shell", "does not parse"),
    "backslash": (f"{NOT_RUN}docker run \\\n  -v a:b\n  -w b image\n```", 7, "shell", "backslash"),
    "lastslash": (f"{NOT_RUN}docker run \\\n  -w b\n  image\n```", 7, "shell", "backslash"),
    "space": (f"{NOT_RUN}docker run \\ \n  image\n```", 6, "shell", "not even a space"),
}
# English; Chinese; the gate; and what the finding, on line 5 of the catalogue, must say.
TRANSLATIONS = {
    "copied": ("A card.", "A card.", "translation", "left in English"),
    "half": (
        "It runs on the card.",
        "它 runs on the card as is。",
        "translation",
        "left in English",
    ),
    "code": ("Call `tanh`.", "调用 `exp`。", "translation", "restore tanh, remove exp"),
    "number": ("It has 8 cards.", "它有 6 张卡。", "translation", "restore 8, remove 6"),
    "unit": ("It has 16 GiB.", "它有 16 MiB。", "translation", "restore 16GiB"),
    "card": ("The MLU runs.", "XPU 运行。", "translation", "restore MLU, remove XPU"),
    "url": ("See [it](idea.md).", "见[它](../index.md)。", "translation", "alters the links"),
    "targets": (
        "See [this](idea.md) or [that](../index.md).",
        "见[这页](../index.md)或[那页](idea.md)。",
        *("translation", "swapped"),
    ),
    "labels": (
        "See [MLU](idea.md) or [XPU](../index.md).",
        "见 [XPU](idea.md) 或 [MLU](../index.md)。",
        *("translation", "swapped"),
    ),
    "alike": (
        "[Install MLU](idea.md), [use MLU](../index.md).",
        "[安装 MLU](../index.md)，[使用 MLU](idea.md)。",
        *("translation", "swapped"),
    ),
    "counts": ("8 cards and 2 hosts.", "2 张卡和 8 台主机。", "translation", "8 and 2 are swapped"),
    "bold": ("**Note:** a card.", "**注意：**一张卡。", "translation", "markup is broken"),
    "misspelt": ("Paddle runs.", "飞浆运行。", "term", "Write 飞桨, not 飞浆"),
    "latin": ("Paddle runs.", "Paddle 运行。", "term", "Write 飞桨, not Paddle"),
    "dropped": ("An emulated card.", "一张假卡。", "term", "Translate emulated as 模拟"),
    "spacing": ("An XPU card.", "一张XPU 卡。", "spacing", "一张 XPU"),
    "codespacing": ("Call `tanh`.", "调用`tanh`。", "spacing", "Put a space"),
    "chinesename": ("Set it.", "设置 `use_mkld_packed`。", "name", "'use_mkl_packed'"),
}
# A file in gallery/; its text; the line of the finding; and what it must say.
EXAMPLES = {
    "plot_nothing.py": (f"{TITLE}print(1)\n", 1, "checks nothing"),
    "misnamed.py": (TITLE + CHECKS, 1, "Rename it to gallery/plot_misnamed.py"),
    "plot_untitled.py": (CHECKS, 1, "titled docstring"),
    "plot_some.py": (f"{TITLE}# devices: cpu\n{CHECKS}", 5, "without a reason"),
    "plot_pinned.py": (
        f"{TITLE}import paddle_ref as p; p.set_device('cpu')\n{CHECKS}",
        5,
        "others",
    ),
    "plot_comment.py": (f"{TITLE}x = 1\n# >>> x\n# 2\n\n{CHECKS}", 6, "never run"),
    "plot_crash.py": (f"{TITLE}x = 1\nx.y\n{CHECKS}", 6, "AttributeError"),
}
SOUND = f"""\
# 1

`VENDOR_HOME` `XPU_PADDLE_FC_*` `paddle.nn.functional.relu` `paddle-ref diff -m job --its-own`

<!-- devices: xpu (a reason) -->

```pycon
>>> import paddle_ref
>>> paddle_ref.get_device()
'xpu:0'
```

{NOT_RUN}for card in 0 1; do
    cnmon \\
        -c "$card"
done
```

```console
$ cat > a <<END
  --indented
END
$ MY_FILE=a; for _ in 1; do
>   ls -l "$MY_FILE"
> done
-rw...
```

`eager/apply.py` `paddle_ref/eager/` `gallery/plot_*.py` `dataset/train`

`pip install paddle-ref numpy` `ZeroDivisionError` `paddle.nn.Linear.weight`

```{{code-block}} console
:class: slow

$ echo slow
wrong
```
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("planted"))
    write(root, {f"design/{name}.md": f"# 1\n\n{page[0]}\n" for name, page in PAGES.items()})
    write(root, {f"gallery/{name}": example[0] for name, example in EXAMPLES.items()})
    for name, (english, chinese, *_) in TRANSLATIONS.items():
        write(root, {f"design/{name}.md": f"# 1\n\n{english}\n"})
        write(root, {f"{CATALOGS}/design/{name}.po": catalog({english: chinese})})
    english, chinese = (
        "[MLU](idea.md) after [it](../index.md): 95 in 100, if n is 3. Zen 4, 2026",
        "[它](../index.md)之后是 [MLU](idea.md)：若 n 为 3，100 次中有 95 次。2026 年，Zen 4",
    )
    write(root, {"design/reordered.md": f"# 1\n\n{english}\n"})
    write(root, {f"{CATALOGS}/design/reordered.po": catalog({english: chinese})})
    rst = {"Ones": "全一", "Use ``ones`` here.": "使用``ones``即可。"}
    write(
        root,
        {
            "docs/orphan.md": "# 1\n",
            "README.md": "[`a`](absent.md)\n",
            "gallery/plot_ones.py": f"{EXAMPLE}#\n# Use ``ones`` here.\n",
            f"{CATALOGS}/docs/auto_gallery/plot_ones.po": catalog(rst),
            f"{CATALOGS}/gone.po": catalog({}),
            f"{CATALOGS}/docs/glossary.po": 'msgid "Glossary"\nmsgstr "术语表\n',
        },
    )
    edit(root / CATALOGS / "index.po", 'msgid "Home"', '#, fuzzy\nmsgid "Home"')
    edit(root / "design/idea.md", "8 cards", "9 cards")
    done = cli("docs", "check", cwd=root)
    assert (done.returncode, done.stderr) == (1, ""), done.stderr
    return re.split(r"\n(?=\S)", done.stdout)


def assert_found(report, start, text):
    assert any(line.startswith(start) and text in line for line in report), "\n".join(report)


@pytest.mark.parametrize("name", PAGES)
def test_a_mistake_on_a_page(name, report):
    _, line, gate, text = PAGES[name]
    assert_found(report, f"design/{name}.md:{line}: [{gate}]", text)


@pytest.mark.parametrize("name", TRANSLATIONS)
def test_a_mistake_in_a_translation(name, report):
    _, _, gate, text = TRANSLATIONS[name]
    assert_found(report, f"{CATALOGS}/design/{name}.po:5: [{gate}]", text)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_mistake_in_an_example(name, report):
    _, line, text = EXAMPLES[name]
    assert_found(report, f"gallery/{name}:{line}:", text)


@pytest.mark.parametrize(
    "start, text",
    [
        ("docs/orphan.md:1:", "orphan"),
        ("README.md:1:", "Dead link: absent.md"),
        (f"{CATALOGS}/index.po:6:", "fuzzy"),
        (f"{CATALOGS}/design/idea.po:8:", "outdated"),
        (f"{CATALOGS}/gone.po:1:", "has no page"),
        (f"{CATALOGS}/docs/glossary.po:2:", "does not parse"),
        (f"{CATALOGS}/docs/auto_gallery/plot_ones.po:8:", "markup is broken"),
    ],
)
def test_a_mistake_between_files(start, text, report):
    assert_found(report, start, text)


def test_links_that_can_be_told_apart_may_change_their_order(report):
    assert not any("reordered" in line for line in report)


def test_only_the_wrong_device_is_blamed(report):
    assert sum(line.startswith("design/wrongonxpu.md") for line in report) == 1


def test_a_sound_project_passes_as_windows_saves_it_and_slow_blocks_wait_to_be_asked(tmp_path):
    root = make_project(tmp_path / "文档 目录")
    excuse = catalog({"Not run: needs a card.": "未运行：需要真卡。"})
    write(root, {"design/sound.md": SOUND, f"{CATALOGS}/design/sound.po": excuse})
    for path in [*root.rglob("*.md"), *root.rglob("*.po"), *root.rglob("plot_*.py")]:
        path.write_text(path.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    before = sorted(root.rglob("*"))
    done = cli("docs", "check", cwd=root / "design")
    assert (done.returncode, sorted(root.rglob("*"))) == (0, before), done.stdout
    done = cli("docs", "check", "--slow", "--device", "xpu", cwd=root)
    assert done.stdout.startswith("design/sound.md:39: [output]") and "1 finding." in done.stdout


def test_update_lists_what_is_left_and_keeps_every_translation(tmp_path):
    root = make_project(tmp_path)
    edit(root / "design/idea.md", "# Idea\n\nPaddle has 8 cards.", "# New\n\nPaddle has 9 cards.")
    first = cli("docs", "update", cwd=root)
    assert "translate: New" in first.stdout and "revise: Paddle has 9 cards." in first.stdout
    text = (root / CATALOGS / "design/idea.po").read_text("utf-8")
    assert "飞桨有 8 张卡。" in text and "想法" in text
    assert cli("docs", "update", cwd=root).stdout == first.stdout
    assert (root / CATALOGS / "design/idea.po").read_text("utf-8") == text
    edit(root / "design/idea.md", "# New", "# Idea")
    assert "Idea" not in cli("docs", "update", cwd=root).stdout
    assert '\nmsgstr "想法"' in (root / CATALOGS / "design/idea.po").read_text("utf-8")
