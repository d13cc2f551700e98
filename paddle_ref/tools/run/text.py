"""The wording of the report of ``run``, which the terminal and the HTML page share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from paddle_ref.tools.answer import cure_table, ranked_fallbacks, what_rounded_means
from paddle_ref.tools.html import as_body, page
from paddle_ref.tools.run.report import verdict_of
from paddle_ref.tools.tables import Table, as_plain_text, counted

Report = dict[str, Any]


def as_text(report: Report) -> str:
    return as_plain_text([f"{_device(report)}: {_verdict(report)}", *_sections(report)])


def as_html(report: Report, script: str) -> str:
    body = as_body([_verdict(report)], "h2") + as_body(_sections(report))
    return page(f"{script} on {_device(report)}", body)


def _verdict(report: Report) -> str:
    return (
        verdict_of(report["ops"], report["device"], report["outcome"])
        if "verdict" not in report
        else report["verdict"]
    )


def _device(report: Report) -> str:
    return report["device"] + " (emulated)" * report["emulated"]


def _sections(report: Report) -> Iterator[str | Table]:
    rows, outcome = report["ops"], report["outcome"]
    yield from what_rounded_means(rows)
    yield _fallback_table(rows)
    yield cure_table(rows)
    keys = ("op", "calls", "source", "not_known")
    doubted = [[row[key] for key in keys] for row in rows if row.get("not_known")]
    yield Table(["not known", "calls", "source", "why"], doubted)
    yield _rounding_table(rows)
    ending = "" if outcome == "finished" else f", until the script {outcome}"
    yield f"Where each op ran on {_device(report)}{ending}:"
    yield _kernel_table(rows) if rows else "No op ran."
    yield "\n".join([*_totals(report), *_memory(report)])
    yield from report.get("caveats", [])
    if ending:
        yield (
            f"The script {outcome}, so this report is incomplete. "
            "Ops that it did not reach may still fall back."
        )


def _known_columns(titles: dict[str, str], rows: list[Any]) -> Table:
    """A column is left out if nothing is known for it."""
    keys = [key for key in titles if any(row.get(key) is not None for row in rows)]
    cells = [["" if row.get(key) is None else row[key] for key in keys] for row in rows]
    return Table([titles[key] for key in keys], cells)


def _fallback_table(rows: list[Any]) -> Table:
    titles = {"op": "fell back", "calls": "calls"}
    titles |= {"bytes_to_host": "bytes to host", "bytes_to_card": "bytes to card"}
    titles |= {"source": "source", "fallback": "why", "model_op": "in the model"}
    return _known_columns(titles, ranked_fallbacks(rows))


def _rounding_table(rows: list[Any]) -> Table:
    rounded: Counter[tuple[str, ...]] = Counter()
    for row in rows:
        if row.get("rounding"):
            rounded[row["op"], row["dtype"], row["rounding"]] += row["calls"]
    lines = [[op, dtype, calls, to] for (op, dtype, to), calls in rounded.items()]
    return Table(["was rounded", "dtype", "calls", "to"], lines)


def _kernel_table(rows: list[Any]) -> Table:
    keys = ["op", "dtype", "place", "library"]
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    joined = []
    for first, *others in groups.values():
        calls = sum(row["calls"] for row in [first, *others])
        more = f" and {len(others)} more" if others else ""
        joined.append(first | {"calls": calls, "source": first["source"] + more})
    return _known_columns({key: key for key in [*keys, "calls", "source"]}, joined)


def _totals(report: Report) -> Iterator[str]:
    def calls(key: str) -> int:
        return sum(row["calls"] for row in report["ops"] if row.get(key))

    counts = [counted(calls("op"), "kernel call"), counted(calls("fallback"), "fallback")]
    counts += [f"{calls('not_known'):,} not known"] if calls("not_known") else []
    counts += [] if report["packs"] is None else [counted(report["packs"], "pack")]
    yield f"{', '.join(counts)}."
    if (copies := report["copies"])["count"] is not None:
        yield (
            f"Copied for ops: {copies['bytes_to_host']:,} bytes to the host, "
            f"{copies['bytes_to_card']:,} bytes to the card. "
            f"Moved by the script: {report['transfers']['bytes']:,} bytes."
        )


def _memory(report: Report) -> Iterator[str]:
    emulated = " (emulated)" * report["emulated"]
    cards = [card for card in report["memory"] if card["peak_bytes"] is not None]
    for card in cards:
        of = f" of {card['capacity_bytes'] >> 20:,} MiB" if card["capacity_bytes"] else ""
        yield (
            f"Peak memory on {card['place']}{emulated}, {card['model']}: "
            f"{card['peak_bytes']:,} bytes{of}."
        )
    # All workers of one training job use the same memory, so we show only the first card.
    if card := next((card for card in cards if card.get("fixed_bytes")), None):
        parts = [f"{name.replace('_', ' ')} {n:,}" for name, n in card["peak_parts"].items()]
        yield f"At that peak, in bytes: {', '.join(parts)}."
        if (times := card["batches_that_fit"]) is not None:
            yield (
                f"This batch would fit about {times:,.{int(times < 10)}f} times. "
                "A real card also needs workspace for its kernels, so leave some room."
            )
