"""Draws a graph as SVG, without an external program. It is readable on light and dark pages."""

from collections.abc import Mapping
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from paddle_ref.inference.graph import Graph, Node, walk
from paddle_ref.tools.audit.layout import Slot, arrange
from paddle_ref.tools.html import escaped

BLUE, RED, YELLOW, GREEN, GREY = "#bcd9f7", "#ffab9e", "#ffe49a", "#bfe8c4", "#dfe2e6"
_BOX_HEIGHT, _ROW_HEIGHT, _LETTER_WIDTH, _MARGIN, _LONGEST_LABEL = 22, 38, 7.3, 6, 36


class Look(NamedTuple):
    """How one op is shown. ``note`` is its tooltip, and ``anchor`` is the target for
    links to it.
    """

    colour: str = BLUE
    note: str = ""
    anchor: str = ""


def as_svg(graph: Graph, looks: Mapping[Node, Look] | None = None) -> str:
    """Inputs, ops and outputs, from top to bottom. Weights are left out."""
    boxes = _boxes(graph, looks or {})
    rows = arrange(list(boxes))
    slots = [slot for row in rows for slot in row]
    width = round(max((slot.x + slot.width / 2 for slot in slots), default=0)) + 2 * _MARGIN
    height = max(len(rows) - 1, 0) * _ROW_HEIGHT + _BOX_HEIGHT + 2 * _MARGIN
    lines = "".join(_line(source, slot) for slot in slots for source in slot.above)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{-_MARGIN} {-_MARGIN} {width} {height}" '
            'font-family="ui-monospace, Menlo, Consolas, monospace" font-size="12">',
            f'<path d="{lines}" fill="none" stroke="#858b94" stroke-width="1.3"/>',
            *(_box(slot, *shown) for slot, shown in boxes.items()),
            "</svg>",
        ]
    )


def _boxes(graph: Graph, looks: Mapping[Node, Look]) -> dict[Slot, tuple[str, Look]]:
    boxes: dict[Slot, tuple[str, Look]] = {}
    writers: dict[str, Slot] = {}

    def add(label: str, look: Look, reads: list[str], writes: list[str]) -> None:
        types = [_described(graph, value) for value in writes or reads]
        note = "\n".join(filter(None, [label, *types, look.note]))
        if cell_len(label) > _LONGEST_LABEL:
            label = set_cell_size(label, _LONGEST_LABEL - 1) + "…"
        above = list(dict.fromkeys(writers[value] for value in reads if value in writers))
        slot = Slot(cell_len(label) * _LETTER_WIDTH + 16, above)
        boxes[slot] = label, look._replace(note=note)
        writers.update(dict.fromkeys(writes, slot))

    for name in graph.inputs:
        add(name, Look("white"), [], [name])
    for node in walk(graph.nodes):  # a block's ops lead into the branch or loop that they are in
        look = looks.get(node, Look())
        look = look._replace(note="\n".join(filter(None, [look.note, node.source])))
        reads = [*filter(None, node.inputs), *node.computed]
        reads += [value for block in node.blocks for value in block.outputs]
        add(node.op, look, reads, list(filter(None, node.outputs)))
    for name, value in graph.outputs.items():
        add(name, Look("white"), [value], [])
    return boxes


def _described(graph: Graph, value: str) -> str:
    if value not in graph.types:
        return ""
    dtype, shape = graph.types[value]
    return dtype if shape is None else f"{dtype} {list(shape)}"


def _line(source: Slot, target: Slot) -> str:
    top = target.row * _ROW_HEIGHT
    start = top - _ROW_HEIGHT + _BOX_HEIGHT
    middle = (start + top) // 2
    # An arrow leaves and enters a box on the side that is nearer to its other end.
    a, b = (
        min(max(other.x, slot.x - slot.width / 4), slot.x + slot.width / 4)
        if slot.is_box
        else slot.x
        for slot, other in [(source, target), (target, source)]
    )
    if abs(source.x - target.x) < min(source.width, target.width) / 2:
        a = b = (source.x + target.x) / 2 if target.is_box and source.is_box else b
    curve = f"M{a:.0f} {start}C{a:.0f} {middle} {b:.0f} {middle} {b:.0f} {top}"
    return curve + ("m-3 -5l3 5l3 -5" if target.is_box else f"v{_BOX_HEIGHT}")


def _box(slot: Slot, label: str, look: Look) -> str:
    top, anchor = slot.row * _ROW_HEIGHT, look.anchor and f' id="{escaped(look.anchor)}"'
    return (
        f"<g{anchor}><title>{escaped(look.note)}</title>"
        f'<rect x="{slot.x - slot.width / 2:.0f}" y="{top}" width="{slot.width:.0f}" '
        f'height="{_BOX_HEIGHT}" rx="{11 if look.colour == "white" else 4}" '
        f'fill="{escaped(look.colour)}" stroke="#858b94"/>'
        f'<text x="{slot.x:.0f}" y="{top + 15}" text-anchor="middle" fill="#16191d">'
        f"{escaped(label)}</text></g>"
    )
