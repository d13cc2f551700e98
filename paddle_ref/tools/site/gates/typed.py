"""A ``>>>`` block works when it is typed into a real interpreter, line by line."""

import codeop
import doctest
import warnings
from collections.abc import Iterator

from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding

UNCLOSED = "An interpreter would wait for more here. Close the statement with an empty `...` line."
CLOSED_EARLY = "In an interpreter, this empty `...` line ends the statement too early. Remove it."


def check(document: Document) -> Iterator[Finding]:
    for block in document.blocks:
        if block.language == "pycon":
            for offset, message in _faults(block.text):
                yield Finding(document.path, block.line + offset, "typed", message)


def _faults(text: str) -> Iterator[tuple[int, str]]:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:  # running the block will say what is wrong
        return
    lines = text.split("\n")
    for example in examples:
        typed = [lines[example.lineno].lstrip()[4:]]
        for line in lines[example.lineno + 1 :]:
            if not line.lstrip().startswith("..."):
                break
            if not typed[-1].strip() and _is_complete(typed):
                yield example.lineno + len(typed) - 1, CLOSED_EARLY
            typed.append(line.lstrip()[4:])
        if not _is_complete(typed):
            yield example.lineno + len(typed) - 1, UNCLOSED


def _is_complete(lines: list[str]) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return codeop.compile_command("\n".join(lines)) is not None
    except SyntaxError:  # running the block will say so
        return True
