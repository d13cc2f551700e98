"""``paddle.distributed``: data parallelism, with one process for each card."""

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
    is_initialized,
)
from paddle_ref.distributed.launch import launch
from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.nn import synchronized as _synchronized

if get_world_size() > 1:
    _synchronized.sum_over_workers = all_reduce

__getattr__ = _missing_names(globals())
