"""Which worker this process is. The launcher says so in environment variables."""

import os
from dataclasses import dataclass
from typing import Any

from paddle_ref.core.errors import Unimplemented
from paddle_ref.dispatch.devices import current_place
from paddle_ref.distributed import mpi

_is_initialized = False


@dataclass(frozen=True)
class Group:
    """All workers. There is no other group."""

    rank: int
    world_size: int
    id: int = 0

    @property
    def nranks(self) -> int:
        return self.world_size

    @property
    def ranks(self) -> list[int]:
        return list(range(self.world_size))


class ParallelEnv:
    """This worker's rank, card and address."""

    def __init__(self) -> None:
        place = current_place()
        self.rank = self.local_rank = get_rank()  # Paddle's `local_rank` is the global one too
        self.world_size = self.nranks = get_world_size()
        self.device_id = self.dev_id = place.card
        self.device_type = place.device if place.is_custom_place() else ""
        self.current_endpoint = os.environ.get("PADDLE_CURRENT_ENDPOINT", "")
        self.trainer_endpoints = os.environ.get("PADDLE_TRAINER_ENDPOINTS", "").split(",")


def init_parallel_env(nccl_config: Any = None) -> Group:
    """Connect to the other workers, if there are any."""
    if get_world_size() > 1:
        mpi.connect()
    global _is_initialized
    _is_initialized = get_world_size() > 1
    return Group(get_rank(), get_world_size())


def is_initialized() -> bool:
    """Whether ``init_parallel_env`` has connected this worker to others."""
    return _is_initialized


def get_rank(group: Group | None = None) -> int:
    """This worker's number, from 0."""
    _check_group(group)
    return int(os.environ.get("PADDLE_TRAINER_ID") or 0)


def get_world_size(group: Group | None = None) -> int:
    """How many workers there are: 1 without the launcher."""
    _check_group(group)
    return mpi.world_size()


def _check_group(group: Any) -> None:
    if not isinstance(group, Group | None):
        raise Unimplemented("group must be None, or the one that init_parallel_env returns.")
