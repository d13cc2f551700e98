"""How long a whole ``conform`` takes on each emulated card, on one core. The target is 120 s."""

import os
import subprocess
import sys
import time

if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for device in ("mlu", "xpu"):
        start = time.perf_counter()
        command = [sys.executable, "-m", "paddle_ref", "conform", "--device", device]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        print(
            f"{device} (emulated): {time.perf_counter() - start:.1f} s. {report.splitlines()[-1]}"
        )
