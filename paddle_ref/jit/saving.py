"""``jit.save``: trace at several sizes, write one graph, and try it at a size that is new."""

import dataclasses
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref.core.errors import Error, InvalidArgument, InvalidType, Unimplemented
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import read_program
from paddle_ref.inference.formats.writer import program_text, write_weights
from paddle_ref.inference.graph import RANDOM_OPS, Graph
from paddle_ref.inference.support import require_supported
from paddle_ref.jit.merging import require_alike
from paddle_ref.jit.probing import probe
from paddle_ref.jit.running import Runner, in_eval_mode
from paddle_ref.jit.specs import Signature
from paddle_ref.jit.stack import Untraceable, users_line
from paddle_ref.jit.trace import Trace
from paddle_ref.jit.translating import translate
from paddle_ref.storing.files import replacing

# Paddle's options that change nothing in a traced model.
_IDLE_OPTIONS = ("clip_extra", "combine_params", "skip_prune_program", "with_hook")
_TOLERANCES = {2: 3e-2, 4: 1e-3, 8: 1e-6}  # of the largest value, by the bytes of a float


def save(layer: Any, path: str | os.PathLike[str], input_spec: Any = None, **configs: Any) -> None:
    """Write ``path.json`` and ``path.pdiparams``: a layer or a function, in eval mode.

    An axis that is None in ``input_spec`` may have any size when the model runs.
    """
    prefix = _checked_prefix(path)
    if refused := [name for name in configs if configs[name] and name not in _IDLE_OPTIONS]:
        raise Unimplemented(f"jit.save: paddle_ref does not implement the option {refused[0]}.")
    with in_eval_mode(layer):
        runner = Runner(layer, Signature(layer, input_spec))
        graph, text = _exported(runner)
    # Neither file takes an old one's place before both are written.
    with (
        replacing(Path(f"{prefix}.json")) as program,
        replacing(Path(f"{prefix}.pdiparams"), binary=True) as weights,
    ):
        program.write(text)
        program.flush()
        write_weights(graph, weights)


def _checked_prefix(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InvalidType(f"jit.save: path must be a string, not {type(path).__name__}.")
    prefix = os.fspath(path)
    if os.path.basename(prefix) in ("", ".", ".."):  # noqa: PTH119 (a Path drops the last slash)
        example = Path(prefix, "model")
        raise InvalidArgument(f"jit.save: path must end in a name, as in {str(example)!r}.")
    return prefix


def _exported(runner: Runner) -> tuple[Graph, str]:
    traces, new_sizes = probe(runner)
    unseen = runner.trace(new_sizes)
    require_alike([*traces, unseen])
    names = list(runner.signature.specs)
    graph = translate(traces, names)
    text = program_text(graph)
    if problem := _difference(graph, text, runner, unseen):
        translate([*traces, unseen], names)  # with one more trace, it may find the line
        shapes = ", ".join(str(list(array.shape)) for array in runner.arrays.values())
        raise Untraceable(
            users_line(),
            f"for inputs of the shapes {shapes}, the exported graph {problem}. The model depends "
            "on something that tracing does not see, so nothing was written.",
        )
    return graph, text


def _difference(graph: Graph, text: str, runner: Runner, expected: Trace) -> str | None:
    """Read the program back as a predictor would, and run it on the inputs of the last trace."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.json")).write_text(text, encoding="utf-8")
        reread = dataclasses.replace(read_program(path), weights=graph.weights)
    require_supported(reread, "jit.save: the model")
    inputs = {name: to_tensor(array, place=runner.place) for name, array in runner.arrays.items()}
    try:
        outputs = Executor(reread, runner.place).run(inputs)
    except Error as error:
        return f"fails ({error})"
    is_random = any(node.op in RANDOM_OPS for node in graph.nodes)
    for (name, output), wanted in zip(outputs.items(), expected.results, strict=True):
        got = output.numpy()
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            return f"gives {got.dtype} {list(got.shape)} as {name}, not {list(wanted.shape)}"
        if not is_random and not _is_close(got, wanted, output.dtype.kind == "float"):
            return f"gives other values as {name} than the model does"
    return None


def _is_close(got: np.ndarray, wanted: np.ndarray, is_float: bool) -> bool:
    if not is_float:
        return np.array_equal(got, wanted)
    tolerance = _TOLERANCES[wanted.itemsize]
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(got, wanted, rtol=0, atol=tolerance * largest, equal_nan=True)
