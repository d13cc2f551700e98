"""Models of PaddleDetection. Its configuration is global, so a process builds only one."""

import json
from pathlib import Path

import numpy as np
import paddle
import yaml
from PIL import Image
from trial import Trial, normal

# The suite imports imgaug, which reads this table. NumPy 2 has dropped it.
np.sctypes = {
    kind: [np.dtype(f"{kind}{n}").type for n in (16, 32, 64)] for kind in ("float", "int", "uint")
}

from ppdet.core.workspace import create, merge_config  # noqa: E402
from ppdet.data.transform.batch_operators import Gt2YoloTarget  # noqa: E402

# Two objects in each of two images, as shares of the image's size.
BOXES = np.array(
    [
        [[0.1, 0.15, 0.6, 0.7], [0.42, 0.35, 0.93, 0.9]],
        [[0.2, 0.1, 0.8, 0.55], [0.05, 0.5, 0.47, 0.95]],
    ],
    "float32",
)
CLASSES = np.array([[[0], [2]], [[1], [0]]], "int32")


def labelled_batch(model, size):
    """What the suite's readers give a detector of this kind."""
    kind, head = type(model).__name__, getattr(model, "yolo_head", None)
    arrays = {
        "im_id": np.array([[0], [1]]),
        "image": normal(2, 3, size, size),
        "im_shape": np.full((2, 2), size, "float32"),
        "scale_factor": np.ones((2, 2), "float32"),
        "gt_bbox": BOXES * size,
        "gt_class": CLASSES,
        "pad_gt_mask": np.ones((2, 2, 1), "float32"),
    }
    if kind == "SSD":
        arrays |= {"gt_bbox": BOXES, "gt_class": CLASSES[..., 0]}
    if type(head).__name__ == "YOLOv3Head":
        arrays |= _yolo_targets(head, size)
    batch = {key: paddle.to_tensor(array) for key, array in arrays.items()} | {"epoch_id": 0}
    if kind.endswith("RCNN"):  # these take a list with an entry for each image
        outlines = (BOXES * size)[..., None, [0, 1, 2, 1, 2, 3, 0, 3]].tolist()
        batch |= {key: list(batch[key]) for key in ("gt_bbox", "gt_class")}
        batch |= {"is_crowd": list(paddle.to_tensor(0 * CLASSES)), "gt_poly": outlines}
    return batch


def _yolo_targets(head, size):
    centred = np.concatenate(
        [(BOXES[..., :2] + BOXES[..., 2:]) / 2, BOXES[..., 2:] - BOXES[..., :2]], -1
    )
    anchors, masks = [], []
    for level in head.anchors:
        masks.append(list(range(len(anchors), len(anchors) + len(level))))
        anchors += level
    shared = {"image": np.zeros((3, size, size)), "gt_score": np.ones(2, "float32")}
    samples = [shared | {"gt_bbox": centred[i], "gt_class": CLASSES[i, :, 0]} for i in range(2)]
    samples = Gt2YoloTarget(anchors, masks, head.loss.downsample, head.num_classes)(samples)
    keys = [f"target{level}" for level in range(len(masks))]
    return {key: np.stack([each[key] for each in samples]) for key in keys} | {"gt_bbox": centred}


def write_tiny_coco(folder):
    """A data set of two images. This returns its folder, its images' folder, and its labels."""
    images, objects, size = [], [], 128
    for number, (boxes, classes) in enumerate(zip(BOXES * size, CLASSES, strict=True)):
        pixels = np.random.default_rng(number).integers(0, 256, (size, size, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": size, "height": size})
        for box, (kind,) in zip(boxes, classes.tolist(), strict=True):
            sides, outline = box[2:] - box[:2], box[[0, 1, 2, 1, 2, 3, 0, 3]].tolist()
            shape = {"bbox": [*outline[:2], *sides.tolist()], "area": sides.prod().item()}
            ids = {"id": len(objects), "image_id": number, "category_id": kind, "iscrowd": 0}
            objects.append(ids | shape | {"segmentation": [outline]})
    kinds = [{"id": kind, "name": str(kind)} for kind in range(3)]
    labels = {"images": images, "annotations": objects, "categories": kinds}
    (folder / "labels.json").write_text(json.dumps(labels), encoding="utf-8")
    return str(folder.absolute()), ".", "labels.json"


def build(name):
    config = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))[name]
    merge_config(config | {"num_classes": 3, "norm_type": "bn"})
    model, size = create(config["architecture"]), {"PicoDet": 192, "SSD": 300}.get(name, 96)
    batch = labelled_batch(model, size)
    keys = ["im_shape", "image", "scale_factor"][name in ("PP-YOLOE+", "PicoDet") :]
    specs = {key: paddle.static.InputSpec([None, *batch[key].shape[1:]], name=key) for key in keys}
    return Trial(model, lambda: model(batch)["loss"], [specs], [batch[k].numpy()[:1] for k in keys])
