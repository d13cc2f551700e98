"""Every flag, variable, command, option and ``paddle_ref`` name on a page exists in the code."""

import contextlib
import importlib
import inspect
import re
from collections.abc import Iterator, Sequence
from typing import Any

from paddle_ref.core.errors import suggestion, unknown
from paddle_ref.dispatch.devices import BACKENDS, FAMILIES
from paddle_ref.dispatch.registry import LIBRARIES
from paddle_ref.tools.site.catalogs import Translation
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.gates import usage
from paddle_ref.tools.site.gates.vocabulary import FOREIGN, IDENTIFIER, Vocabulary, vocabulary
from paddle_ref.tools.site.project import Project
from paddle_ref.tools.site.prose import code_spans, words_only

_SETTING = re.compile(r"\b(?:FLAGS_\w+|[A-Z][A-Z0-9]*_[A-Z0-9_]*)\b\*?", re.ASCII)
_SNAKE_OR_CAMEL = r"(?<![\w./-])(?:[A-Za-z]\w*_\w+{camel})(?![\w/-]|\.\w)\*?"
_IN_PROSE = re.compile(_SNAKE_OR_CAMEL.format(camel=""), re.ASCII)
_IN_SPAN = re.compile(_SNAKE_OR_CAMEL.format(camel=r"|[A-Z]\w*[a-z][A-Z]\w*"), re.ASCII)
_DOTTED = re.compile(r"(?<![\w./-])paddle(?:_ref)?(?:\.[A-Za-z_]\w*)+", re.ASCII)
_SHORT = re.compile(r"(?<![\w./-])(nn|F|Tensor)(\.[A-Za-z_][\w.]*)", re.ASCII)
_IN_FULL = {"nn": "paddle_ref.nn", "F": "paddle_ref.nn.functional", "Tensor": "paddle_ref.Tensor"}
_CHOICES: dict[str, dict[str, Any]] = {
    "paddle-ref .*--device[ =]|PADDLE_REF_DEVICE=": BACKENDS,
    "PADDLE_REF_LIBRARY=": LIBRARIES,
}


def check(
    project: Project, documents: Sequence[Document], pages: Sequence[Translation], program: Any
) -> Iterator[Finding]:
    everywhere = vocabulary(project, program)
    for document in documents:
        lines = document.text.split("\n")
        for start, (name, message) in _faults(document, _with_own_names(everywhere, document)):
            line = next((n for n in range(start, len(lines) + 1) if name in lines[n - 1]), start)
            yield Finding(document.path, line, "name", message)
    for page in pages:
        known = _with_own_names(everywhere, page.document)
        for paragraph in page.paragraphs:
            for _, message in _prose(paragraph.chinese, known):
                yield Finding(page.path, paragraph.chinese_line, "name", message)


def _faults(document: Document, known: Vocabulary) -> Iterator[tuple[int, tuple[str, str]]]:
    """Each wrong name and its message, with the line where its paragraph or statement starts."""
    for line, text in _paragraphs(document):
        yield from ((line, fault) for fault in _prose(text, known))
    for block in document.blocks:
        for statement in re.finditer(r"(?:.*\\\n)*.+", block.text):
            line = block.line + block.text.count("\n", 0, statement.start())
            yield from ((line, fault) for fault in _code(statement[0], known))


def _paragraphs(document: Document) -> Iterator[tuple[int, str]]:
    """Prose in whole paragraphs, since a piece of code may be wrapped."""
    start = 0
    lines: list[str] = []
    for number, text in [*document.prose(), (0, "")]:
        text = text.removeprefix("#").strip()
        is_prose = text and not re.match(r"```|:[\w-]+: |<!--|\(.*\)=", text)
        if lines and (not is_prose or text.startswith("|") or number != start + len(lines)):
            yield start, " ".join(lines)
            lines = []
        if is_prose:
            start = start if lines else number
            lines.append(text)


def _with_own_names(known: Vocabulary, document: Document) -> Vocabulary:
    """Add what the page's code defines. A shell variable counts only if the page also reads it."""
    definition = r"(?:def|class|as|for) (\w+)|^(?:>>> |\.\.\. )? *([\w, ]+) = "
    found = [re.findall(definition, block.text, re.MULTILINE) for block in document.blocks]
    defined = set(IDENTIFIER.findall(str(found)))
    assigned = set(re.findall(r"\b(\w+)=", document.text))
    read = set(re.findall(r"\$\{?(\w+)", document.text))
    cards = frozenset(re.findall(r"paddle-ref capture .*--name (\w+)", document.text))
    return known._replace(names=known.names | defined | (assigned & read), cards=cards)


def _prose(text: str, known: Vocabulary) -> Iterator[tuple[str, str]]:
    words = words_only(text)
    yield from _dotted(words, known)
    yield from _unknown("name", _IN_PROSE.findall(words), known.names, known)
    options = re.findall(r"(?<![\w-])--[a-z][\w-]*", words, re.ASCII)
    for span in code_spans(text):
        if not span.startswith("$") or not span.endswith("$"):  # not a formula
            yield from _code(span, known)
            yield from _unknown("name", _IN_SPAN.findall(span), known.names, known)
            options += re.findall(r"^--[\w-]+", span)
    yield from _unknown("option", options, known.options, known)


def _code(text: str, known: Vocabulary) -> Iterator[tuple[str, str]]:
    text = re.sub(r"https?://\S+", "", text.replace("\\\n", " "))
    yield from _unknown("name", _SETTING.findall(text), known.names, known)
    yield from _dotted(text, known)
    for prefix, choices in _CHOICES.items():
        values = set(re.findall(rf"(?:{prefix})([a-z]+)\b", text))
        for value in values - {*choices, *FAMILIES, "gpu"} - known.foreign - known.cards:
            yield value, unknown("value", value, choices)
    yield from usage.faults(text, known)
    if known.targets:
        targets = re.findall(r"^(?:\$ )?make ([a-z][\w-]*)", text)
        yield from _unknown("make target", targets, known.targets, known)


def _unknown(
    kind: str, names: Sequence[str], real: set[str], known: Vocabulary
) -> Iterator[tuple[str, str]]:
    for name in names:
        is_prefix = name.endswith("*") and any(each.startswith(name[:-1]) for each in real)
        if name.rstrip("*") not in real and name not in known.foreign and not is_prefix:
            near = suggestion(name, sorted(real))
            advice = near or f" If it is real Paddle's or a vendor's, list it in {FOREIGN}."
            yield name, f"The code has no {kind} {name}.{advice}"


def _dotted(text: str, known: Vocabulary) -> Iterator[tuple[str, str]]:
    written = set(_DOTTED.findall(text))
    written |= {_IN_FULL[short] + rest.rstrip(".") for short, rest in _SHORT.findall(text)}
    for module, members in re.findall(r"from (paddle(?:_ref)?\b[\w.]*) import ([\w, ]+)", text):
        written |= {f"{module}.{m.split()[0]}" for m in members.split(",") if m.strip()}
    for name in written - known.foreign:
        owner: Any = importlib.import_module("paddle_ref")
        for part in name.split(".")[1:]:
            if inspect.ismodule(owner) and not hasattr(owner, part):
                with contextlib.suppress(ImportError):
                    importlib.import_module(f"{owner.__name__}.{part}")
            if inspect.isclass(owner) and owner.__name__ != "Tensor" and part in known.names:
                break  # it may be an attribute of the instances
            if not hasattr(owner, part):
                near = suggestion(part, dir(owner))
                advice = near or f" If it is real Paddle's, list it in {FOREIGN}."
                yield name, f"The code has no {name}.{advice}"
                break
            owner = getattr(owner, part)
