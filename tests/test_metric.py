import numpy as np
import pytest

import paddle_ref as paddle

SCORES = np.random.default_rng(0).integers(0, 4, (12, 5)).astype("float32")  # with ties
LABELS = np.random.default_rng(1).integers(0, 5, (12, 1))


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize(("scores", "labels"), [("float32", "int64"), ("float64", "int32")])
def test_accuracy_equals_paddles(oracle, device, k, scores, labels):
    def run(paddle):
        counts = paddle.zeros([1], "int32"), paddle.zeros([1], "int32")
        tensors = paddle.to_tensor(SCORES, scores), paddle.to_tensor(LABELS, labels)
        results = [paddle.metric.accuracy(*tensors, k, *counts), *counts]
        return [(each.numpy().dtype, each.numpy().tolist()) for each in results]

    assert run(paddle) == run(oracle)


@pytest.mark.parametrize("options", [{}, {"topk": (1, 2, 9)}, {"topk": (2,), "name": "hit"}])
@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        (SCORES, LABELS),
        (SCORES, LABELS[:, 0]),
        (SCORES, np.eye(5, dtype="float32")[LABELS[:, 0]]),
        (SCORES.reshape(6, 2, 5), LABELS.reshape(6, 2, 1)),
    ],
)
def test_the_running_accuracy_equals_paddles(oracle, device, options, scores, labels):
    def run(paddle):
        metric = paddle.metric.Accuracy(**options)
        results = [metric.name(), metric.accumulate()]
        for part in (slice(0, 4), slice(4, None)):
            hits = metric.compute(paddle.to_tensor(scores[part]), paddle.to_tensor(labels[part]))
            results += [hits.numpy(), metric.update(hits), metric.accumulate()]
        metric.reset()
        return repr([*results, metric.accumulate()])

    assert run(paddle) == run(oracle)


@pytest.mark.parametrize("measure", [paddle.metric.accuracy, paddle.metric.Accuracy().compute])
def test_labels_that_do_not_fit_are_refused(measure):
    scores = paddle.ones([2, 3])
    for label in (3, -1):
        with pytest.raises(IndexError, match=f"label {label} is outside the 3 classes"):
            measure(scores, paddle.to_tensor([[0], [label]]))
    with pytest.raises(ValueError, match=r"\[1, 1\]"):
        measure(scores, paddle.to_tensor([[0]]))
