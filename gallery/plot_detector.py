"""
A small detector
================

How does a network find several objects in one image? This one finds bright rectangles in noise.
It cuts the image into cells, lets each cell propose a box, and keeps the best boxes.
"""

# %%
# Each image holds two rectangles, one in its upper half and one in its lower half. A cell whose
# centre is inside a rectangle has to predict its distances to the four sides.

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.nn import functional

SIZE, CELL = 32, 4
random = np.random.default_rng(0)
centres = (np.mgrid[: SIZE // CELL, : SIZE // CELL][::-1] + 0.5) * CELL
corners = np.concatenate([centres, centres])
OUTWARDS = np.array([-1, -1, 1, 1])[:, None, None]  # left, top, right, bottom


def scenes(count):
    images = random.normal(0, 0.2, (count, 1, SIZE, SIZE))
    starts = random.integers(0, [20, 5], (count, 2, 2)) + np.array([[0, 0], [0, 16]])
    boxes = np.concatenate([starts, starts + random.integers(6, 12, (count, 2, 2))], -1)
    for image, pair in zip(images, boxes, strict=True):
        for left, top, right, bottom in pair:
            image[0, top:bottom, left:right] += 1
    distances = (boxes[..., None, None] - corners) * OUTWARDS / CELL
    inside = (distances > 0).all(2, keepdims=True)
    arrays = images, inside.any(1), (distances * inside).sum(1)
    return *(paddle.to_tensor(array, "float32") for array in arrays), boxes


# %%
# For each cell, the network gives one score and four distances. The score learns whether the cell
# is inside a rectangle. The distances are trained only where it is.

paddle.seed(0)
model = nn.Sequential(
    *(nn.Conv2D(1, 12, 4, 2, 1), nn.ReLU(), nn.Conv2D(12, 24, 4, 2, 1), nn.ReLU()),
    *(nn.Conv2D(24, 24, 3, 1, 1), nn.ReLU(), nn.Conv2D(24, 5, 3, 1, 1)),
)
optimizer = paddle.optimizer.Adam(0.005, parameters=model.parameters())
for _step in range(150):
    images, is_inside, distances, _ = scenes(8)
    out = model(images)
    loss = functional.binary_cross_entropy_with_logits(out[:, :1], is_inside)
    loss += 10 * functional.smooth_l1_loss(out[:, 1:] * is_inside, distances)
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()

# %%
# Several cells lie in each rectangle, so each rectangle is proposed several times. Non-maximum
# suppression keeps the box with the best score, and drops those that overlap it.


def detect(image):
    with paddle.no_grad():
        out = model(image[None])[0]
    boxes = paddle.to_tensor(corners, "float32") + out[1:] * paddle.to_tensor(
        OUTWARDS * CELL, "float32"
    )
    scores, boxes = out[0].flatten(), boxes.reshape([4, -1]).T
    scores, boxes = scores[scores > 0], boxes[scores > 0]
    return len(boxes), boxes[paddle.vision.ops.nms(boxes, 0.1, scores)].numpy()


images, _, _, truth = scenes(20)
proposals, found = zip(*map(detect, images), strict=True)
pairs = zip(found, truth, strict=True)
errors = [abs(boxes[:, None] - true).mean(-1).min(0, initial=SIZE) for boxes, true in pairs]
print(f"{sum(proposals)} proposals became {sum(map(len, found))} boxes, for 40 rectangles")

# %%
# About one box is left for each rectangle, and its sides are on average less than a pixel away from
# the true sides.
#
# >>> sum(proposals) > 100, 38 <= sum(map(len, found)) <= 42, np.mean(errors).item() < 1
# (True, True, True)

import matplotlib.pyplot as plt

figure, panels = plt.subplots(1, 4, figsize=(8, 2.4), layout="constrained")
figure.suptitle("The boxes that the detector found")
for panel, image, boxes in zip(panels, images, found, strict=False):
    panel.imshow(image[0].numpy(), cmap="gray", extent=(0, SIZE, SIZE, 0))
    panel.set_axis_off()
    for box in boxes:
        panel.add_patch(
            plt.Rectangle(box[:2], *(box[2:] - box[:2]), fill=False, color="darkorange")
        )
