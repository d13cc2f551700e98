"""The instruction set that we compile for."""

import os

import numba
from numba.core.codegen import get_host_cpu_features

from paddle_ref.core.errors import InvalidArgument, unknown

# The float32 lanes in a vector register, and the number of such registers.
INSTRUCTION_SETS = {"avx512": (16, 32), "avx2": (8, 16), "neon": (4, 32), "sse": (4, 16)}


def _instruction_set() -> str:
    """Any choice is correct on any CPU, since LLVM splits vectors that are too wide."""
    if asked := os.environ.get("PADDLE_REF_SIMD", "").strip():
        if asked not in INSTRUCTION_SETS:
            raise InvalidArgument(unknown("PADDLE_REF_SIMD", asked, INSTRUCTION_SETS))
        return asked
    features = numba.config.CPU_FEATURES
    features = (get_host_cpu_features() if features is None else features).split(",")
    by_feature = {"+avx512f": "avx512", "+avx": "avx2", "+sse2": "sse"}
    return next((name for feature, name in by_feature.items() if feature in features), "neon")


INSTRUCTION_SET = _instruction_set()
LANES, REGISTERS = INSTRUCTION_SETS[INSTRUCTION_SET]
