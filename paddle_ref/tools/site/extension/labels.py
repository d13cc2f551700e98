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
    "Name of a kernel, or in the API": "内核名或 API 名",
    "{name} launches these kernels in a typical call.": "{name} 在典型的调用中会启动这些内核。",
    "paddle_ref offers {name}. Run a script to see whether it launches kernels.": (
        "paddle_ref 提供 {name}。它是否启动内核，请运行脚本查看。"
    ),
    "paddle_ref does not offer {name}. Use run --engine paddle.": (
        "paddle_ref 没有提供 {name}。请使用 run --engine paddle。"
    ),
    "Run": "运行",
    "Edit": "编辑",
    "Undo my edits": "撤销我的修改",
    "Stop": "停止",
    "Check my answer": "检查我的答案",
    "Code": "代码",
    "Device": "设备",
    "Device: as in the code": "设备：按代码所写",
    "Write your answer here, in Python.": "在这里用 Python 写下你的答案。",
    "Loading Python…": "正在加载 Python……",
    "Running…": "正在运行……",
    "Done.": "运行完毕。",
    "Done. The output differs from that on the page.": "运行完毕。输出与页面上的不同。",
    "It ended with an error.": "运行出错。",
    "Stopped. The next run starts Python again.": "已停止。下次运行时会重新启动 Python。",
    "This block needs {}, which a browser lacks. The page shows its built output.": (
        "这段代码需要 {}，浏览器里没有。页面上显示的是构建时的输出。"
    ),
    "That is right.": "答对了。",
    "That is not right yet. Below is what the check printed.": "还不对。下面是检查代码的输出。",
    "Python could not run in this browser.": "Python 无法在这个浏览器中运行。",
    "Choose the model's program, and not its weights. It may have at most 64 MiB.": (
        "请选择模型的结构文件，而不是权重文件。文件最大为 64 MiB。"
    ),
    "The playground needs JavaScript.": "在线试用需要 JavaScript。",
    "Your Paddle script": "你的飞桨脚本",
    "Optimizer steps": "优化器步数",
    "Or drop an exported model's program here (.json or .pdmodel), to audit it for every card.": (
        "也可以把导出模型的结构文件（.json 或 .pdmodel）拖到这里，针对每种卡做审计。"
    ),
    "This site was built without npm or a network, so it has no playground.": (
        "构建本站时没有 npm 或网络，所以没有在线试用。"
    ),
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
    "Models on each card": "各模型在各卡上的情况",
    "Models in each zoo": "各模型库的情况",
    "Model": "模型",
    "Suite": "套件",
    "Run in CI": "CI 中运行",
    "Trains": "训练",
    "Serves": "推理",
    "fallbacks: {}": "{} 个算子回退",
    "Peak memory: {} MiB": "显存峰值：{} MiB",
    "Tried": "尝试的模型",
    "Run on Paddle": "在飞桨上能运行",
    "Of those, run here": "其中在这里能运行",
    "Do not run here": "在这里不能运行",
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
