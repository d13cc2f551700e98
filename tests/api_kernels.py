"""Writes down the kernels of a typical call of each API name, for the site's kernel table.

    python tests/api_kernels.py

The calls are among those that ``test_launches.py`` compares with real Paddle, and those below.
"""

import ast
import json
import re
import warnings
from pathlib import Path

import launch_log

import paddle_ref as paddle
from paddle_ref.core.errors import paddles_names
from paddle_ref.tools.conform.cases import CASES, RANDOM_CASES
from paddle_ref.tools.site.extension.kernel_table import OWNERS_OF_OPS

FILE = Path(__file__).parents[1] / "paddle_ref/tools/site/api_kernels.json"
# Layers that one call of this form is enough to show.
LAYERS = [
    "nn.{}()(image)",
    "nn.{}(2)(image)",
    "nn.{}(4)(image)",
    "nn.{}(4)(cube)",
    "nn.{}(3)(cube)",
    "nn.{}(2)(cube)",
]
LAYERS += [
    "nn.{}(4, 4)(cube)",
    "nn.{}(4, 4)(x)",
    "nn.{}(4, 4, 3)(image)",
    "nn.{}(3, 3, 3)(cube)",
    "nn.{}(2, 4)(image)",
]
LAYERS += [
    "nn.{}()(x, y)",
    "nn.{}()(x, ids)",
    "nn.{}(4, 4)(ids)",
    "nn.{}(4, 2, 8)(cube)",
    "nn.{}([4, 4])(image)",
]
# Calls of the names that neither those forms nor the compared programs reach by themselves.
OTHERS = """
F.conv2d(image, rand(2, 4, 3, 3)); F.conv2d_transpose(image, rand(4, 2, 3, 3))
F.avg_pool1d(cube, 2); F.upsample(image, [8, 8]); p.mod(x, y); p.gather_nd(x, ids[:2])
F.adaptive_avg_pool1d(cube, 2); F.bilinear(x, y, rand(2, 4, 4)); F.elu(x); F.mish(x); F.selu(x)
F.softplus(x); F.prelu(x, v); F.pixel_shuffle(image, 2); F.unfold(image, 2)
F.fold(rand(1, 4, 4), [3, 3], 2); F.grid_sample(image, rand(2, 3, 3, 2)); p.cat([x, y])
p.bitwise_and(i, i); p.bitwise_or(i, i); p.bitwise_xor(i, i); p.bitwise_not(i)
F.ctc_loss(rand(3, 2, 4), p.ones([2, 1], "int32"), lengths, lengths // 2)
nn.CTCLoss() => layer(rand(3, 2, 4), p.ones([2, 1], "int32"), lengths, lengths // 2)
nn.Bilinear(4, 4, 2) => layer(x, y); nn.RNN(nn.LSTMCell(4, 4)) => layer(cube)
p.vision.ops.DeformConv2D(4, 2, 1) => layer(image, rand(2, 2, 6, 6))
nn.BiRNN(nn.LSTMCell(4, 4), nn.LSTMCell(4, 4)) => layer(cube)
nn.Transformer(4, 2, 1, 1, 8) => layer(cube, cube)
nn.TransformerDecoderLayer(4, 2, 8) => layer(cube, cube)
nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8), 1) => layer(cube)
nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 8), 1) => layer(cube, cube)
"""


def calls():
    """Each name with the programs that call nothing else, the most typical first."""
    names = set().union(*(paddles_names()[owner] for owner in OWNERS_OF_OPS))
    for name in sorted(names & {*dir(paddle.nn)}):
        for form in LAYERS if name[0].isupper() else ():
            layer, _, inputs = form.format(name).partition(")(")
            yield name, f"layer = {layer}) => layer({inputs}"
    for name in sorted(names & {*dir(paddle.optimizer)}):
        yield name, f"optimizer = O.{name}(0.1, parameters=[param(3)]) => optimizer.step()"
    for call in re.split("; |\n", OTHERS.strip()):
        yield re.search(r"\.(\w+)\(", call)[1], "layer = " * ("=>" in call) + call
    for case in CASES + RANDOM_CASES:
        if (name := re.match(r"\w*", case.name)[0]) in names:
            yield name, f"case {case.name}"
    for program in launch_log.read_programs(Path(__file__).with_name("launch_programs.txt")):
        logged = ast.parse(program.rpartition("=>")[2].strip())
        called = {
            n.func.attr
            for n in ast.walk(logged)
            if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)
        }
        if len(called) == 1 and called <= names:
            yield called.pop(), program


def launched(program):
    try:
        run, events = launch_log._prepared(paddle, program, "float32"), []
        with paddle.plugin.listen(events.append):
            launch_log._backward(paddle, run())
    except Exception:  # this form of a call does not suit this name
        return None
    return list(dict.fromkeys(e.op for e in events if isinstance(e, paddle.plugin.KernelEvent)))


def table():
    paddle.set_device("mlu")
    found = {}
    with warnings.catch_warnings(action="ignore"):
        for name, program in calls():
            if name not in found and (kernels := launched(program)):
                found[name] = " ".join(kernels)
    return dict(sorted(found.items()))


if __name__ == "__main__":
    FILE.write_text(json.dumps(table(), indent=0) + "\n", encoding="utf-8")
