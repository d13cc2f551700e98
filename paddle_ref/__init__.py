"""PaddlePaddle's multi-device runtime as a readable reference: ``import paddle_ref as paddle``."""

from paddle_ref import device, plugin
from paddle_ref.core.dtype import DType as dtype
from paddle_ref.core.dtype import (
    bfloat16,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
)
from paddle_ref.core.dtype import bool_ as bool
from paddle_ref.device import (
    get_device,
    is_compiled_with_cuda,
    is_compiled_with_custom_device,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
    set_device,
)
from paddle_ref.dispatch.explain import explain
from paddle_ref.dispatch.hints import kernel_hint
from paddle_ref.eager.grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled
from paddle_ref.eager.gradients import grad
from paddle_ref.eager.keywords import add_keywords as _add_keywords
from paddle_ref.eager.limits import finfo, iinfo
from paddle_ref.eager.ops.arithmetic import (
    abs,
    add,
    bmm,
    ceil,
    clip,
    cos,
    divide,
    dot,
    erf,
    exp,
    floor,
    floor_divide,
    increment,
    isfinite,
    isinf,
    isnan,
    log,
    matmul,
    maximum,
    minimum,
    mm,
    multiply,
    neg,
    pow,
    reciprocal,
    remainder,
    rsqrt,
    scale,
    sigmoid,
    sign,
    sin,
    sqrt,
    square,
    subtract,
    tanh,
    where,
)
from paddle_ref.eager.ops.comparison import (
    allclose,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    equal,
    equal_all,
    greater_equal,
    greater_than,
    less_equal,
    less_than,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    not_equal,
)
from paddle_ref.eager.ops.counting import bincount, histogram, unique
from paddle_ref.eager.ops.creation import (
    arange,
    cast,
    clone,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    is_floating_point,
    is_tensor,
    linspace,
    numel,
    ones,
    ones_like,
    shape,
    to_tensor,
    zeros,
    zeros_like,
)
from paddle_ref.eager.ops.inplace import assign, reshape_
from paddle_ref.eager.ops.linear_algebra import addmm, diag, diagonal, einsum, inverse, norm, outer
from paddle_ref.eager.ops.manipulation import (
    chunk,
    concat,
    flatten,
    reshape,
    split,
    squeeze,
    stack,
    t,
    transpose,
    unbind,
    unsqueeze,
    unstack,
)
from paddle_ref.eager.ops.mathematics import (
    acos,
    add_n,
    asin,
    atan,
    atan2,
    fmax,
    fmin,
    log1p,
    log2,
    log10,
    round,
    tan,
)
from paddle_ref.eager.ops.random import (
    bernoulli,
    multinomial,
    normal,
    rand,
    randint,
    randint_like,
    randn,
    randperm,
    seed,
    uniform,
)
from paddle_ref.eager.ops.rearranging import (
    expand,
    expand_as,
    flip,
    meshgrid,
    repeat_interleave,
    roll,
    tile,
    tril,
    triu,
)
from paddle_ref.eager.ops.reduction import (
    all,
    any,
    argmax,
    argmin,
    cumprod,
    cumsum,
    logsumexp,
    max,
    mean,
    min,
    prod,
    std,
    sum,
    var,
)
from paddle_ref.eager.ops.scattering import put_along_axis, scatter, scatter_nd_add
from paddle_ref.eager.ops.selecting import (
    gather,
    gather_nd,
    index_sample,
    index_select,
    masked_fill,
    masked_select,
    nonzero,
    strided_slice,
    take_along_axis,
)
from paddle_ref.eager.ops.selecting import slice_ as slice
from paddle_ref.eager.ops.sorting import argsort, sort, topk
from paddle_ref.eager.parameter import LazyGuard, ParamAttr
from paddle_ref.eager.places import CPUPlace, CUDAPlace, CustomPlace, XPUPlace
from paddle_ref.eager.settings import (
    disable_static,
    get_default_dtype,
    get_flags,
    in_dynamic_mode,
    set_default_dtype,
    set_flags,
)
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.lazy import on_first_use as _on_first_use

__version__ = "0.1.0"

_add_keywords(globals())
broadcast_to, cat, mod = expand, concat, remainder
__getattr__, __dir__ = _on_first_use(
    globals(),
    modules=[
        *("amp", "distributed", "inference", "io", "jit", "metric", "nn", "optimizer"),
        *("regularizer", "static", "text", "utils", "vision"),
        *("autograd", "callbacks", "linalg", "_C_ops", "_legacy_C_ops"),
    ],
    members={
        "DataParallel": "distributed",
        "create_parameter": "nn.initializer",
        "Model": "hapi.model",
        "flops": "model_flops",
        "load": "serialization",
        "save": "serialization",
        "summary": "model_summary",
    },
)
