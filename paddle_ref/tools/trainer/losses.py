"""The loss and the metric of a config."""

from dataclasses import dataclass

import numpy as np

from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn import functional as F
from paddle_ref.tools.trainer.schema import Amount, Count, Share


@dataclass(frozen=True)
class CELoss:
    """Cross entropy. ``epsilon`` spreads that share of each label evenly over all classes."""

    weight: Amount = 1.0
    epsilon: Share = 0.0

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        """``target`` holds labels, or after mixup a row of probabilities for each image."""
        if self.epsilon:
            rows = target if target.ndim == 2 else F.one_hot(target, logits.shape[1])
            target = F.label_smooth(rows, epsilon=self.epsilon)
        loss = F.cross_entropy(logits, target, soft_label=target.ndim == 2)
        return loss if self.weight == 1 else loss * self.weight


@dataclass(frozen=True)
class TopkAcc:
    topk: tuple[Count, ...] = (1, 5)

    def __call__(self, logits: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        """For each k, the share of images whose label is among the k likeliest classes."""
        ranks = (likeliest_first(logits) == labels[:, None]).argmax(axis=1)
        is_answer = ~np.isnan(logits).any(axis=1)
        return {f"top{k}": float(np.mean((ranks < k) & is_answer)) for k in self.topk}


def likeliest_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, axis=1, kind="stable")
