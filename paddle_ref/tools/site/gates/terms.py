"""One term for one thing, by the glossary page; and a space between Chinese and Latin text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paddle_ref.tools.site.catalogs import Translation
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.project import Project
from paddle_ref.tools.site.prose import HAN, words_only

GLOSSARY = "docs/glossary.md"
_CODE = "\ufffc"  # stands for a piece of code, which is spaced like a Latin word
_LATIN = f"A-Za-z0-9{_CODE}"


class Term(NamedTuple):
    english: str
    chinese: str
    avoided: list[str]  # in either language


def check(
    project: Project, documents: Sequence[Document], pages: Sequence[Translation]
) -> Iterator[Finding]:
    terms = _glossary(project)
    for document in documents:
        for line, text in document.prose():
            if text and not text.startswith("```"):
                for gate, message in _faults(text, terms):
                    yield Finding(document.path, line, gate, message)
    for page in pages:
        for paragraph in page.paragraphs:
            if paragraph.chinese and not paragraph.is_fuzzy:
                faults = [*_faults(paragraph.chinese, terms)]
                faults = faults or [*_dropped(paragraph.english, paragraph.chinese, terms)]
                for gate, message in faults:
                    yield Finding(page.path, paragraph.chinese_line, gate, message)


def _glossary(project: Project) -> list[Term]:
    """The table's columns: English, Chinese, what to avoid, meaning. The first three are code."""
    text = project.read(GLOSSARY).text if (project.root / GLOSSARY).exists() else ""
    rows = re.findall(r"^\| `(.+?)` \| `(.+?)` \|(.*?)\|", text, re.MULTILINE)
    return [
        Term(english, chinese, re.findall("`(.+?)`", avoid)) for english, chinese, avoid in rows
    ]


def _faults(text: str, terms: Sequence[Term]) -> Iterator[tuple[str, str]]:
    words = words_only(text, _CODE).replace("*", "")
    is_chinese = bool(re.search(f"[{HAN}]", words))
    for term in terms:
        # In Chinese text, the English term may only follow the Chinese one, in brackets.
        rest = re.sub(rf"{term.chinese}（[^）]*）", "", words).replace(term.chinese, " ")
        for wrong in [*term.avoided, *([term.english] if is_chinese else [])]:
            if _holds(rest, wrong):
                right = term.chinese if is_chinese else term.english
                yield "term", f"Write {right}, not {wrong}. See {GLOSSARY}."
    for touching in re.finditer(f"[{HAN}](?=[{_LATIN}])|[{_LATIN}](?=[{HAN}])", words):
        before, after = words[: touching.end()][-6:], words[touching.end() :][:6]
        shown = f"{before} {after}".replace(_CODE, "`…`")
        yield "spacing", f"Put a space between Chinese and Latin text: {shown}"


def _dropped(english: str, chinese: str, terms: Sequence[Term]) -> Iterator[tuple[str, str]]:
    words = words_only(english)
    for term in terms:
        if term.chinese not in chinese and _holds(words, term.english):
            yield "term", f"Translate {term.english} as {term.chinese}. See {GLOSSARY}."


def _holds(text: str, term: str) -> bool:
    """An English term counts as a whole word, in the plural and at the start of a sentence too."""
    if not term.isascii():
        return term in text
    if term[1:] not in text:  # nearly always so, and far cheaper than the pattern
        return False
    spellings = "|".join(map(re.escape, {term, term[0].upper() + term[1:]}))
    return bool(re.search(rf"(?<![\w./-])({spellings})s?(?![\w/-])", text, re.ASCII))
