"""One kernel call as a script for real Paddle alone, ready for a bug report."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref.bridge.program import source
from paddle_ref.bridge.translation import named_inputs, translate
from paddle_ref.dispatch.registry import OPS
from paddle_ref.storing.files import replacing

_TEMPLATE = '''\
"""{subject}, with the results that were expected of it.

It needs paddle, numpy, and the .npz file of the same name. An argument chooses another device,
such as cpu. The exit status is 1 if a result differs.
"""

import sys
from pathlib import Path

import numpy as np
import paddle

TOLERANCE = {tolerance!r}  # as a share of the largest expected value

paddle.set_device(sys.argv[1] if len(sys.argv) > 1 else {device!r})
print("Paddle", paddle.__version__, "on", paddle.get_device())
saved = np.load(Path(__file__).with_suffix(".npz"))
{loads}

{call}

differs = False
for name, result in zip({names!r}, results):
    expected = saved["expected_" + name]
    actual = (result.astype("float32") if result.dtype == paddle.bfloat16 else result).numpy()
    if actual.shape != expected.shape:
        print(f"{{name}}: DIFFERS, shape {{actual.shape}} instead of {{expected.shape}}")
        differs = True
        continue
{comparison}
sys.exit(int(differs))
'''

_BY_VALUE = """\
same = (actual == expected) | ((actual != actual) & (expected != expected))
is_float = expected.dtype.kind == "f"
actual, expected = actual.astype("float64"), expected.astype("float64")
with np.errstate(all="ignore"):
    errors = np.where(same, 0, np.nan_to_num(abs(actual - expected), nan=np.inf, posinf=np.inf))
largest = abs(expected[np.isfinite(expected)]).max(initial=0)
if same.all() or (is_float and errors.max() <= TOLERANCE * largest):
    print(f"{name}: agrees, largest error {errors.max(initial=0):.3g}")
    continue
at = tuple(int(i) for i in np.unravel_index(errors.argmax(), errors.shape))
print(f"{name}: DIFFERS, {actual[at]:.9g} instead of {expected[at]:.9g} at {list(at)}")
differs = True"""

_BY_DISTRIBUTION = """\
# Random streams differ, so only the mean and the spread are compared, to six standard errors.
actual, expected = actual.astype("float64"), expected.astype("float64")
allowed = 6 * max(actual.std(), expected.std()) * (2 / expected.size) ** 0.5
gaps = abs(actual.mean() - expected.mean()), abs(actual.std() - expected.std())
is_off = not max(gaps) <= allowed
print(f"{name}:", "DIFFERS," if is_off else "agrees,", f"mean {actual.mean():.3g} and deviation",
      f"{actual.std():.3g}, expected {expected.mean():.3g} and {expected.std():.3g}")
differs |= is_off"""


def write_script(
    path: Path,
    op: str,
    arrays: Sequence[np.ndarray | None],
    attrs: Mapping[str, Any],
    expected: Sequence[np.ndarray | None],
    device: str,
    tolerance: float = 1e-4,
    written: np.ndarray | None = None,
) -> None:
    """Write the script, and beside it an ``.npz`` file. Raises ``Refused`` as the back end does.

    With ``written``, the script is about a write: it puts those values into the call's result.
    """
    inputs = named_inputs(op, arrays, lambda array: array)
    results = translate(op, inputs, attrs)
    given = {step.name: a for step, a in zip(inputs, arrays, strict=True) if a is not None}
    given |= {} if written is None else {"written": written}
    saved, outputs = {name: _portable(array) for name, array in given.items()}, {}
    known = OPS[op].outputs
    for position, (result, array) in enumerate(zip(results, expected, strict=False)):
        name = known[min(position, len(known) - 1)]
        if len(results) > len(known) and position >= len(known) - 1:
            name += f"_{position - len(known) + 1}"
        if result and array is not None and name != "reserve":  # that one is not Paddle's concern
            outputs[name], saved[f"expected_{name}"] = result, _portable(array)
    call = source(list(outputs.values()))
    if written is not None:  # make the view again, to see whether the write reached its base
        call += "\nresults[0].copy_(written, True)" + (f"\n{call}" if OPS[op].is_view else "")
    text = _TEMPLATE.format(
        subject=f"{'One call' if written is None else 'A write to the result'} of the kernel {op}",
        tolerance=float(tolerance),
        device=device.removeprefix("paddle:"),
        loads="\n".join(_load(name, array) for name, array in given.items()),
        call=call,
        names=list(outputs),
        comparison=textwrap.indent(_BY_DISTRIBUTION if "seed" in attrs else _BY_VALUE, "    "),
    )
    with replacing(path.with_suffix(".npz"), binary=True) as data, replacing(path) as script:
        np.savez_compressed(data, **saved)  # type: ignore[arg-type]
        script.write(text)


def _load(name: str, array: np.ndarray) -> str:
    narrow = '.astype("bfloat16")' if array.dtype.name == "bfloat16" else ""
    return f'{name} = paddle.to_tensor(saved["{name}"]){narrow}'


def _portable(array: np.ndarray) -> np.ndarray:
    """NumPy alone has no bfloat16, and float32 holds each of its values."""
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array
