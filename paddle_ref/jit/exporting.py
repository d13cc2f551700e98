"""Turns a model into a graph, and checks that the graph computes the same results."""

import dataclasses
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref.core.errors import Error, InvalidArgument
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import read_program
from paddle_ref.inference.formats.writer import program_text
from paddle_ref.inference.graph import Graph, walk
from paddle_ref.inference.support import require_supported
from paddle_ref.jit.decisions import Decisions
from paddle_ref.jit.running import Arrays, Runner, in_eval_mode
from paddle_ref.jit.specs import Signature
from paddle_ref.jit.stack import Untraceable, line_of, users_line
from paddle_ref.jit.trace import Trace
from paddle_ref.kernels.seeds import is_random

# For each float size in bytes, relative to the largest value.
_TOLERANCES = {2: 3e-2, 4: 1e-3, 8: 1e-6}
_one_at_a_time = threading.RLock()


def exported(model: Any, input_spec: Any) -> tuple[Graph, str]:
    """Return the model's graph, and the text of its ``.json`` file."""
    with _one_at_a_time, in_eval_mode(model):
        runner = Runner(model, Signature(model, input_spec))
        try:
            graph, arrays = _traced(runner)
        except Untraceable:
            runner.bindings.undo_writes()
            raise
        finally:
            runner.shadows.remove()
        text = program_text(graph)
        if problem := _difference(graph, text, runner, arrays):
            raise Untraceable(
                users_line(),
                f"for inputs of the shapes {_shapes(arrays)}, the exported graph {problem}. The "
                "model depends on something that tracing does not see, so nothing was written.",
            )
    return graph, text


def _traced(runner: Runner) -> tuple[Graph, Arrays]:
    """One trace is valid for all sizes. A second one reveals hidden changes between runs."""
    failures = []
    for arrays, other_arrays in runner.signature.examples():
        first = _without_fault(runner.trace(arrays))
        second = first if first.error else _without_fault(runner.trace(other_arrays))
        if not second.error:
            break
        failures.append((second.error, arrays if first.error else other_arrays))
    else:
        raise _failure(runner, *failures[0])
    Decisions(first, second, lambda answers: runner.trace(arrays, answers)).write_checks()
    if second.outputs != first.outputs:
        raise Untraceable(
            second.first_new or users_line(),
            "this differs from call to call, and tracing cannot tell how. It uses a number or a "
            "tensor that no op made from the inputs, such as a random or a remembered one.",
        )
    return runner.program.graph(runner.inputs, first.outputs), other_arrays


def _failure(runner: Runner, traced_error: BaseException, arrays: Arrays) -> BaseException:
    """The error that explains why the model could not be traced on any example."""
    runner.shadows.remove()
    try:
        runner.run(runner.tensors(arrays))
    except Exception as error:
        if not runner.signature.dynamic_axes():
            raise
        raise InvalidArgument(
            "jit.save: the model fails at the sizes that were tried for the axes that are None. If "
            f"an axis has one size only, put it into input_spec. For {_shapes(arrays)}, "
            f"the error is: {error}"
        ) from error
    problem = f"this needs plain numbers, and fails with traced ones: {traced_error!r}."
    return Untraceable(line_of(traced_error), problem)


def _without_fault(trace: Trace) -> Trace:
    if trace.fault:
        raise trace.fault
    return trace


def _shapes(arrays: Arrays) -> str:
    return ", ".join(str(list(array.shape)) for array in arrays)


def _difference(graph: Graph, text: str, runner: Runner, arrays: Arrays) -> str | None:
    """Read the program back as a predictor would, and compare it with the untraced model."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.json")).write_text(text, encoding="utf-8")
        reread = dataclasses.replace(read_program(path), weights=graph.weights)
    require_supported(reread, "jit.save: the model")
    expected = runner.run(runner.tensors(arrays))
    try:
        inputs = dict(zip(graph.inputs, runner.tensors(arrays), strict=True))
        outputs = Executor(reread, runner.place).run(inputs)
    except Error as error:
        return f"fails ({error})"
    if len(outputs) != len(expected):
        return f"has {len(outputs)} outputs, not {len(expected)}"
    draws = any(is_random(node.op) for node in walk(reread.nodes))
    for (name, got), wanted in zip(outputs.items(), expected, strict=True):
        if got.dtype is not wanted.dtype or got.ndim != wanted.ndim:
            return f"gives {got.dtype.name} {got.shape} as {name}, unlike the model"
        if not draws and not _is_close(got.numpy(), wanted.numpy(), got.dtype.kind == "float"):
            return f"gives other values as {name} than the model does"
    return None


def _is_close(got: np.ndarray, wanted: np.ndarray, is_float: bool) -> bool:
    if not is_float or got.shape != wanted.shape:
        return np.array_equal(got, wanted)
    tolerance = _TOLERANCES[wanted.itemsize]
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(got, wanted, rtol=0, atol=tolerance * largest, equal_nan=True)
