"""Tensors, autograd, and one function for each op: check, dispatch, record the gradient."""

from paddle_ref import backends, bridge, kernels, packed, profiles
from paddle_ref.core import flags
from paddle_ref.eager import methods

flags.warn_of_typos()
