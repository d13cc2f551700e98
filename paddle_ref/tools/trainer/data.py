"""Makes batches from a config's ``DataLoader`` section.

There is no random state: each random choice is computed from the seed and the position in the run.
So a resumed run gets exactly the same batches as a run that was never stopped.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.distributed import get_rank, get_world_size
from paddle_ref.tools.trainer.config import Config, DataSection, required
from paddle_ref.tools.trainer.images import read_image
from paddle_ref.tools.trainer.label_lists import LabelList, read_label_list, refuse_problems
from paddle_ref.tools.trainer.transforms import transformed
from paddle_ref.tools.trainer.workers import from_all

Part = Literal["Train", "Eval"]
MAX_CHECKED_IMAGES = 5000
MAX_THREADS = 16
SYNTHETIC_STEPS = {"Train": 10, "Eval": 1}
SYNTHETIC_PIXELS = 4 * 224 * 224  # in one batch, so that a CPU gets through it in seconds


class Batch(NamedTuple):
    images: np.ndarray
    targets: np.ndarray  # labels, or after mixup a row of probabilities for each image


def generator_for(seed: int, purpose: str, *position: int) -> np.random.Generator:
    """A random generator that depends only on the seed and the position in the run."""
    return np.random.default_rng([seed, *purpose.encode(), *position])


class Data:
    """The images of one worker, from a label list. Without a list, the images are random."""

    def __init__(self, config: Config, part: Part, listed: LabelList | None) -> None:
        self.part, self.listed, self.section = part, listed, _section(config, part)
        self.seed, self.classes = config.Global.seed, config.Arch.class_num
        self.image_shape = config.Global.image_shape
        _, height, width = self.image_shape
        self.batch_size = self.section.sampler.batch_size
        if listed is None:
            self.batch_size = min(self.batch_size, max(SYNTHETIC_PIXELS // (height * width), 2))
        global_batch = self.batch_size * get_world_size()
        self.size = len(listed.names) if listed else SYNTHETIC_STEPS[part] * global_batch
        # Evaluation counts every image once, whatever the sampler says.
        drops = self.section.sampler.drop_last and part == "Train"
        self.steps = self.size // global_batch if drops else math.ceil(self.size / global_batch)
        if not self.steps:
            raise InvalidArgument(
                f"DataLoader.Train has {self.size} images, fewer than one batch of {global_batch}, "
                "and drop_last drops them. Lower DataLoader.Train.sampler.batch_size."
            )

    def sample(self, index: int, epoch: int) -> tuple[np.ndarray, int]:
        rng = generator_for(self.seed, self.part, epoch, index)
        channels, height, width = self.image_shape
        transforms = self.section.dataset.transform_ops
        if self.listed is None:
            noise = rng.integers(256, size=(height, width, channels), dtype=np.uint8)
            return transformed(noise, transforms, rng), index % self.classes
        try:
            image = read_image(self.listed.root / self.listed.names[index], channels)
            return transformed(image, transforms, rng), self.listed.labels[index]
        except InvalidArgument as error:
            raise InvalidArgument(f"{self._line(index)}: {error}") from None

    def batches(self, epoch: int = 0, first_step: int = 0) -> Iterator[Batch]:
        """While one batch is in use, threads read the next."""
        threads = min(max(self.section.loader.num_workers, 1), MAX_THREADS)
        pool = ThreadPoolExecutor(threads)
        try:
            ahead = None
            for step, indices in self._own_indices(epoch, first_step):
                samples = pool.map(self.sample, indices, [epoch] * len(indices))
                if ahead:
                    yield self._batch(epoch, *ahead)
                ahead = step, indices, samples
            if ahead:
                yield self._batch(epoch, *ahead)
        finally:
            pool.shutdown(cancel_futures=True)

    def _own_indices(self, epoch: int, first_step: int) -> Iterator[tuple[int, list[int]]]:
        workers, order = get_world_size(), np.arange(self.size)
        if self.part == "Train":
            if self.section.sampler.shuffle:
                generator_for(self.seed, "order", epoch).shuffle(order)
            # All workers must take every step, so a few images may come twice.
            order = np.resize(order, math.ceil(self.size / workers) * workers)
        global_batch = self.batch_size * workers
        for step in range(first_step, self.steps):
            indices = order[step * global_batch : (step + 1) * global_batch]
            if own := indices[get_rank() :: workers].tolist():
                yield step, own

    def _batch(
        self, epoch: int, step: int, indices: list[int], samples: Iterator[tuple[np.ndarray, int]]
    ) -> Batch:
        images, labels = zip(*samples, strict=True)
        for index, image in zip(indices, images, strict=True):
            if image.shape != images[0].shape:
                raise InvalidArgument(
                    f"{self._line(index)}: the image has the shape {image.shape}, but another in "
                    f"its batch has {images[0].shape}. Resize or crop them in transform_ops."
                )
        batch = Batch(np.stack(images), np.array(labels, np.int64))
        for entry in self.section.dataset.batch_transform_ops:
            rng = generator_for(self.seed, "mixup", epoch, step, get_rank())
            batch = Batch(*entry.MixupOperator(*batch, self.classes, rng))
        return batch

    def _line(self, index: int) -> str:
        return f"{self.listed.path}:{self.listed.lines[index]}" if self.listed else "--synthetic"


def open_data(config: Config, parts: Sequence[Part], synthetic: bool) -> list[Data]:
    """Open the label lists, and report the problems of all of them in one error."""
    if synthetic:
        return [Data(config, part, None) for part in parts]
    lists, problems = [], []
    for part in parts:
        source, classes = _section(config, part).dataset, config.Arch.class_num
        if not source.cls_label_path.is_file():
            problems.append(
                f"There is no label list {source.cls_label_path}. Set "
                f"DataLoader.{part}.dataset.cls_label_path, or rehearse with --synthetic."
            )
            continue
        listed = read_label_list(
            source.cls_label_path, source.image_root, classes, source.delimiter
        )
        lists.append(listed)
        problems += listed.problems + _broken_images(listed)
    refuse_problems(list(dict.fromkeys(problems)))
    return [Data(config, part, listed) for part, listed in zip(parts, lists, strict=True)]


def log_headings(opened: Sequence[Data], log: Callable[[str], None]) -> None:
    """Log the lines that were skipped as headings, since one may be an image without a label."""
    for notice in dict.fromkeys(n for data in opened if data.listed for n in data.listed.headings):
        log(notice)


def _broken_images(listed: LabelList) -> list[str]:
    """Find unreadable images in a short list. A long list would take too long, so its broken images
    are found when they are first read.
    """
    if len(listed.names) > MAX_CHECKED_IMAGES:
        return []
    broken = []
    for index in range(get_rank(), len(listed.names), get_world_size()):
        try:
            read_image(listed.root / listed.names[index], channels=3)
        except InvalidArgument as error:
            broken.append((listed.lines[index], str(error)))
    everywhere = sorted(each for found in from_all(broken) for each in found)
    return [f"{listed.path}:{line}: {problem}" for line, problem in everywhere]


def _section(config: Config, part: Part) -> DataSection:
    return required(getattr(config.DataLoader, part), f"DataLoader.{part}")
