"""The specification: every op in plain NumPy, with its gradient and all else that we know of it.

A kernel is pure: arrays in, new arrays out. Importing a module registers its kernels.
"""

from paddle_ref.kernels import (
    activation,
    arithmetic,
    comparison,
    conv,
    creation,
    fused,
    gates,
    indexing,
    interpolation,
    joining,
    loss,
    masks,
    matmul,
    measures,
    normalization,
    optimizers,
    padding,
    pooling,
    random,
    rearranging,
    reduction,
    rnn,
    slicing,
    sorting,
    transforms,
    views,
    viterbi,
)
