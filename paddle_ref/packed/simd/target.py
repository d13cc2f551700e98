"""The instruction set that we compile for."""

import os

import numba
from numba.core.codegen import get_host_cpu_features

from paddle_ref.core.errors import InvalidArgument, unknown

# The float32 lanes in a vector register, and the number of such registers.
INSTRUCTION_SETS = {"avx512": (16, 32), "avx2": (8, 16), "neon": (4, 32), "sse": (4, 16)}

_ASKED = numba.config.CPU_FEATURES
FEATURES = (get_host_cpu_features() if _ASKED is None else _ASKED).split(",")


def _instruction_set() -> str:
    """Any choice is correct on any CPU, since LLVM splits vectors that are too wide."""
    if asked := os.environ.get("PADDLE_REF_SIMD", "").strip():
        if asked not in INSTRUCTION_SETS:
            raise InvalidArgument(unknown("PADDLE_REF_SIMD", asked, INSTRUCTION_SETS))
        return asked
    by_feature = {"+avx512f": "avx512", "+avx": "avx2", "+sse2": "sse"}
    return next((name for feature, name in by_feature.items() if feature in FEATURES), "neon")


INSTRUCTION_SET = _instruction_set()
LANES, REGISTERS = INSTRUCTION_SETS[INSTRUCTION_SET]

# For int8. VNNI multiplies four unsigned bytes by four signed ones in each lane, so the rows are
# shifted to be unsigned. Other CPUs multiply two 16-bit numbers, and those without an instruction
# for that get plain multiplications. All give the same sums.
_VNNI = {"avx512": "+avx512vnni", "avx2": "+avxvnni"}
_PAIRS = {
    "avx512": ("+avx512bw", "llvm.x86.avx512.pmaddw.d.512"),
    "avx2": ("+avx2", "llvm.x86.avx2.pmadd.wd"),
    "sse": ("+sse2", "llvm.x86.sse2.pmadd.wd"),
}
GROUP, UNSIGNED_SHIFT = (4, 128) if _VNNI.get(INSTRUCTION_SET) in FEATURES else (2, 0)
_feature, _instruction = _PAIRS.get(INSTRUCTION_SET, (None, None))
MULTIPLY_PAIRS = _instruction if _feature in FEATURES else None
