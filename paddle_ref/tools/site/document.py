"""A page or a gallery example, as the blocks of code and the prose that it is made of."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

SHELLS = ("bash", "sh", "shell", "zsh", "console", "shell-session")
_CODE_DIRECTIVES = ("code-block", "code", "sourcecode", "code-cell", "doctest", "parsed-literal")
_DIRECTIVES_WITHOUT_PROSE = (
    *("toctree", "math", "raw", "literalinclude", "include"),
    *("source", "diagram", "api", "commands", "example-cards", "kernel-table", "kernel-sources"),
    *("playground", "support-list", "zoo-shares"),
)


class Block(NamedTuple):
    """``text`` begins on ``line``. An example's code has the language ``cell``."""

    line: int
    language: str
    text: str
    caption: str = ""
    is_slow: bool = False

    @property
    def lines(self) -> range:
        return range(self.line, self.line + len(self.text.splitlines()))

    @property
    def excuse(self) -> str | None:
        """The reason in a caption such as ``Not run: needs a real card``."""
        found = re.match(r"Not run\b[^:]*:\s*(\S.*)", self.caption)
        return found[1] if found else None

    @property
    def file_name(self) -> str | None:
        """A block whose caption is a file name is saved, for later commands to use."""
        return self.caption if re.fullmatch(r"[\w-]+\.\w+", self.caption) else None


class Declaration(NamedTuple):
    """A comment such as ``devices: cpu (packing is done on the host)``."""

    line: int
    names: list[str]
    reason: str


@dataclass
class Document:
    path: str  # relative to the project, with forward slashes
    text: str
    blocks: list[Block] = field(default_factory=list)
    includes: list[tuple[str, str]] = field(default_factory=list)  # a directive and its argument
    raw_html: list[Block] = field(default_factory=list)

    @property
    def is_example(self) -> bool:
        return self.path.endswith(".py")

    @property
    def docname(self) -> str:
        """The name of its page in Sphinx."""
        stem = self.path.rpartition(".")[0]
        return f"docs/auto_{stem}" if self.is_example else stem

    def declared(self, what: str) -> Declaration | None:
        pattern = rf"^(?:<!--|#) {what}:([\w ,]*)(?:\((.*)\))?(?: -->)? *$"
        for found in re.finditer(pattern, self.text, re.MULTILINE):
            line = self.text.count("\n", 0, found.start()) + 1
            if self.is_example or line not in self._code_lines():
                return Declaration(line, re.findall(r"\w+", found[1]), (found[2] or "").strip())
        return None

    def prose(self) -> Iterator[tuple[int, str]]:
        """Each line that is outside the blocks, with its number."""
        code = self._code_lines()
        return ((n, text) for n, text in enumerate(self.text.split("\n"), 1) if n not in code)

    def _code_lines(self) -> set[int]:
        return {number for block in self.blocks for number in block.lines}


def parse(path: str, text: str) -> Document:
    document = Document(path, text)
    if document.is_example:
        _read_example(document)
    else:
        _read_markdown(document, text, 0)
    return document


def _read_markdown(document: Document, text: str, offset: int) -> None:
    from markdown_it import MarkdownIt  # on first use, or every command would wait for it

    comment = ""
    for token in MarkdownIt().parse(text):
        line = offset + (token.map[0] if token.map else 0) + 1
        directive = re.fullmatch(r"\{([\w-]+)\}\s*(.*)", token.info.strip())
        if token.type == "code_block":
            document.blocks.append(Block(line, "", token.content, comment))
        elif token.type == "fence" and directive:
            _read_directive(document, directive[1], directive[2], token.content, line)
        elif token.type == "fence":
            language = token.info.strip().partition(" ")[0].lower()
            document.blocks.append(Block(line + 1, language, token.content, comment))
        elif token.type == "html_block":
            document.raw_html.append(Block(line, "html", token.content))
        # GitHub shows no captions, so in the README a comment before the block stands for one.
        is_comment = token.type == "html_block" and token.content.startswith("<!--")
        comment = token.content.strip()[4:-3].strip() if is_comment else ""


def _read_directive(document: Document, name: str, argument: str, body: str, line: int) -> None:
    if name in _CODE_DIRECTIVES or name == "eval-rst":
        options = dict(re.findall(r"^:([\w-]+): *(.*)$", body.split("\n\n")[0], re.MULTILINE))
        code = re.sub(r"\A(:[\w-]+:.*\n)*\n*", "", body)
        line += 1 + body.count("\n") - code.count("\n")
        caption = options.get("caption", "").strip("\"'")
        document.blocks.append(Block(line, argument, code, caption, options.get("class") == "slow"))
    elif name in _DIRECTIVES_WITHOUT_PROSE:
        document.includes.append((name, argument))
        if name == "raw":
            document.raw_html.append(Block(line + 1, "html", body))
    else:  # an admonition or the like, which may hold blocks of its own
        _read_markdown(document, body, line)


def _read_example(document: Document) -> None:
    """As sphinx-gallery does: the docstring, and the comment lines after ``# %%``, are prose."""
    lines = document.text.split("\n")
    header = _header_length(document.text)
    docstring = [line.removeprefix('"""').removesuffix('"""') for line in lines[:header]]
    _read_rst(document, docstring, 1)
    rest = "\n".join(lines[header:]) + "\n"
    parts = re.split(r"^((?:# ?%%|#{20,}).*\n(?:#.*\n)*)", rest, flags=re.MULTILINE)
    line = header + 1
    for position, part in enumerate(parts):
        if position % 2:
            _read_rst(document, [text[2:] for text in part.splitlines()[1:]], line + 1)
        elif part.strip():
            document.blocks.append(Block(line, "cell", part))
        line += part.count("\n")


def has_title(example: str) -> bool:
    header = "\n".join(example.split("\n")[: _header_length(example)])
    return bool(re.search(r"\w.*\n[=#~-]{3,}", header))


def _header_length(source: str) -> int:
    try:
        module = ast.parse(source)
    except SyntaxError:  # running it will say where
        return 0
    return (module.body[0].end_lineno or 0) if ast.get_docstring(module) else 0


def _read_rst(document: Document, lines: list[str], first_line: int) -> None:
    text = "\n".join(lines) + "\n"
    doctest = r"(?P<doctest>^ *>>> .*\n(?:.*\S.*\n)*)"
    opening = r"(?:^\.\. code(?:-block)?::.*|^(?!\.\. ).*::)\n(?: +:caption: *(?P<caption>.*)\n)?\n"
    for found in re.finditer(rf"{doctest}|{opening}(?P<code>(?: +.*\n|\n)+)", text, re.MULTILINE):
        group = "doctest" if found["doctest"] else "code"
        line, code = first_line + text.count("\n", 0, found.start(group)), found[group]
        language = "pycon" if code.lstrip().startswith(">>>") else ""
        document.blocks.append(Block(line, language, textwrap.dedent(code), found["caption"] or ""))
