"""Shell blocks parse, and no backslash is lost. This holds for blocks that are not run, too."""

import itertools
import re
import subprocess
from collections.abc import Iterator

from paddle_ref.tools.site.document import SHELLS, Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.worker import commands

_CONTINUES = ("\\", "|", "&&", "(")
_INDENTS_ON_PURPOSE = re.compile(r"\b(do|then|case)\b|\{$", re.MULTILINE)


def check(document: Document) -> Iterator[Finding]:
    for block in document.blocks:
        if block.language in SHELLS:
            faults = [*_syntax(block.text), *_backslashes(block.text, is_run=not block.excuse)]
            for offset, message in faults:
                yield Finding(document.path, block.line + offset, "shell", message)


def _syntax(text: str) -> Iterator[tuple[int, str]]:
    if "\n$ " in text and not text.lstrip().startswith(("$ ", "#")):
        yield 0, "This line is neither a command nor its output. Put `$ ` before it."
    for offset, command, _ in commands(text):
        done = subprocess.run(["bash", "-n"], input=command, capture_output=True, encoding="utf-8")
        if found := re.search(r"line (\d+): (.*)", done.stderr):
            line = min(int(found[1]), len(command.splitlines())) - 1
            yield offset + line, f"This does not parse: {found[2]}. Check its quotes and brackets."


def _backslashes(text: str, is_run: bool) -> Iterator[tuple[int, str]]:
    for start, command, output in commands(text):
        lines, may_indent = command.splitlines(), bool(_INDENTS_ON_PURPOSE.search(command))
        # Output may begin with anything, but if nobody runs it, it may be the command's lost end.
        first_output = (output or "").partition("\n")[0]
        is_suspect = first_output.startswith(" ") and (len(lines) > 1 or not is_run)
        lines += [first_output if is_suspect or first_output.startswith("--") else ""]
        for offset, (line, following) in enumerate(itertools.pairwise(lines), start):
            if "<<" in line:  # the rest is a document
                break
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            is_option = re.match(r"\s*--?[A-Za-z]", following)
            is_indented = re.match(r"\s+[^\s#]", following) and not may_indent
            is_in_quotes = any("".join(lines[: offset - start + 1]).count(q) % 2 for q in "'\"")
            if re.search(r"\\\s+(#.*)?$", line):
                yield offset, "Nothing may follow a backslash, not even a space. Remove what does."
            elif line.endswith("\\") and (not following.strip() or following.startswith("$ ")):
                yield offset, "This backslash continues into nothing. Remove it."
            elif (is_option or is_indented) and not (is_in_quotes or line.endswith(_CONTINUES)):
                yield offset, "The next line continues this command. End this one with a backslash."
