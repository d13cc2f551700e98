"""What users do with gradients: start a backward pass, and clear what it left."""

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import autograd
from paddle_ref.eager.ops.creation import clone, ones_like, zeros_like
from paddle_ref.eager.tensor import Tensor, shape_of


def backward(x: Tensor, grad_tensor: Tensor | None = None, retain_graph: bool = False) -> None:
    """Add the gradient of ``x`` to the ``grad`` of each leaf that it was computed from."""
    if grad_tensor is not None and shape_of("backward", grad_tensor) != x._dense.shape:
        raise InvalidArgument(
            f"backward: grad_tensor has the shape {grad_tensor.shape}, but the tensor {x.shape}."
        )
    if x._vertex is not None and not x.stop_gradient:
        # The seed may end up as a leaf's `grad`, so it must not be the caller's own memory.
        seed = ones_like(x) if grad_tensor is None else clone(grad_tensor.detach())
        autograd.backward(x._vertex, seed._dense, retain_graph)


def clear_gradient(x: Tensor, set_to_zero: bool = True) -> None:
    vertex = x._vertex
    if vertex is None or vertex.grad is None:
        return
    if set_to_zero:
        vertex.grad._dense = zeros_like(x)._dense
        vertex.zeros = vertex.grad._dense.storage
    else:
        vertex.grad = None
