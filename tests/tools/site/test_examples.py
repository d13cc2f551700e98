"""What the site makes of an example: its card, its links, its results and its two downloads."""

import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import cli
from tiny_site import CATALOGS, catalog, edit, make_project, write

pytestmark = pytest.mark.xdist_group("examples")
CHOOSES_A_CARD = '''\
"""
Card
====
"""
# devices: xpu (it needs int16)
import paddle_ref

paddle_ref.set_device("xpu")

# %%
# >>> 6 * 7
# 42
'''
EXAMPLE = '''\
"""
Ones
====

What do ``ones`` add up to? We
add them.
"""

import paddle_ref as paddle
from paddle_ref.nn import functional as F

x = F.relu(paddle.ones([2]))
print("<on>", paddle.get_device())

# %%
# A check may define a name, and hold any quotes.
#
# >>> total = x.sum().item()
# >>> total, len("""\\n""")
# (2.0, 1)
# >>> print("a\\n\\nb")
# a
# <BLANKLINE>
# b

print("twice:", 2 * x.sum().item())
'''
DRAWS = '''\
"""
Line
====
"""
import matplotlib.pyplot as plt

plt.plot([1, 2], label="one & two")
plt.xticks([1, 2], ["relu", "conv"])
plt.yticks([1, 2], labels=["low", "high"])
plt.title(f"Loss after {6 * 7} steps")
plt.legend()
'''
LABELS = {"one & two": "一 & 二", "low": "低", "high": "高", "Loss after {} steps": "{} 步后的损失"}
CHINESE = {
    "Ones": "全一",
    "What do ``ones`` add up to? We add them.": "``ones`` 的和是多少？加一加就知道。",
    "A check may define a name, and hold any quotes.": "检查可以定义名称，也可以包含任何引号。",
}
INDEX = "# 1\n\n```{example-cards}\n```\n\n```{toctree}\n:glob:\n\nauto_gallery/*\n```\n"
API = "# 1\n\n```{api} paddle_ref.nn.functional\n```\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("examples"))
    edit(root / "index.md", "docs/auto_gallery/*", "docs/gallery\ndocs/api")
    write(root, {"docs/gallery.md": INDEX, "docs/api.md": API})
    write(root, {"gallery/plot_ones.py": EXAMPLE, "gallery/plot_card.py": CHOOSES_A_CARD})
    write(root, {f"{CATALOGS}/docs/auto_gallery/plot_ones.po": catalog(CHINESE)})
    write(root, {"gallery/plot_line.py": DRAWS})
    write(root, {f"{CATALOGS}/docs/auto_gallery/plot_line.po": catalog(LABELS)})
    done = cli("docs", "build", cwd=root)
    assert done.returncode == 0, done.stdout
    return root / "_build/html"


def text_of(path):
    article = path.read_text("utf-8").partition("<article")[2].partition("</article>")[0]
    return " ".join(re.sub(r"<[^>]*>", " ", article).split())


def test_a_card_has_the_title_and_question_in_its_language_and_without_a_plot_a_check(site):
    english, chinese = (text_of(site / name / "docs/gallery.html") for name in ("en", "zh"))
    assert "Ones What do ones add up to?" in english and "We add" not in english
    assert "全一 ones 的和是多少？" in chinese and "加一加" not in chinese
    assert "&gt;&gt;&gt; 6 * 7 42" in english


@pytest.mark.parametrize(
    "language, labels",
    [
        ("en", {"one & two", "low", "high", "Loss after 42 steps"}),
        ("zh", {"一 & 二", "低", "高", "42 步后的损失"}),
    ],
)
def test_a_plot_has_its_labels_in_the_pages_language_and_its_data_as_it_is(language, labels, site):
    docs = site / language / "docs"
    (address,) = re.findall(
        r'<img class="thumb[^>]*src="(.*?)"', (docs / "gallery.html").read_text("utf-8")
    )
    texts = ElementTree.parse(docs / address).findall(".//{*}text")
    assert {text.text for text in texts} == labels | {"relu", "conv"}
    page = docs / "auto_gallery/plot_line.html"
    assert f'src="../{address}"' in page.read_text("utf-8")
    assert "高" not in text_of(page)
    assert ("高" in page.with_suffix(".py").read_text("utf-8")) == (language == "zh")


def test_a_page_shows_each_devices_result(site):
    text = text_of(site / "en/docs/auto_gallery/plot_ones.html")
    assert "cpu checks passed: 2 &lt;on&gt; cpu twice: 4.0" in text
    assert "xpu (emulated) checks passed: 2 &lt;on&gt; xpu:0 twice: 4.0" in text
    text = text_of(site / "zh/docs/auto_gallery/plot_card.html")
    assert "mlu（模拟） 已跳过 xpu（模拟） 1 项检查通过" in text and "it needs int16" in text


def test_an_example_does_not_inherit_the_device_of_the_one_before(site):
    text = text_of(site / "en/docs/auto_gallery/plot_ones.html")
    assert "&lt;on&gt; cpu" in text.partition("On each device")[0]


def test_names_link_to_the_entries_that_the_api_reference_has(site):
    page = (site / "zh/docs/auto_gallery/plot_ones.html").read_text("utf-8")
    anchor = "paddle_ref.nn.functional.relu"
    assert re.findall(r'class="api-link" href="([^"]*)"', page) == [f"../api.html#{anchor}"]
    assert f'id="{anchor}"' in (site / "zh/docs/api.html").read_text("utf-8")


@pytest.mark.parametrize("suffix, runner", [("py", []), ("ipynb", ["-m", "IPython"])])
def test_a_download_is_in_the_pages_language_and_its_checks_can_fail(
    suffix, runner, site, tmp_path
):
    page = site / "zh/docs/auto_gallery/plot_ones.html"
    assert f'download href="plot_ones.{suffix}"' in page.read_text("utf-8")
    text = page.with_suffix(f".{suffix}").read_text("utf-8")
    assert "`ones` 的和是多少？" in text and "add up" not in text

    def run(text):
        write(tmp_path, {f"example.{suffix}": text})
        environment = os.environ | {"PYTHONUTF8": "1", "IPYTHONDIR": str(tmp_path)}
        command = [sys.executable, *runner, tmp_path / f"example.{suffix}"]
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")

    assert run(text).stdout.endswith("<on> cpu\n检查通过。\ntwice: 4.0\n")
    wrong = run(text.replace("ones([2])", "ones([3])"))
    assert wrong.returncode == 1 and "(3.0, 1)" in wrong.stdout and "twice: 6" not in wrong.stdout


def test_a_check_that_fails_on_one_device_fails_the_build(tmp_path):
    root = make_project(tmp_path)
    edit(root / "gallery/plot_ones.py", "ones([2])", "ones([2 + ('xpu' in paddle.get_device())])")
    done = cli("docs", "build", cwd=root)
    assert done.returncode == 1 and "gallery/plot_ones.py:16:" in done.stdout
    assert "On xpu (emulated)" in done.stdout and "1 finding." in done.stdout
