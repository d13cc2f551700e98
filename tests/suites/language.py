"""Models of PaddleNLP."""

import numpy as np
import paddle
from paddlenlp import seq2vec, transformers
from trial import Trial, whole

TOKENS = paddle.static.InputSpec([None, None], "int64")


def _bert():
    sizes = {"hidden_size": 32, "num_attention_heads": 4, "intermediate_size": 64}
    rates = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config = transformers.BertConfig(100, num_hidden_layers=2, num_labels=3, **sizes, **rates)
    model, tokens = transformers.BertForSequenceClassification(config), whole(1, 100, 2, 12)
    inputs, labels = paddle.to_tensor(tokens), paddle.to_tensor(whole(0, 3, 2))
    return Trial(model, lambda: model(inputs, labels=labels)[0], [TOKENS], [tokens])


def _transformer():
    model = transformers.TransformerModel(50, 50, 32, 2, 2, 4, 32, 64, 0.0, weight_sharing=False)
    criterion = transformers.CrossEntropyCriterion(label_smooth_eps=0.1, pad_idx=0)
    pair, labels = [whole(1, 50, 2, 9), whole(1, 50, 2, 7)], paddle.to_tensor(whole(1, 50, 2, 7, 1))

    def loss():
        return criterion(model(*map(paddle.to_tensor, pair)), labels)[1]

    return Trial(model, loss, [TOKENS, paddle.static.InputSpec([None, None], "int64")], pair)


class _Sentiment(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.words = paddle.nn.Embedding(100, 16, padding_idx=0)
        self.encoder = seq2vec.LSTMEncoder(16, 24, direction="bidirect", pooling_type="max")
        self.head = paddle.nn.Linear(self.encoder.get_output_dim(), 2)

    def forward(self, tokens, lengths):
        return self.head(self.encoder(self.words(tokens), sequence_length=lengths))


def _lstm():
    model, inputs = _Sentiment(), [whole(1, 100, 3, 8), np.array([8, 5, 3])]
    labels = paddle.to_tensor(whole(0, 2, 3))

    def loss():
        return paddle.nn.functional.cross_entropy(model(*map(paddle.to_tensor, inputs)), labels)

    return Trial(model, loss, [TOKENS, paddle.static.InputSpec([None], "int64")], inputs)


def build(name):
    return {"BERT": _bert, "Transformer": _transformer, "Bi-LSTM": _lstm}[name]()
