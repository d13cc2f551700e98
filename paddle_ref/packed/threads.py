"""How many threads a kernel may use."""

import functools
import os
import sys
from typing import Any


def allowed_threads() -> int:
    """As many as NumPy's BLAS may use, which is what OMP_NUM_THREADS and threadpoolctl set."""
    limits = [blas.num_threads for blas in _numpys_blas()]
    if 1 in limits:
        return 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) and (not limits or "OPENBLAS_NUM_THREADS" in os.environ):
        limits.append(int(asked))  # the BLAS did not read it
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([cores, *limits])


@functools.cache
def _numpys_blas() -> list[Any]:
    import threadpoolctl

    found = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
    return [blas for blas in found if "numpy" in blas.filepath] or found
