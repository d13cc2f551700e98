"""The pull request's comment, in both languages.

The summary was written by the pull request's own code, so every value in it is treated as text.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from paddle_ref.tools.site.execute import DEVICES, label
from paddle_ref.tools.site.prose import HAN

MARKER = "<!-- paddle-ref preview -->"
MOST_ROWS, MOST_CHARACTERS = 20, 60_000  # GitHub refuses a comment of more than 65,536
WORDS = {
    "added": "added / 新增",
    "changed": "changed / 修改",
    "removed": "removed / 删除",
    "text": "text / 正文",
    "translation": "translation / 译文",
    "source": "included source / 引用的源码",
    "output": "output / 运行输出",
    "passed": "✅ passed / 通过",
    "failed": "❌ failed / 失败",
    "skipped": "skipped / 跳过",
}
_EMPTY_WORDS = """
a add an and bug bugs change changed changes cherry code doc docs documentation file files fix
fixed fixes for in minor misc of page pages patch pick pr small some stuff test the to typo typos
update updated updates wip according cleanup cn comment comments commit en improve improvement
improvements initial modify polish refine review tweak tweaks various
"""


def preview_comment(summary: Mapping[str, Any], url: str, title: str, description: str) -> str:
    """``url`` is that of the preview's folder, and ends with a slash unless it is empty."""
    lines = [
        f"{as_text(title)}\n",
        f"Commit / 提交 {as_text(summary['commit'][:7])}, "
        f"against / 对比 {as_text(summary['base'])}: "
        f"[English]({url}en/index.html) · [中文]({url}zh/index.html) · "
        f"[What changed / 查看改动]({url}changes.html)\n",
        *(f"> {note}\n" for note in review_notes(title, description)),
        "#### Pages / 页面\n",
        *_pages(summary["pages"], url),
        "\n#### Gates / 门禁\n",
        *_findings(summary["findings"]),
        "\n#### Examples / 示例\n",
        *_examples(summary["examples"]),
    ]
    return status_comment("\n".join(lines)[:MOST_CHARACTERS])


def status_comment(text: str) -> str:
    return f"{MARKER}\n### Preview / 预览\n\n{text}\n"


def review_notes(title: str, description: str) -> Iterator[str]:
    bare = re.sub(r"\[.*?\]|#\d+|test=\w+|\S+\.(md|py|rst|po)\b", " ", title.lower())
    words = [
        word
        for word in re.findall(r"[a-z][\w'-]*", bare, re.ASCII)
        if word not in _EMPTY_WORDS.split()
    ]
    chinese = re.findall(f"[{HAN}]", re.sub("更新|修改|修复|文档|问题|错误|一些", "", bare))
    names_a_thing = words and re.search(r"\b[A-Z]{3,}\b|\w_\w", title) and len(title.split()) > 1
    if len(words) + len(chinese) / 2 < 2 and not names_a_thing:
        yield "The title says too little. Say what changes. 标题信息太少，请写明改动内容。"
    visible = re.sub(r"<!--.*?-->", "", description, flags=re.DOTALL)
    if not re.search(r"(?<!&)#[0-9]+\b|/issues/[0-9]+|\bGH-[0-9]+", visible, re.ASCII):
        yield "The description links no issue. 描述中没有关联 issue。"


def as_text(value: object) -> str:
    """As character references inside ``<code>``, nothing is markup, a mention or a link."""
    text = " ".join(str(value).split())
    text = text if len(text) <= 300 else f"{text[:300]}…"
    escaped = re.sub(r"[<>&\"'`*_\[\]|\\~@#$!]", lambda found: f"&#{ord(found[0])};", text)
    return f"<code>{escaped}</code>"


def _pages(pages: Sequence[Mapping[str, Any]], url: str) -> Iterator[str]:
    if not pages:
        yield "No page changed. 没有页面改动。"
    for page in pages[:MOST_ROWS]:
        # A name must not lead out of the preview.
        path = quote(page["docname"][:200].replace("..", "")).lstrip("/")
        links = f" [English]({url}en/{path}.html) · [中文]({url}zh/{path}.html)"
        reasons = ", ".join(WORDS[reason] for reason in page["reasons"][:4])
        why = f" ({reasons})" if reasons else ""
        shown = "" if page["state"] == "removed" else links
        yield f"- {WORDS[page['state']]}: {as_text(page['docname'])}{why}{shown}"
    yield from _rest(pages)


def _findings(findings: Sequence[Sequence[Any]]) -> Iterator[str]:
    if not findings:
        yield "✅ Every gate passed. 全部门禁通过。"
        return
    yield f"❌ Findings that block the merge / 阻止合入的问题: {len(findings)}\n"
    for path, line, gate, message in findings[:MOST_ROWS]:
        yield f"- {as_text(f'{path}:{line}')} {as_text(f'[{gate}] {message}')}"
    yield from _rest(findings)


def _examples(examples: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    yield f"| | {' | '.join(map(label, DEVICES))} |"
    yield "|---" * (1 + len(DEVICES)) + "|"
    for name, states in examples.items():
        yield f"| {as_text(name)} | {' | '.join(WORDS[states[device]] for device in DEVICES)} |"


def _rest(rows: Sequence[Any]) -> Iterator[str]:
    if (more := len(rows) - MOST_ROWS) > 0:
        yield f"- {more} more, under What changed. 另有 {more} 项，见“查看改动”。"
