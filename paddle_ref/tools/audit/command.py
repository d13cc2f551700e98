"""The ``audit`` command: read the model, and check it against each card in turn."""

import json
from collections.abc import Sequence
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.inference.formats import find_model
from paddle_ref.inference.formats.model import read_sound_program
from paddle_ref.inference.graph import Graph
from paddle_ref.storing.files import replacing
from paddle_ref.tools.audit.placing import Audit, audit_on
from paddle_ref.tools.audit.report import as_json, as_text
from paddle_ref.tools.audit.sizes import Shapes
from paddle_ref.tools.cards import chosen_card, environment, every_card
from paddle_ref.tools.shapes import given_shapes


def audit(
    models: Sequence[Path],
    devices: Sequence[str],
    shapes: Sequence[str],
    wants_json: bool,
    html: Path | None,
) -> int:
    """The exit status is 1 if anything falls back on any of the cards."""
    files = dict(map(find_model, models))
    if html and html.resolve() in [path.resolve() for pair in files.items() for path in pair]:
        raise InvalidArgument(f"--html would overwrite the model's own file, {html}.")
    graphs, audits = {program: read_sound_program(program) for program in files}, []
    for program, graph in graphs.items():
        inputs = input_shapes(graph, _meant_for(graph, shapes, list(graphs.values())))
        audits += audits_of(program, graph, inputs, devices)
    if html:
        from paddle_ref.tools.audit.page import as_html

        text = as_html(audits)
        with replacing(html) as file:
            file.write(text)
    print(_json(audits) if wants_json else as_text(audits))
    return int(any(each.fallbacks() for each in audits))


def audits_of(program: Path, graph: Graph, inputs: Shapes, devices: Sequence[str]) -> list[Audit]:
    audits = []
    # List these ops even if fallback is turned off, because they would then raise an error.
    with environment({"FLAGS_enable_api_kernel_fallback": "1"}):
        for device in dict.fromkeys(devices or every_card()):
            with chosen_card(device) as (label, place):
                audits.append(audit_on(program, graph, place, inputs, label))
    return audits


def _meant_for(graph: Graph, shapes: Sequence[str], graphs: Sequence[Graph]) -> list[str]:
    """The ``--shape`` options for this model. One that names another model's input is left out."""
    of_others = {name for each in graphs for name in each.inputs} - {*graph.inputs}
    return [text for text in shapes if text.rpartition("=")[0] not in of_others]


def _json(audits: Sequence[Audit]) -> str:
    reports = list(map(as_json, audits))
    return json.dumps({"format": 1, "audits": reports} if reports[1:] else reports[0], indent=1)


def input_shapes(graph: Graph, given: Sequence[str]) -> Shapes:
    """A dynamic first axis gets the batch size 1. Other dynamic axes stay -1 unless they
    are given.
    """
    shapes: Shapes = {}
    for name in graph.inputs:
        shape = graph.types[name].shape
        shapes[name] = shape and (1 if shape[0] == -1 else shape[0], *shape[1:])
    return shapes | given_shapes(given, graph)
