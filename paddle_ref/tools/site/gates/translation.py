"""Every paragraph has a current Chinese translation, with the same code, numbers and links."""

import calendar
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from paddle_ref.tools.site.catalogs import Paragraph, Translation, orphaned
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.gates import markup
from paddle_ref.tools.site.project import Project
from paddle_ref.tools.site.prose import (
    HAN,
    code_spans,
    link_targets,
    links,
    needs_translation,
    words_only,
)

_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_SPOKEN_ATTRIBUTE = re.compile(r"""\b(?:alt|title|aria-label|placeholder)=(?:"([^"]*)|'([^']*))""")
_UPDATE = "Run `paddle-ref docs update`"


def check(project: Project, pages: Sequence[Translation]) -> Iterator[Finding]:
    for name in orphaned(project):
        yield Finding(name, 1, "translation", "This catalogue has no page. Move or delete it.")
    for page in pages:
        yield from _english_in_html(page.document)
        if page.problem:
            yield page.problem
            continue
        for old in page.outdated:
            message = f"This is outdated: no page says {_short(old.english)} any more. {_UPDATE}."
            yield Finding(page.path, old.chinese_line, "translation", message)
        for paragraph in page.paragraphs:
            if paragraph.chinese:
                for fault in _faults(paragraph, is_rst=page.document.is_example):
                    yield Finding(page.path, paragraph.chinese_line, "translation", fault)
            elif needs_translation(paragraph.english):
                message = (
                    f"The Chinese translation of {_short(paragraph.english)} is missing. "
                    f"{_UPDATE}, and fill it in, in {page.path}."
                )
                yield Finding(page.document.path, paragraph.line, "translation", message)


def _english_in_html(document: Document) -> Iterator[Finding]:
    """No catalogue gets the words of a block of HTML, so they would stay English unnoticed."""
    for block in document.raw_html:
        html = re.sub(r"(?s)<!--.*?-->|<(script|style|code|pre)\b.*?</\1>", "", block.text)
        words = re.sub(r"<[^>]*>|&\w+;", " ", html).split()
        words += ["".join(groups) for groups in _SPOKEN_ATTRIBUTE.findall(html)]
        if needs_translation(text := " ".join(words)):
            advice = "is raw HTML, which cannot be translated. Write it in Markdown."
            yield Finding(document.path, block.line, "translation", f"{_short(text)} {advice}")


def _faults(paragraph: Paragraph, is_rst: bool) -> Iterator[str]:
    english, chinese = paragraph.english, paragraph.chinese
    if paragraph.is_fuzzy:
        yield "This translation is fuzzy. Revise it, then remove the `#, fuzzy` line."
        return
    has_english_run = re.search(r"\b[A-Za-z][a-z]+,? [a-z]+,? [a-z]+\b", words_only(chinese, "|"))
    if needs_translation(english) and (has_english_run or not re.search(f"[{HAN}]", chinese)):
        yield f"{_short(chinese)} is left in English. Translate it."
    parts: dict[str, Callable[[str], list[str]]] = {
        "code": code_spans,
        "numbers": _numbers,
        "links": link_targets,
        "devices": lambda text: re.findall("XPU|MLU", words_only(text)),
    }
    for what, find in parts.items():
        before, after = set(find(english)), set(find(chinese))
        changes = [f"restore {lost}" for lost in sorted(before - after)]
        changes += [f"remove {new}" for new in sorted(after - before - _spelt_numbers(english))]
        if changes:
            yield f"The translation alters the {what}: {', '.join(changes)}."
    if _has_swapped_links(english, chinese):
        yield "Two links have swapped their targets, or their order. Keep both as in the English."
    if swapped := _swapped_numbers(english, chinese):
        yield f"The numbers {' and '.join(swapped)} are swapped. Keep the order of the English."
    markup_of = markup.in_rst if is_rst else markup.in_markdown
    if markup_of(chinese) != markup_of(english):
        advice = "Put a space around it" if is_rst else "Keep punctuation outside of `**`"
        yield f"The markup is broken, or differs from the English. {advice}, and close each mark."


def _has_swapped_links(english: str, chinese: str) -> bool:
    """A label is known by what no translation changes in it, and failing that by its position."""
    before, after = ([(_marks(label), to) for label, to in links(t)] for t in (english, chinese))
    if sorted(to for _, to in before) != sorted(to for _, to in after):
        return False  # a link that is lost or added has a message of its own
    known = {marks for marks, _ in before if marks}
    if any(link[0] in known and link not in before for link in after):
        return True
    for kind in {marks for marks, _ in before}:
        alike = dict.fromkeys(to for marks, to in before if marks == kind)
        if list(alike) != list(dict.fromkeys(to for _, to in after if to in alike)):
            return True
    return False


def _marks(label: str) -> frozenset[str]:
    return frozenset([*code_spans(label), *re.findall(r"[A-Z]{2,}[0-9]*", words_only(label))])


def _swapped_numbers(english: str, chinese: str) -> tuple[str, str] | None:
    """Chinese may turn "95 in 100" or a condition around, but not sentences or a list's items."""
    before, after = _numbers(english), _numbers(chinese)
    parts = re.split(r"[.;?] |, (?=-?[0-9])| (?:and|or|but|against) ", words_only(english))
    places = {
        number: (part, after.index(number))
        for part, text in enumerate(parts)
        for number in _numbers(text)
        if before.count(number) == after.count(number) == 1 and not re.fullmatch(r"20\d\d", number)
    }
    for first, second in itertools.combinations(places, 2):
        if places[first][0] < places[second][0] and places[first][1] > places[second][1]:
            return first, second
    return None


def _numbers(text: str) -> list[str]:
    """With their signs and units. Chinese counts in ten thousands."""
    text = re.sub(r"([0-9]+) ?万", r"\g<1>0000", words_only(text))
    number = r"(?:(?<![\w)])-)?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)*(?:e-?[0-9]+)?(?:%| ?[KMG]i?B\b)?"
    return [re.sub("[, ]", "", found) for found in re.findall(number, text, re.ASCII)]


def _spelt_numbers(english: str) -> set[str]:
    """Chinese writes a month, and may write a small number, in digits."""
    words = set(re.findall("[a-z]+", english.lower()))
    names = [*enumerate(_COUNTING.split()), *enumerate(calendar.month_name)]
    names += [(1, "first"), (1, "once"), (2, "second"), (2, "twice"), (3, "third")]
    return {str(number) for number, name in names if name.lower() in words}


def _short(text: str) -> str:
    return f'"{text}"' if len(text) <= 50 else f'"{text[:47]}..."'
