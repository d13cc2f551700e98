"""The specification: every op in plain NumPy, each gradient beside its forward.

A kernel is pure: arrays in, new arrays out. Importing a module registers its kernels.
"""

from paddle_ref.kernels import (
    activation,
    arithmetic,
    comparison,
    conv,
    creation,
    dropout,
    exported,
    fused,
    gates,
    indexing,
    interpolation,
    joining,
    loss,
    matmul,
    normalization,
    optimizers,
    padding,
    pooling,
    rearranging,
    reduction,
    rnn,
    sorting,
    transforms,
    views,
    viterbi,
)
