"""The sections of a PaddleClas config, with every key that we accept. Other keys are refused."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.trainer import config_file, losses, transforms
from paddle_ref.tools.trainer.optimizers import AnyOptimizer
from paddle_ref.tools.trainer.schema import Amount, Count, Whole, build
from paddle_ref.tools.trainer.transforms import Side, Transform

# An error in a section does not stop a command that does not use that section.
_UNREAD = {
    "train": {"Infer"},
    "eval": {"Infer", "Optimizer"},
    "infer": {"DataLoader", "Loss", "Metric", "Optimizer"},
    "export": {"DataLoader", "Infer", "Loss", "Metric", "Optimizer"},
}


@dataclass(frozen=True)
class GlobalSection:
    device: str | None = None
    output_dir: Path = Path("output")
    checkpoints: str | None = None
    pretrained_model: str | None = None
    epochs: Count = 1
    save_interval: Whole = 1
    eval_during_train: bool = True
    eval_interval: Count = 1
    print_batch_step: Count = 10
    seed: Whole = 42
    image_shape: tuple[Literal[1, 3], Side, Side] = (3, 224, 224)
    save_inference_dir: Path = Path("inference")
    # These keys have no effect here, or are accepted only with the value that has no effect.
    use_visualdl: bool = False
    to_static: bool = False
    use_dali: Literal[False] = False
    update_freq: Literal[1] = 1
    eval_mode: Literal["classification"] = "classification"


@dataclass(frozen=True)
class ArchSection:
    name: str
    class_num: Count = 1000
    pretrained: bool | str = False
    use_ssld: Literal[False] = False
    others: dict[str, Any] = field(default_factory=dict)  # for the model's constructor


@dataclass(frozen=True)
class AMPSection:
    use_amp: bool = True
    level: Literal["O1", "O2"] = "O1"
    dtype: Literal["float16", "bfloat16"] = "float16"
    scale_loss: Amount = 1.0
    use_dynamic_loss_scaling: bool = False
    use_promote: bool = False
    use_fp16_test: bool = False

    def __post_init__(self) -> None:
        if not self.scale_loss:
            raise InvalidArgument("scale_loss must be above 0.")


@dataclass(frozen=True)
class LossEntry:
    CELoss: losses.CELoss = field(default_factory=losses.CELoss)


@dataclass(frozen=True)
class LossSection:
    Train: tuple[LossEntry, ...] = ()
    Eval: tuple[LossEntry, ...] = ()


@dataclass(frozen=True)
class MetricEntry:
    TopkAcc: losses.TopkAcc = field(default_factory=losses.TopkAcc)


@dataclass(frozen=True)
class MetricSection:
    Train: tuple[MetricEntry, ...] = ()
    Eval: tuple[MetricEntry, ...] = ()


@dataclass(frozen=True)
class BatchTransformEntry:
    MixupOperator: transforms.MixupOperator = field(default_factory=transforms.MixupOperator)


@dataclass(frozen=True)
class DatasetSection:
    cls_label_path: Path
    image_root: Path = Path()
    name: Literal["ImageNetDataset"] = "ImageNetDataset"
    delimiter: str | None = None
    transform_ops: tuple[Transform, ...] = ()
    batch_transform_ops: tuple[BatchTransformEntry, ...] = ()

    def __post_init__(self) -> None:
        if len(self.batch_transform_ops) > 1:
            raise InvalidArgument("batch_transform_ops may have one entry.")


@dataclass(frozen=True)
class SamplerSection:
    batch_size: Count
    name: Literal["DistributedBatchSampler", "BatchSampler"] = "DistributedBatchSampler"
    drop_last: bool = False
    shuffle: bool = False


@dataclass(frozen=True)
class LoaderSection:
    num_workers: Whole = 0
    use_shared_memory: bool = True  # changes nothing here


@dataclass(frozen=True)
class DataSection:
    dataset: DatasetSection
    sampler: SamplerSection
    loader: LoaderSection = LoaderSection()


@dataclass(frozen=True)
class DataLoaderSection:
    Train: DataSection | None = None
    Eval: DataSection | None = None


@dataclass(frozen=True)
class PostProcessSection:
    name: Literal["Topk"] = "Topk"
    topk: Count = 1
    class_id_map_file: Path | None = None


@dataclass(frozen=True)
class InferSection:
    infer_imgs: Path
    batch_size: Count = 1
    transforms: tuple[Transform, ...] = ()
    PostProcess: PostProcessSection = PostProcessSection()


@dataclass(frozen=True)
class Config:
    Arch: ArchSection
    Global: GlobalSection = GlobalSection()
    AMP: AMPSection = AMPSection(use_amp=False)
    Loss: LossSection = LossSection()
    Metric: MetricSection = MetricSection()
    Optimizer: AnyOptimizer | None = None
    DataLoader: DataLoaderSection = DataLoaderSection()
    Infer: InferSection | None = None


def load_config(path: Path, overrides: Sequence[str], command: str) -> Config:
    tree = config_file.read_tree(path)
    touched = {config_file.override(tree, each).partition(".")[0] for each in overrides}
    unread = _UNREAD[command] - touched
    try:
        return build(Config, {key: tree[key] for key in tree if key not in unread}, "")
    except InvalidArgument as error:
        raise InvalidArgument(f"{path}: {error}") from None


def required(section: Any, name: str) -> Any:
    if not section:
        raise InvalidArgument(f"The config has no {name}, which this command needs.")
    return section
