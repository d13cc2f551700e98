"""``paddle.distributed``: data parallelism, with one process for each card."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.distributed.collectives import (
    ReduceOp,
    all_gather,
    all_gather_object,
    all_reduce,
    barrier,
    broadcast,
)
from paddle_ref.distributed.data_parallel import DataParallel
from paddle_ref.distributed.environment import (
    ParallelEnv,
    get_rank,
    get_world_size,
    init_parallel_env,
)
from paddle_ref.distributed.launch import launch

__getattr__ = _missing_names(globals())
