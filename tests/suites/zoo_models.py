"""One model of each family in a suite's zoo. Each function gives their names and builders.

A builder returns the model, and a function that runs it on a fixed batch.
"""

import functools
import inspect
import os
import re
from pathlib import Path

import numpy as np
import paddle
import yaml
from trial import normal, whole


def _without_downloads(config):
    """It changes the configuration in place, since some suites have their own kind of dict."""
    for key, value in config.items():
        if isinstance(value, dict):
            _without_downloads(value)
        elif "pretrain" in str(key) and isinstance(value, str | bool):
            config[key] = None
    return config


def PaddleClas():
    """The first model of each source file."""
    from paddleclas.ppcls.arch import backbone

    def build(factory):
        model = factory(pretrained=False).eval()
        images = paddle.to_tensor(
            normal(1, 3, *[{"MobileViT": 256}.get(factory.__name__[:9], 224)] * 2)
        )
        return model, lambda: model(images)

    factories = {}
    for factory in vars(backbone).values():
        if inspect.isfunction(factory) and "pretrained" in inspect.signature(factory).parameters:
            factories.setdefault(factory.__module__, factory)
    return {each.__name__: functools.partial(build, each) for each in factories.values()}


def PaddleSeg():
    """The first configuration of each folder, with the code of the wheel."""
    from paddleseg.cvlibs import Config, SegBuilder

    def build(path):
        config = Config(str(path), checker=_NoChecks())
        settings = _without_downloads(config.dic["model"]) | {"num_classes": 4}
        model = SegBuilder(config).build_component(settings).eval()
        images = paddle.to_tensor(normal(1, 3, 256, 256))
        return model, lambda: model(images)

    folders = sorted(Path(os.environ["PADDLESEG_CHECKOUT"], "configs").glob("[a-z]*/"))
    first = {folder.name: min(folder.glob("*.yml"), default=None) for folder in folders}
    return {name: functools.partial(build, path) for name, path in first.items() if path}


class _NoChecks:
    def apply_all_rules(self, config):
        """The suite's checks would look for the data set."""


def PaddleDetection():
    """The first configuration of each folder, on the batch that its own reader makes."""
    import detection
    from ppdet.core.workspace import create, load_config
    from ppdet.data.source import COCODataSet

    def build(path):
        config = _without_downloads(load_config(str(path)))
        config["norm_type"] = "bn"  # on the CPU, Paddle has no kernel for SyncBatchNorm
        reader = config["TrainReader"]
        reader.update(batch_size=2, shuffle=False, use_shared_memory=False)
        for transform in reader["sample_transforms"] + reader.get("batch_transforms", []):
            for options in transform.values():
                if options and "target_size" in options and "Random" in next(iter(transform)):
                    options["target_size"] = [[256, 256]]
        fields = ["image", "gt_bbox", "gt_class", "is_crowd"]
        fields += ["gt_poly"] * bool(re.search("mask|solo|inst|seg", path.name))
        images = COCODataSet(*detection.write_tiny_coco(Path()), data_fields=fields)
        batch = next(iter(create("TrainReader")(images, 0))) | {"epoch_id": 0}
        model = create(config["architecture"])
        return model, lambda: model(batch)["loss"]

    folders = sorted(Path(os.environ["PADDLEDETECTION_CHECKOUT"], "configs").glob("*/"))
    first = {folder.name: min(folder.glob("*.yml"), default=None) for folder in folders}
    return {name: functools.partial(build, path) for name, path in first.items() if path}


def PaddleOCR():
    """The first configuration of each algorithm and backbone, as it runs for inference."""
    from ppocr.modeling.architectures import build_model

    def build(config):
        settings = _without_downloads(config["Architecture"])
        decoders = dict.fromkeys(["CTCLabelDecode", "SARLabelDecode", "NRTRLabelDecode"], 40)
        if settings["model_type"] == "rec":
            is_multiple = settings["Head"]["name"] == "MultiHead"
            settings["Head"] |= (
                {"out_channels_list": decoders} if is_multiple else {"out_channels": 40}
            )
        options = [
            each for step in config["Eval"]["dataset"]["transforms"] for each in step.values()
        ]
        shapes = [
            each["image_shape"]
            for each in options
            if each and len(each.get("image_shape", ())) == 3
        ]
        shape = (
            shapes[0]
            if shapes
            else (3, 32, 128)
            if settings["model_type"] == "rec"
            else (3, 128, 128)
        )
        model, images = build_model(settings).eval(), paddle.to_tensor(normal(1, *shape))
        return model, lambda: model(images)

    configs = {}
    for path in sorted(Path(os.environ["PADDLEOCR_CHECKOUT"], "configs").rglob("*.y*ml")):
        config = yaml.load(path.read_text(encoding="utf-8"), yaml.FullLoader)
        if backbone := config.get("Architecture", {}).get("Backbone"):
            configs.setdefault(f"{config['Architecture']['algorithm']}-{backbone['name']}", config)
    return {name: functools.partial(build, config) for name, config in configs.items()}


def PaddleNLP():
    """The base model of each architecture that takes tokens, made small."""
    from paddlenlp import transformers

    small = dict.fromkeys(["hidden_size", "d_model", "embedding_size", "n_embd"], 64)
    small |= dict.fromkeys(["num_hidden_layers", "num_layers", "n_layer"], 2)
    small |= dict.fromkeys(["num_attention_heads", "num_key_value_heads", "n_head"], 4)
    small |= {"intermediate_size": 128, "encoder_layers": 2, "decoder_layers": 2}

    def build(kind):
        config = kind.config_class()
        for key in small.keys() & vars(config).keys():
            setattr(config, key, small[key])
        model, tokens = kind(config).eval(), paddle.to_tensor(whole(5, 60, 2, 16))
        inputs = {"input_ids": tokens, "decoder_input_ids": tokens}
        taken = inspect.signature(kind.forward).parameters
        return model, lambda: model(**{key: inputs[key] for key in inputs.keys() & taken.keys()})

    kinds = [each for each in vars(transformers).values() if inspect.isclass(each)]
    bases = [each for each in kinds if getattr(each, "base_model_class", None) is each]
    takes_tokens = [k for k in bases if "input_ids" in inspect.signature(k.forward).parameters]
    return {kind.__name__: functools.partial(build, kind) for kind in takes_tokens}


def summed(outputs):
    """One number that depends on all float outputs."""
    if isinstance(outputs, dict):
        outputs = list(outputs.values())
    if isinstance(outputs, list | tuple):
        return sum(map(summed, outputs))
    if not paddle.is_tensor(outputs) or not outputs.is_floating_point():
        return 0
    return (
        outputs
        * paddle.to_tensor(np.cos(np.arange(int(outputs.size))), outputs.dtype).reshape(
            outputs.shape
        )
    ).sum()
