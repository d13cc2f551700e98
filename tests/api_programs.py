"""Small programs that between them use Paddle's API, for real Paddle to export.

Each takes the module ``p``, its ``nn.functional``, an image ``x`` of shape [N, 4, H, W], and
integers ``i`` from 0 to 2, of shape [N]. N, H and W are known only when the model runs.
"""

import numpy as np

SPECS = {"x": ([None, 4, None, None], "float32"), "ids": ([None], "int64")}


def inputs(batch, height, width):
    random = np.random.default_rng(batch)
    x = random.normal(size=(batch, 4, height, width)).astype(np.float32)
    return {"x": x, "ids": random.integers(0, 3, batch)}


def size(p, x, axis):
    return p.shape(x)[axis]


def rows(x):
    return x.mean([2, 3])


def weight(p, *shape):
    return p.assign(np.random.default_rng(0).normal(size=shape).astype(np.float32))


def assigned(p, x, index, value):
    return p.static.setitem(x * 2, index, value)


def in_place(x):
    return (x * 2).add_(x * 3).scale_(2.0)


PROGRAMS = {
    "zeros": lambda p, F, x, i: p.zeros([size(p, x, 0), 2]) + p.ones([2]) + p.full([1], 2.5),
    "full": lambda p, F, x, i: p.full(p.shape(x), rows(x).sum()),
    "infinity": lambda p, F, x, i: p.where(x > 0, x, p.full_like(x, float("-inf"))).exp(),
    "like": lambda p, F, x, i: p.zeros_like(x) + p.ones_like(i, "float32").sum(),
    "large integers": lambda p, F, x, i: (i + p.full([1], 2**40 + 1, "int64")) % 1000,
    "empty": lambda p, F, x, i: p.numel(p.empty([size(p, x, 0), 3])),
    "arange": lambda p, F, x, i: p.arange(1, size(p, x, 2), 2),
    "arange of floats": lambda p, F, x, i: p.arange(0.0, 1.0, 0.25),
    "linspace": lambda p, F, x, i: p.linspace(0, 1, size(p, x, 2).astype("int32")),
    "eye": lambda p, F, x, i: p.eye(4).matmul(rows(x), transpose_y=True) + p.eye(4, 2).sum(),
    "to_tensor": lambda p, F, x, i: rows(x) * p.to_tensor([1.0, 2.0, 3.0, 4.0]),
    "assign": lambda p, F, x, i: p.assign(x) + x.clone() + x.detach(),
    "cast": lambda p, F, x, i: (x * 3).astype("int32").astype("float64"),
    "uniform": lambda p, F, x, i: (p.uniform(p.shape(x), min=2.0, max=3.0) + 0).floor(),
    "rand": lambda p, F, x, i: p.rand([3]).floor(),
    "normal": lambda p, F, x, i: (p.randn([3]).abs() < 9) & (p.normal(50.0, 1.0, [3]) > 40),
    "randint": lambda p, F, x, i: p.randint(3, 4, [size(p, x, 0)]),
    "randperm": lambda p, F, x, i: p.sort(p.randperm(5)),
    "numbers": lambda p, F, x, i: (2 - x) * 3 / 4 + 1 / (x * x + 1) - (-x) + 2**x,
    "integers": lambda p, F, x, i: (i * 3 - 4) // 2 + (i - 1) % 2 + i**2,
    "integer division": lambda p, F, x, i: i / 2,
    "divide integers": lambda p, F, x, i: p.divide(i * 5 - 7, i + 2).astype("int64"),
    "promotion": lambda p, F, x, i: x + x.astype("float64"),
    "remainder": lambda p, F, x, i: p.remainder(x, x.abs().max() / 3.3),
    "pow": lambda p, F, x, i: p.pow(x.abs(), x) + x.pow(3),
    "extremes": lambda p, F, x, i: p.maximum(x, x.flip(1)) - p.minimum(x, x.flip([2, 3])),
    "scale": lambda p, F, x, i: p.scale(x, 2.0, 1.0, False) + p.scale(x, x.max()),
    "clip": lambda p, F, x, i: x.clip(-0.5, 1) + x.clip(min=x.mean()) + x.clip(max=0.25),
    "clip integers": lambda p, F, x, i: i.clip(min=1),
    "unary": lambda p, F, x, i: x.exp() + x.square() + x.tanh() + x.sin() + x.cos() + x.sign(),
    "roots": lambda p, F, x, i: x.abs().log() + x.abs().sqrt() + (x.abs() + 1).rsqrt() + x.floor(),
    "ceil": lambda p, F, x, i: x.ceil() + (x.abs() + 1).reciprocal(),
    "matmul": lambda p, F, x, i: p.matmul(x, x, True) @ x[0, 0, 0],
    "bmm": lambda p, F, x, i: p.bmm(x[:, 0], x[:, 1].transpose([0, 2, 1])),
    "sum": lambda p, F, x, i: (
        x.sum() + x.sum([1, -1], keepdim=True) + (x > 0).sum().astype(x.dtype)
    ),
    "sum dtype": lambda p, F, x, i: x.sum(1, "float64"),
    "count": lambda p, F, x, i: (x > 0).sum(1) + i.astype("int32").sum(),
    "mean": lambda p, F, x, i: x.mean() + x.max(1) + x.min([0, 1]) + x.max(),
    "var": lambda p, F, x, i: x.var(1) + x.std() + x.var([0, 1], False, True),
    "argmax": lambda p, F, x, i: (
        x.argmax(1) + x.argmin() + x.argmax(1, True, "int32")[:, 0].astype("int64")
    ),
    "topk": lambda p, F, x, i: x.topk(2, 1)[0] + x.topk(2, 1, False)[1].astype(x.dtype),
    "sort": lambda p, F, x, i: x.sort(1) + x.argsort(-1, True).astype(x.dtype),
    "cumsum": lambda p, F, x, i: (
        x.cumsum(2) + x.cumsum()[3] + p.logsumexp(x, 1, True) + p.logsumexp(x)
    ),
    "all": lambda p, F, x, i: p.logical_or((x > -1).all(1), p.logical_not((x > 1).any())),
    "compare": lambda p, F, x, i: p.stack([i == 1, i != 0, i < 1, i <= 1, i > 1, i >= 1]),
    "operators of logic": lambda p, F, x, i: ((x > 0) & (x < 1)) | ~p.logical_and(x > -1, x < 2),
    "finite": lambda p, F, x, i: p.stack(
        [x.log().isnan(), (1 / x.floor()).isinf(), x.log().isfinite()]
    ),
    "allclose": lambda p, F, x, i: p.allclose(x, x + 1e-3, atol=1e-2),
    "equal_all": lambda p, F, x, i: p.equal_all(i, i),
    "reshape": lambda p, F, x, i: x.reshape([0, 2, -1]).reshape([size(p, x, 0) * 2, -1]),
    "reshape by shape": lambda p, F, x, i: x.flatten().reshape(p.shape(x.transpose([0, 2, 3, 1]))),
    "squeeze": lambda p, F, x, i: x.unsqueeze([0, -1]).squeeze(0).squeeze([-1]),
    "concat": lambda p, F, x, i: p.concat([x, x * 2], -1),
    "split": lambda p, F, x, i: p.split(x, 2, 1)[1] + p.split(x, [1, -1, 1], 1)[1],
    "split by size": lambda p, F, x, i: p.split(x, [size(p, x, 2) - 2, -1], 2)[0],
    "split in one": lambda p, F, x, i: p.split(x, 1, 1)[0],
    "unbind": lambda p, F, x, i: x.unbind(1)[2],
    "slice": lambda p, F, x, i: p.slice(x, [1, 2], [1, -3], [99, size(p, x, 2) - 1]),
    "index": lambda p, F, x, i: x[-1, 1:3, None, ..., 2],
    "steps": lambda p, F, x, i: x[:, ::-1, 1::2, -1:0:-2],
    "steps and an index": lambda p, F, x, i: x[0, ::2],
    "index by size": lambda p, F, x, i: x[:, :, size(p, x, 2) - 2],
    "index by tensor": lambda p, F, x, i: x[:, i],
    "index by two": lambda p, F, x, i: x[:, i, i],
    "index by list": lambda p, F, x, i: x[[1, 0]],
    "index by mask": lambda p, F, x, i: x[x > 0],
    "index rows by mask": lambda p, F, x, i: x[i >= i[0]],
    "assign a number": lambda p, F, x, i: assigned(p, x, np.s_[:, 1, ::2], 2.5),
    "assign a tensor": lambda p, F, x, i: assigned(p, x, np.s_[:, 1], x[:, 2]),
    "assign backwards": lambda p, F, x, i: assigned(p, x, np.s_[:, ::-2, None], x[:, :2, None]),
    "assign by tensor": lambda p, F, x, i: assigned(p, x, (slice(None), i), 1.0),
    "assign by mask": lambda p, F, x, i: assigned(p, x, x > 0, 1.0),
    "in place": lambda p, F, x, i: in_place(x),
    "gather": lambda p, F, x, i: p.gather(x, i, 1) + p.index_select(x, i, 1),
    "take_along_axis": lambda p, F, x, i: p.take_along_axis(rows(x), i[:, None], 1),
    "repeat_interleave": lambda p, F, x, i: p.repeat_interleave(x, 2, 1),
    "masked_fill": lambda p, F, x, i: p.masked_fill(x, x > 0, 2.0),
    "nonzero": lambda p, F, x, i: p.nonzero(x > 1),
    "tile": lambda p, F, x, i: x.tile([1, size(p, x, 0), 2, 1]),
    "expand": lambda p, F, x, i: x[:, :1].expand([size(p, x, 0), 3, -1, -1]),
    "expand_as": lambda p, F, x, i: x[:, :1].expand_as(x),
    "triangles": lambda p, F, x, i: p.tril(x) + p.triu(x, 2),
    "numel": lambda p, F, x, i: p.numel(x) + size(p, x, 1).astype("int64"),
    "linear": lambda p, F, x, i: F.linear(rows(x), weight(p, 4, 3), weight(p, 3)),
    "embedding": lambda p, F, x, i: F.embedding(i, weight(p, 3, 4), 1) + F.one_hot(i, 4),
    "dropout": lambda p, F, x, i: F.dropout(x, 0.25, training=False, mode="downscale_in_infer"),
    "nearest": lambda p, F, x, i: F.interpolate(x, scale_factor=1.7),
    "nearest by size": lambda p, F, x, i: F.interpolate(x, [size(p, x, 3), 5]),
    "bilinear": lambda p, F, x, i: F.interpolate(x, scale_factor=[1.7, 0.6], mode="bilinear"),
    "bilinear by shape": lambda p, F, x, i: F.interpolate(
        x, p.shape(x)[2:] * 2, mode="bilinear", align_mode=1
    ),
    "corners": lambda p, F, x, i: F.interpolate(
        x, [5, 9], mode="bilinear", align_corners=True, data_format="NHWC"
    ),
    "bicubic": lambda p, F, x, i: F.interpolate(x, [5, 9], mode="bicubic"),
    "area": lambda p, F, x, i: F.interpolate(x, [4, 3], mode="area"),
    "linear resize": lambda p, F, x, i: F.interpolate(x[0], [9], mode="linear", data_format="NCW"),
    "trilinear": lambda p, F, x, i: F.interpolate(
        x[None], scale_factor=2, mode="trilinear", data_format="NCDHW"
    ),
    "pad": lambda p, F, x, i: F.pad(x, [0, 0, 1, 0, 2, 1, 0, 3], value=1.5),
    "pad an image": lambda p, F, x, i: (
        F.pad(x, [1, 2, 0, 1], "reflect") + F.pad(x, [1, 2, 0, 1], value=2)
    ),
    "pad channels last": lambda p, F, x, i: F.pad(x, [1, 2, 0, 1], "circular", data_format="NHWC"),
    "conv2d": lambda p, F, x, i: F.conv2d(
        x, weight(p, 2, 2, 3, 2), weight(p, 2), 2, [0, 1, 2, 1], 2, 2
    ),
    "depthwise": lambda p, F, x, i: F.conv2d(x, weight(p, 8, 1, 3, 3), None, 2, "SAME", groups=4),
    "channels last": lambda p, F, x, i: F.conv2d(
        x.transpose([0, 2, 3, 1]), weight(p, 2, 4, 1, 2), weight(p, 2), data_format="NHWC"
    ),
    "transposed": lambda p, F, x, i: F.conv2d_transpose(
        x, weight(p, 4, 2, 3, 2), weight(p, 2), 2, 1, 1
    ),
    "transposed depthwise": lambda p, F, x, i: F.conv2d_transpose(
        x, weight(p, 4, 1, 2, 2), stride=2, groups=4
    ),
    "max pool": lambda p, F, x, i: F.max_pool2d(x, 3, 2, 1, ceil_mode=True),
    "max pool mask": lambda p, F, x, i: F.max_pool2d(x, 2, return_mask=True)[1],
    "avg pool": lambda p, F, x, i: F.avg_pool2d(x, [3, 2], 2, "SAME", exclusive=False),
    "adaptive pool": lambda p, F, x, i: F.adaptive_avg_pool2d(x, [2, 3]),
    "layer_norm": lambda p, F, x, i: F.layer_norm(rows(x), 4, weight(p, 4)),
    "gates": lambda p, F, x, i: (
        F.relu6(x * 4) + F.leaky_relu(x, 0.2) + F.gelu(x) + F.gelu(x, True) + F.sigmoid(x)
    ),
    "more gates": lambda p, F, x, i: (
        F.hardswish(x) + F.hardsigmoid(x) + F.swish(x) + F.silu(x) + F.relu(x)
    ),
    "softmax": lambda p, F, x, i: F.softmax(x, 1) + F.log_softmax(x),
    "cross_entropy": lambda p, F, x, i: (
        F.cross_entropy(rows(x), i) + F.cross_entropy(rows(x), i, ignore_index=1)
    ),
    "soft labels": lambda p, F, x, i: F.cross_entropy(
        rows(x), F.label_smooth(F.one_hot(i, 4)), soft_label=True
    ),
    "class weights": lambda p, F, x, i: F.cross_entropy(rows(x), i, weight(p, 4).abs()),
    "mse_loss": lambda p, F, x, i: F.mse_loss(x, x.flip(1)),
    "accuracy": lambda p, F, x, i: p.metric.accuracy(rows(x), i[:, None], 2),
    "viterbi": lambda p, F, x, i: p.text.viterbi_decode(
        x.mean(3).transpose([0, 2, 1]), weight(p, 4, 4), i + 1
    )[1],
}


def layer_of(paddle, names):
    class Programs(paddle.nn.Layer):
        """Paddle wants a parameter, and every input used. The last results see to that."""

        def __init__(self):
            super().__init__()
            self.offset = self.create_parameter([1], is_bias=True)

        @paddle.jit.not_to_static
        def results(self, x, i):
            return [PROGRAMS[name](paddle, paddle.nn.functional, x, i) for name in names]

        def forward(self, x, ids):
            return [*self.results(x, ids), x + self.offset, ids * 2]

    return Programs()
