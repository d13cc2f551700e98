"""Reads a program in either format, detected from its content, and adds its weights."""

import dataclasses
import json
from pathlib import Path

from paddle_ref.inference.formats.builder import Damaged
from paddle_ref.inference.formats.files import AnyPath, BadFile, content_of, opened
from paddle_ref.inference.formats.legacy import read_legacy
from paddle_ref.inference.formats.pir import read_pir
from paddle_ref.inference.formats.weights import read_weights
from paddle_ref.inference.graph import Graph
from paddle_ref.inference.support import damage_in
from paddle_ref.storing import tensor_file

KIND = "program file"
MOST_BYTES = 256 * 2**20


def read_program(path: AnyPath) -> Graph:
    """The graph without its weights. It may have ops that we cannot run."""
    path = Path(path)
    with opened(KIND, path) as file:
        start = file.read(len(tensor_file.START) + 4)
    if start.startswith(tensor_file.START) and any(start):
        raise BadFile(KIND, path, "holds weights. Are the two files swapped?")
    if start.startswith(b"\x80"):
        raise BadFile(KIND, path, "is a pickle, such as paddle.save writes. Export with jit.save.")
    if start.startswith(b"version https://git"):
        raise BadFile(KIND, path, "is only a Git LFS pointer. Fetch it with git lfs pull.")
    content = content_of(KIND, path, MOST_BYTES)
    try:
        if _is_json(content):
            return read_pir(_parsed(content))
        return read_legacy(content)
    except Damaged as error:
        raise BadFile(KIND, path, str(error)) from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        # Any entry may be missing or have a wrong type. Checking each would clutter the readers.
        cause = f"is damaged: an entry is missing or has the wrong form ({error!r:.100})."
        raise BadFile(KIND, path, cause) from None
    except RecursionError:
        raise BadFile(KIND, path, "is damaged: it is nested too deeply.") from None
    except MemoryError:
        raise BadFile(KIND, path, "needs more memory than there is, just to be read.") from None


def read_sound_program(path: AnyPath) -> Graph:
    """Like ``read_program``, but also check that each op has valid arguments."""
    graph = read_program(path)
    if damage := damage_in(graph):
        raise BadFile(KIND, path, f"is damaged: {damage}.")
    return graph


def load_model(program_path: AnyPath, params_path: AnyPath) -> Graph:
    """Read the graph and its weights, and check that they belong together."""
    graph = read_sound_program(program_path)
    weights = read_weights(
        Path(params_path), {name: graph.types[name] for name in graph.parameters}
    )
    return dataclasses.replace(graph, weights=weights)


def _is_json(content: bytes) -> bool:
    """Whether this is JSON. A .pdmodel can also start with the bytes of a newline and a brace."""
    start = content[:64].removeprefix(b"\xef\xbb\xbf")
    return start.lstrip().startswith((b"{", b"[")) and b"\x08\x00" not in start


def _parsed(content: bytes) -> object:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        is_cut = content.count(b"{") > content.count(b"}") and len(error.doc) - error.pos < 200
        cause = "is cut short" if is_cut else f"is not valid JSON: {error.msg.removesuffix(' at')}"
        raise Damaged(f"{cause} at character {error.pos}.") from None
