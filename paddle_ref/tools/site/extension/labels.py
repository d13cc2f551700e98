"""The words that no page holds: those of our templates, and those that the theme leaves English."""

import functools
from typing import Any

import jinja2
from docutils import nodes
from sphinx.application import Sphinx

from paddle_ref.tools.site.build import TEMPLATES

_THEME = {
    "Breadcrumb": "当前位置",
    "Collapse Sidebar": "收起侧栏",
    "Color mode": "配色",
    "Expand Sidebar": "展开侧栏",
    "Home": "首页",
    "More": "更多",
    "On this page": "本页内容",
    "Search the docs ...": "搜索文档……",
    "System Settings": "跟随系统",
    "next": "下一页",
    "previous": "上一页",
}
_OURS = {
    "On each device": "各设备上的结果",
    "{} (emulated)": "{}（模拟）",
    "checks passed: {}": "{} 项检查通过",
    "failed": "未通过",
    "skipped": "已跳过",
    "Download the script": "下载脚本",
    "Download the notebook": "下载 Notebook",
    "Plot: {english}": "示例“{title}”绘制的图",
    "Run the >>> lines, and stop if one prints something else than stands below it.": (
        "执行以 >>> 开头的各行；只要有一行的输出与下方所写的不符，就报错停止。"
    ),
    "A check failed.": "检查未通过。",
    "Checks passed.": "检查通过。",
    "Op": "算子",
    "Name or legacy name": "名称或旧名称",
    "Legacy name": "旧名称",
    "Dtype": "数据类型",
    "Card": "卡",
    "All": "全部",
    "yes": "支持",
    "no": "不支持",
    "any": "不限",
    "not known": "未知",
    "{shown} of {all} ops": "共 {all} 个算子，显示 {shown} 个",
    "No op has this name.": "没有这个名称的算子。",
    "The dtypes of each op on each card": "各算子在各卡上支持的数据类型",
}
CHINESE = _THEME | _OURS


def label(language: str, english: str) -> str:
    return english if language == "en" else CHINESE[english]


def rendered(language: str, template: str, **values: Any) -> nodes.raw:
    """One of our templates, in which ``label("...")`` translates."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    html = environment.get_template(template).render(
        label=functools.partial(label, language), **values
    )
    return nodes.raw("", html, format="html")


def _translate_theme(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    if app.config.language == "en":
        return
    context["gettext"] = lambda english: _THEME.get(english) or app.translator.gettext(english)
    for option in ("theme_search_bar_text", "theme_header_dropdown_text"):
        context[option] = _THEME.get(context[option], context[option])


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _translate_theme)
