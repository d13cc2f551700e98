"""A published Transformer, loaded into our layers, against its ONNX version."""

from pathlib import Path

import numpy as np
import pytest

import paddle_ref as paddle
from paddle_ref import nn

pytestmark = pytest.mark.slow
SENTENCES = ["the cat sits on the mat", "a cat is on a rug", "stock prices fell"]
# Each of our parts, and its name in the published file.
PARTS = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


@pytest.fixture(scope="module")
def files():
    from huggingface_hub import hf_hub_download

    ours, converted = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
    wanted = [(ours, "model.safetensors"), (ours, "vocab.txt"), (converted, "onnx/model.onnx")]
    return [hf_hub_download(*each) for each in wanted]


def embedded(weights, tokens):
    layer = nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", layer_norm_eps=1e-12)
    encoder = nn.TransformerEncoder(layer, 6).eval()
    state = {
        f"layers.{i}.{own}.{kind}": weights[f"encoder.layer.{i}.{published}.{kind}"].T
        for i in range(6)
        for own, published in PARTS.items()
        for kind in ("weight", "bias")
    }
    encoder.set_state_dict(state, strict=True)

    def table(name):
        return paddle.to_tensor(weights[f"embeddings.{name}"])

    tokens = paddle.to_tensor(tokens)
    x = table("word_embeddings.weight")[tokens] + table("token_type_embeddings.weight")[0]
    x = x + table("position_embeddings.weight")[: tokens.shape[1]]
    x = nn.functional.layer_norm(x, 384, table("LayerNorm.weight"), table("LayerNorm.bias"), 1e-12)
    return encoder(x, (tokens != 0).unsqueeze([1, 2])).numpy()


def test_its_embeddings_equal_those_of_onnx_runtime(files, device):
    import onnxruntime
    from safetensors.numpy import load_file

    weights, vocabulary, model = files
    words = Path(vocabulary).read_text(encoding="utf-8").split("\n")
    tokens = np.zeros((len(SENTENCES), 8), np.int64)
    for row, sentence in zip(tokens, SENTENCES, strict=True):
        ids = list(map(words.index, ["[CLS]", *sentence.split(), "[SEP]"]))
        row[: len(ids)] = ids
    is_word = tokens != 0
    inputs = {"input_ids": tokens, "attention_mask": is_word * 1, "token_type_ids": tokens * 0}
    expected = onnxruntime.InferenceSession(model).run(None, inputs)[0]
    actual = embedded(load_file(weights), tokens)
    tolerance = 2e-2 if device == "xpu" else 1e-4  # the XPU multiplies in int16
    np.testing.assert_allclose(actual[is_word], expected[is_word], atol=tolerance)
    means = (actual * is_word[..., None]).sum(1)
    cat, other_cat, stocks = means / np.linalg.norm(means, axis=1, keepdims=True)
    assert cat @ other_cat > 0.5 > 0.2 > cat @ stocks
