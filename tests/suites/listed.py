"""The models of Paddle's support list, and where the code of each comes from."""

import os
from pathlib import Path
from typing import NamedTuple

WHEELS = Path(__file__).resolve().parents[2] / ".venv/suites"


class Source(NamedTuple):
    """A suite's code: a wheel that ``make test-slow`` installs, or a checkout of your own."""

    suite: str
    module: str  # the file beside this one that builds its models
    version: str
    variable: str | None = None  # holds the path of the checkout

    @property
    def folder(self):
        return Path(os.environ.get(self.variable, "")) if self.variable else WHEELS

    @property
    def why_absent(self):
        if self.variable and not os.environ.get(self.variable):
            return f"{self.variable} does not name a checkout of {self.suite} at {self.version}"
        return None


CLAS = Source("PaddleClas", "classification", "2.6.0")
SEG = Source("PaddleSeg", "segmentation", "2.8.0")
DETECTION = Source("PaddleDetection", "detection", "2.6.0")
NLP = Source("PaddleNLP", "language", "2.8.1")
CLAS_CHECKOUT = Source("PaddleClas", "classification", "d178931f", "PADDLECLAS_CHECKOUT")
DETECTION_CHECKOUT = Source("PaddleDetection", "detection", "666f597f", "PADDLEDETECTION_CHECKOUT")
SEG_CONFIGS = Source("PaddleSeg", "segmentation", "d7975e7c", "PADDLESEG_CHECKOUT")
OCR_CHECKOUT = Source("PaddleOCR", "text_in_images", "8f1ae741", "PADDLEOCR_CHECKOUT")

MODELS = {
    **dict.fromkeys(
        ["ResNet50", "VGG16", "InceptionV4", "MobileNetV3", "PPLCNet", "PP-HGNet"], CLAS
    ),
    **dict.fromkeys(["U-Net", "DeepLabV3+", "PP-LiteSeg"], SEG),
    **dict.fromkeys(["YOLOv3", "PP-YOLOE+", "PicoDet", "SSD", "Mask-R-CNN"], DETECTION_CHECKOUT),
    **dict.fromkeys(["BERT", "Transformer", "Bi-LSTM"], NLP),
    **dict.fromkeys(["DB", "CRNN", "PP-OCR-cls", "PP-OCRv4-det", "PP-OCRv4-rec"], OCR_CHECKOUT),
}
