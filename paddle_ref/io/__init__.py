"""``paddle.io``: data sets, the order in which they are read, and batches."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.io.datasets import (
    ChainDataset,
    ComposeDataset,
    ConcatDataset,
    Dataset,
    IterableDataset,
    Subset,
    TensorDataset,
    random_split,
)
from paddle_ref.io.loader import DataLoader
from paddle_ref.io.samplers import (
    BatchSampler,
    DistributedBatchSampler,
    RandomSampler,
    Sampler,
    SequenceSampler,
    SubsetRandomSampler,
    WeightedRandomSampler,
)
from paddle_ref.io.workers import get_worker_info

__getattr__ = _missing_names(globals())
