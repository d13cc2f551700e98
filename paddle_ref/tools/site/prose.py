"""Taking a paragraph apart into words, code and links, in MyST and in reStructuredText."""

import re

HAN = "\u4e00-\u9fff"
CODE = re.compile(r"(?:\{[\w:-]+\}|:[\w:-]+:)?(?:``(.+?)``|`([^`]+)`(?!_))|(\$[^$\s][^$]*\$)")
LINK = re.compile(r"\]\(([^)\s]+)\)|<([^<>\s]+)>(?:`_+)?|(https?://[!-~]*[\w/])", re.ASCII)
_REFERENCE = re.compile(r"(?:\{|:)(?:doc|ref|download|term)(?:\}|:)`([^`<]+)<([^`>]+)>`")

# These look like English words, but are names in any language.
_NAMES = {"Python", "Numba", "Sphinx", "Perfetto", "Intel", "Arm", "Linux", "Runtime", "Viterbi"}
_NAMES |= {"Chromium", "Debian", "Docker", "Ubuntu", "Windows"}


def code_spans(text: str) -> list[str]:
    return ["".join(groups) for groups in CODE.findall(_as_links(text))]


def link_targets(text: str) -> list[str]:
    return ["".join(groups) for groups in LINK.findall(CODE.sub("", _as_links(text)))]


def links(text: str) -> list[tuple[str, str]]:
    """The label and the target of each link that has a label."""
    text = re.sub(r"(?<!`)`([^`<]+)<([^`>]+)>`_+", r"[\1](\2)", _as_links(text))
    return re.findall(r"\[((?:`[^`]*`|[^\[\]`])*)\]\(([^)\s]+)\)", text)


def words_only(text: str, placeholder: str = " ") -> str:
    """The text without its link targets, and with ``placeholder`` for each piece of code."""
    return LINK.sub("", CODE.sub(placeholder, _as_links(text))).replace("[", "")


def needs_translation(text: str) -> bool:
    """False for a table cell or label that holds only code, numbers, units and names."""
    if re.search(r"[_^]\{|\\[a-z]{3}", words_only(text)):  # a formula on a line of its own
        return False
    words = re.findall(r"(?<![\w.])[A-Za-z][a-z]+(?!\.?\w)", words_only(text))
    return not set(words) <= _NAMES | {"ms", "cpu", "mlu", "xpu"}


def _as_links(text: str) -> str:
    """The title of a cross-reference is prose, although it stands between backticks."""
    return _REFERENCE.sub(r"[\1](\2)", text)
