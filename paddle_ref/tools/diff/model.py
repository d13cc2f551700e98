"""``diff`` on an exported model: each op of the file runs once, without the predictor's passes."""

import itertools
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import InvalidArgument, printable
from paddle_ref.dispatch.devices import current_place
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.inference import handles
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import find_model, load_model
from paddle_ref.inference.graph import Graph, Type
from paddle_ref.inference.support import require_supported
from paddle_ref.tools.run.script import Outcome
from paddle_ref.tools.shapes import given_shapes, input_named

MOST_ELEMENTS = 2**28  # the limit for an input that we generate
BATCH, OTHER_SIZES = 2, 64  # for dynamic axes; many models need a multiple of 32
_HOW = "Give sizes with --shape NAME=SIZES, or real data with --inputs."


class Model:
    def __init__(self, path: str, shapes: Sequence[str], inputs: Path | None, seed: int) -> None:
        program, weights = find_model(path)
        self.name, self.folder = program.name, program.parent
        self.graph = graph = load_model(program, weights)
        require_supported(graph)
        given = _read_arrays(inputs, graph) if inputs else {}
        sizes = given_shapes(shapes, graph)
        if both := given.keys() & sizes.keys():
            raise InvalidArgument(printable(f"{min(both)!r} is in both --inputs and --shape."))
        self.seed, self.made_up = seed, [name for name in graph.inputs if name not in given]
        random = np.random.default_rng(seed)
        self.arrays = {
            name: given[name]
            if name in given
            else _made_up(name, graph.types[name], sizes.get(name), random)
            for name in graph.inputs
        }

    def caveats(self) -> list[str]:
        shapes = ", ".join(f"{name} {list(self.arrays[name].shape)}" for name in self.made_up)
        return [f"Made up from seed {self.seed}: {shapes}. {_HOW}"] if shapes else []

    def run(self) -> Outcome:
        place, feeds = current_place(), {}
        for name, array in self.arrays.items():
            handle = handles.Tensor(name, self.graph.types[name], place, is_input=True)
            handle.copy_from_cpu(array)
            feeds[name] = handle._checked()
        try:
            with no_grad():
                Executor(self.graph, place).run(feeds)
        except KeyboardInterrupt as error:
            return Outcome("was interrupted", 130, error)
        except Exception as error:  # a plug-in's kernel may raise anything
            print(printable(f"paddle-ref: {error}"), file=sys.stderr)
            return Outcome("failed", 2, error)
        return Outcome("finished", 0)


def _read_arrays(path: Path, graph: Graph) -> dict[str, np.ndarray]:
    try:
        loaded = np.load(path, allow_pickle=False)
        arrays = {None: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise InvalidArgument(f"{path} is not a .npy or .npz file of numbers.") from None
    how = "save them by name, with numpy.savez"
    return {input_named(name, graph, how): array for name, array in arrays.items()}


def _made_up(
    name: str, declared: Type, shape: tuple[int, ...] | None, random: np.random.Generator
) -> np.ndarray:
    """Generate an input. Floats follow a normal distribution. Integers are 0 or 1, which are valid
    as ids, lengths and masks.
    """
    if shape is None:
        if declared.shape is None:
            raise InvalidArgument(printable(f"The input {name!r} may have any shape. {_HOW}"))
        guesses = itertools.chain([BATCH], itertools.repeat(OTHER_SIZES))
        shape = tuple(g if s == -1 else s for s, g in zip(declared.shape, guesses, strict=False))
    if np.prod(shape, dtype=float) > MOST_ELEMENTS:
        raise InvalidArgument(f"A made-up input has at most {MOST_ELEMENTS:,} elements.")
    dtype = as_dtype(declared.dtype)
    is_float = dtype.kind == "float"
    values = random.standard_normal(shape, np.float32) if is_float else random.integers(0, 2, shape)
    return np.asarray(values, dtype.numpy)
