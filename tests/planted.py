"""The back end of the tutorial, read from its page, and the faults that are planted in it."""

from typing import NamedTuple

from support import ROOT

from paddle_ref.tools.site.document import parse

_PAGE = parse("docs/add_backend.md", (ROOT / "docs/add_backend.md").read_text("utf-8"))
FILES = {block.file_name: block.text for block in _PAGE.blocks if block.file_name}
CLEAN = FILES["paddle_acme.py"]


class Fault(NamedTuple):
    """``conform`` must blame ``kernel``. ``diff`` must name it too, or else ``first``."""

    kernel: str
    source: str
    first: str | None = None


def changed(old, new):
    assert CLEAN.count(old) == 1, old
    return CLEAN.replace(old, new)


def with_own(op, code):
    """A kernel of the card's own in place of a borrowed one, which it may call as ``right``."""
    right = f"right = borrowed({op!r})[-1].function"
    return f"{CLEAN}\n{right}\n{code}\nOWN.append({op})\n"


def install(folder, source, entry="acme = paddle_acme:register"):
    """Returns the environment in which the package is found."""
    (folder / "paddle_acme.py").write_text(source)
    (info := folder / "paddle_acme-0.1.dist-info").mkdir()
    (info / "entry_points.txt").write_text(f"[paddle_ref.backends]\n{entry}\n")
    return {"PYTHONPATH": str(folder)}


_WRITE, _MATMUL = "target.values[...] = source.values", "return np.matmul(x, y)"

_LENGTHS_IGNORED = """
def rnn(x, h0, c0, lengths, *weights, spec):
    return right(x, h0, c0, None, *weights, spec=spec)
"""
_DROPOUT_LEFT_ON = """
descriptors = {}
def rnn(x, h0, c0, lengths, *weights, spec):
    first = descriptors.setdefault((spec.mode, len(weights), weights[1].shape), spec)
    return right(x, h0, c0, lengths, *weights, spec=spec._replace(dropout=first.dropout))
"""
_BIAS_CORRECTION = """
def adam(param, grad, moment1, moment2, beta1_pow, beta2_pow, moment2_max, **attrs):
    state = right(param, grad, moment1, moment2, beta1_pow, beta2_pow, moment2_max, **attrs)
    too_late = right(param, grad, moment1, moment2, *state[3:5], moment2_max, **attrs)
    return too_late[0], *state[1:]
"""
_REPEATED_IDS = """
def embedding_grad(ids, out_grad, *, weight_shape, padding_idx):
    weight_grad = np.zeros(weight_shape, out_grad.dtype)
    weight_grad[ids] += out_grad
    if padding_idx is not None:
        weight_grad[padding_idx] = 0
    return weight_grad
"""
_EPSILON = """
def layer_norm(x, weight, bias, *, axes, epsilon):
    return right(x, weight, bias, axes=axes, epsilon=1e-12)
"""
_TAIL = """
def sum(x, *, axes, keepdim):
    x = x.copy()
    x.reshape(-1)[max(x.size // 64 * 64, 64):] = 0
    return right(x, axes=axes, keepdim=keepdim)
"""

FAULTS = {
    "an in-place write is lost": Fault("write", changed(_WRITE, "pass"), "scale"),
    "a write to a view goes into a temporary": Fault(
        "write_views",
        changed(_WRITE, "np.asarray(target.values, order='C')[...] = source.values"),
        "scale",
    ),
    "a transposed view is misread": Fault(
        "matmul", changed(_MATMUL, "return np.matmul(x, y.ravel('K').reshape(y.shape))")
    ),
    "the weight cache goes stale": Fault(
        "matmul",
        changed(_MATMUL, "return np.matmul(x, packs.setdefault(id(y), (y.copy(), y))[0])")
        + "packs = {}\n",
    ),
    "operands are narrowed without a word": Fault(
        "matmul", changed(_MATMUL, "return np.matmul(x.astype(np.float16).astype(x.dtype), y)")
    ),
    "lengths are ignored": Fault("rnn", with_own("rnn", _LENGTHS_IGNORED)),
    "dropout is left on": Fault("rnn", with_own("rnn", _DROPOUT_LEFT_ON)),
    "dropout keeps what it should drop": Fault("dropout", changed(">= p", "< p")),
    "dropout does not scale": Fault("dropout", changed("x * factor", "x")),
    "the bias correction is a step ahead": Fault("adam", with_own("adam", _BIAS_CORRECTION)),
    "a gradient is off by a factor": Fault(
        "tanh_grad", changed("return out_grad * (1", "return 1.01 * out_grad * (1")
    ),
    "the learning rate is the first step's": Fault(
        "sgd",
        changed("param - learning_rate *", "param - rates.setdefault(0, learning_rate) *")
        + "rates = {}\n",
    ),
    "softmax overflows": Fault(
        "softmax", changed("x - x.max(axis, keepdims=True, initial=-np.inf)", "x")
    ),
    "softmax takes the last axis": Fault("softmax", changed("powers.sum(axis,", "powers.sum(-1,")),
    "broadcasting repeats the wrong way": Fault(
        "add",
        changed("np.add(x, y)", "np.add(x, np.resize(y, np.broadcast_shapes(x.shape, y.shape)))"),
    ),
    "a kernel overwrites its input": Fault("tanh", changed("np.tanh(x)", "np.tanh(x, out=x)")),
    "repeated ids count once": Fault("embedding_grad", with_own("embedding_grad", _REPEATED_IDS)),
    "epsilon is fixed": Fault("layer_norm", with_own("layer_norm", _EPSILON)),
    "a sum drops the tail after its last block": Fault("sum", with_own("sum", _TAIL)),
    "a write replaces the memory": Fault(
        "write_views", changed(_WRITE, "target.values = source.values.copy()"), "slice"
    ),
    "a view is a copy": Fault(
        "reshape", with_own("reshape", "def reshape(x, *, shape): return x.reshape(shape).copy()")
    ),
    "a copy is a view": Fault("assign", with_own("assign", "def assign(x): return x")),
    "the seed is ignored": Fault("dropout", changed("default_rng(seed)", "default_rng(0)")),
    "an empty tensor raises": Fault("softmax", changed(", initial=-np.inf", ") + (x.min() * 0")),
    "the road for round sizes is wrong": Fault(
        "matmul", changed(_MATMUL, "return np.matmul(x, y) * (2 if x.shape[-1] in (8, 64) else 1)")
    ),
}

# diff reads the card through its copies, so only conform can find a fault in those.
HIDDEN_FROM_DIFF = {
    "int64 is uploaded as int32": Fault(
        "copy",
        changed(
            "        return Buffer(np.array(array,",
            "        if array.dtype == np.int64:\n"
            "            array = array.astype(np.int32).astype(np.int64)\n"
            "        return Buffer(np.array(array,",
        ),
    ),
}
