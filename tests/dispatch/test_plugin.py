from support import cli

PLUGIN = """
import numpy as np
from paddle_ref import plugin

class Toy(plugin.Backend):
    name = "toy"

    def cards(self):
        return [plugin.Card("Toy", physical_id=7, capacity=2**20)]

def register():
    plugin.register_backend(Toy())
    plugin.register_kernel("tanh", lambda x: np.full_like(x, 42), device="toy")
"""


def test_an_installed_package_adds_a_device_and_a_broken_one_only_warns(tmp_path):
    (tmp_path / "toy.py").write_text(PLUGIN)
    (info := tmp_path / "toy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[paddle_ref.backends]\na = absent:x\nb = toy:register\n"
    )
    script = tmp_path / "use.py"
    script.write_text("import paddle\nprint(paddle.tanh(paddle.to_tensor([0.0])).abs())")

    done = cli("run", "--device", "toy", script, PYTHONPATH=str(tmp_path))
    assert done.returncode == 0, done.stderr
    assert "Place(toy:0)" in done.stdout and "[42.]" in done.stdout
    assert "no plain kernel on toy" in done.stdout
    assert "plug-in 'a' failed to load" in done.stderr
