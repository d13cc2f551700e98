"""Write ``backends/newer_kernels.txt``: the installed Paddle's kernels that older releases lack.

pip install --target old/3.0.0 paddlepaddle==3.0.0
pip install --target old/3.2.2 paddlepaddle==3.2.2
python tests/newer_kernels.py old/* > paddle_ref/backends/newer_kernels.txt
"""

import os
import subprocess
import sys

ASK = "import paddle as p; print(p.__version__, *p.base.core._get_registered_phi_kernels('all'))"


def registered(folder=""):
    command, environment = [sys.executable, "-c", ASK], os.environ | {"PYTHONPATH": folder}
    answer = subprocess.check_output(command, env=environment, text=True)
    version, *kernels = answer.splitlines()[-1].split()
    return version, set(kernels)


if __name__ == "__main__":
    installed, kernels = registered()
    print(f"# A release, and the kernels that Paddle {installed} has and it lacks. CPU wheels.")
    for version, older in [*map(registered, sys.argv[1:]), (installed, kernels)]:
        print(version, *sorted(kernels - older))
