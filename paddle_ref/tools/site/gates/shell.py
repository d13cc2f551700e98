"""Shell blocks parse, and no backslash is lost. This holds for blocks that are not run, too."""

import itertools
import re
import subprocess
from collections.abc import Iterator

from paddle_ref.tools.site.document import SHELLS, Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.worker import commands

_CONTINUES = ("\\", "|", "&&", "(")
_INDENTS_ON_PURPOSE = re.compile(r"\b(do|then|case)\b|\{$|<<|['\"]$", re.MULTILINE)


def check(document: Document) -> Iterator[Finding]:
    for block in document.blocks:
        if block.language in SHELLS:
            for offset, message in [*_syntax(block.text), *_backslashes(block.text)]:
                yield Finding(document.path, block.line + offset, "shell", message)


def _syntax(text: str) -> Iterator[tuple[int, str]]:
    for offset, command, _ in commands(text):
        done = subprocess.run(["bash", "-n"], input=command, capture_output=True, encoding="utf-8")
        if found := re.search(r"line (\d+): (.*)", done.stderr):
            line = min(int(found[1]), len(command.splitlines())) - 1
            yield offset + line, f"This does not parse: {found[2]}. Check its quotes and brackets."


def _backslashes(text: str) -> Iterator[tuple[int, str]]:
    lines = [*text.splitlines(), ""]
    has_prompts, is_command = any(line.startswith("$ ") for line in lines), False
    may_indent = bool(_INDENTS_ON_PURPOSE.search(text)) and not has_prompts
    for offset, (line, following) in enumerate(itertools.pairwise(lines)):
        goes_on = is_command and lines[offset - 1].endswith("\\")
        is_command = not has_prompts or line.startswith("$ ") or goes_on
        if not is_command or not line.strip() or line.lstrip().startswith("#"):
            continue
        is_option = re.match(r"\s*--?[A-Za-z]", following)
        is_indented = re.match(r"\s+[^\s#]", following) and not (may_indent or has_prompts)
        if re.search(r"\\\s+(#.*)?$", line):
            yield offset, "Nothing may follow a backslash, not even a space. Remove what does."
        elif line.endswith("\\") and (not following.strip() or following.startswith("$ ")):
            yield offset, "This backslash continues into nothing. Remove it."
        elif (is_option or is_indented) and not line.rstrip().endswith(_CONTINUES):
            yield offset, "The next line continues this command. End this one with a backslash."
