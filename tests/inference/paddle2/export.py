"""Writes the models in this folder. Run it with paddlepaddle 2.6.2, and with tests/ on the path.

Paddle 3.3.1 can still write a .pdmodel, but not for every op, and not for recurrent layers.
"""

from pathlib import Path

import api_programs
import control_programs
import layer_programs
import paddle
from paddle.base.proto.framework_pb2 import ProgramDesc

HERE = Path(__file__).parent


def save(name, layer, specs):
    layer.eval()
    inputs = [paddle.static.InputSpec(*spec, key) for key, spec in specs.items()]
    paddle.jit.save(layer, str(HERE / name), inputs)
    (HERE / f"{name}.pdiparams.info").unlink()
    path = HERE / f"{name}.pdmodel"
    program = ProgramDesc.FromString(path.read_bytes())
    for op in (op for block in program.blocks for op in block.ops):
        for attribute in op.attrs:
            if attribute.name == "op_callstack":  # long, and full of this machine's paths
                attribute.ClearField("strings")
    path.write_bytes(program.SerializeToString())


paddle.seed(0)
save("api", api_programs.layer_of(paddle, list(api_programs.PROGRAMS)), api_programs.SPECS)
save("sequences", layer_programs.sequence_model(paddle), layer_programs.SPECS)
save("branching", layer_programs.branching_model(paddle), layer_programs.SPECS)
for name in control_programs.OF_PADDLE_2:
    save(f"control/{name}", control_programs.layer_of(paddle, name), control_programs.SPECS)
    control_programs.save_results(paddle, HERE / "control" / name)
