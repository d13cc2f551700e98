"""``Layer``: a function with parameters: how it is called, moved, saved and loaded."""

import re
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, Self

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import Unimplemented
from paddle_ref.dispatch.events import working_on
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops import creation, inplace
from paddle_ref.eager.parameter import unique_name
from paddle_ref.eager.settings import get_default_dtype
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names
from paddle_ref.nn.initializer import create_parameter
from paddle_ref.nn.loading import load_into
from paddle_ref.nn.tree import LayerTree


class Hook:
    """A function that runs around ``forward``, until ``remove`` is called."""

    def __init__(self, function: Callable[..., Any], hooks: list["Hook"]) -> None:
        self._function, self._hooks = function, hooks
        hooks.append(self)

    def remove(self) -> None:
        if self in self._hooks:
            self._hooks.remove(self)


class Layer(LayerTree):
    """The base class of models and their parts. A subclass assigns its parameters and sublayers in
    ``__init__``, and defines ``forward``.
    """

    forward: Callable[..., Any]
    _save_dtype: Any = None  # set by amp.decorate

    def __init__(self, name_scope: str | None = None, dtype: Any = None) -> None:
        super().__init__()
        self._pre_hooks: list[Hook] = []
        self._post_hooks: list[Hook] = []
        self._full_name = unique_name(name_scope or _snake_case(type(self).__name__))
        self._dtype = dtype or get_default_dtype()
        self.training = True

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        if not hasattr(self, "forward"):
            raise Unimplemented(f"{type(self).__name__} does not define forward.")
        with working_on(self):
            for hook in list(self._pre_hooks):
                inputs, kwargs = hook._function(self, inputs, kwargs) or (inputs, kwargs)
            output = self.forward(*inputs, **kwargs)
            for hook in list(self._post_hooks):
                if (changed := hook._function(self, inputs, output)) is not None:
                    output = changed
        return output

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, with_kwargs: bool = False
    ) -> Hook:
        """Call ``hook(layer, inputs)`` before each ``forward``. A result other than ``None``
        replaces the inputs.
        """

        def without_kwargs(layer: Layer, inputs: Any, kwargs: Any) -> Any:
            if (changed := hook(layer, inputs)) is None:
                return None
            return changed if isinstance(changed, tuple) else (changed,), kwargs

        return Hook(hook if with_kwargs else without_kwargs, self._pre_hooks)

    def register_forward_post_hook(self, hook: Callable[..., Any]) -> Hook:
        """Call ``hook(layer, inputs, output)`` after each ``forward``. A result other than ``None``
        replaces the output.
        """
        return Hook(hook, self._post_hooks)

    def create_parameter(
        self,
        shape: Any,
        attr: Any = None,
        dtype: Any = None,
        is_bias: bool = False,
        default_initializer: Any = None,
        device: Any = None,
    ) -> Any:
        """Create a parameter with a name such as ``linear_0.w_0``. Assign it to an attribute to
        register it in the layer.
        """
        if attr is False:
            return None
        name = unique_name(f"{self._full_name}.{'b' if is_bias else 'w'}")
        dtype = dtype or self._dtype
        parameter = create_parameter(shape, dtype, name, attr, is_bias, default_initializer)
        if device is not None:
            inplace.rebind(parameter, parameter.detach().to(device))
        return parameter

    def apply(self, fn: Callable[["Layer"], Any]) -> Self:
        """Call ``fn`` on every sublayer at any depth, and last on this layer. Return this layer."""
        for layer in self.children():
            layer.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Switch this layer and all its sublayers to training mode, or out of it if ``mode`` is
        false.
        """
        return self.apply(lambda layer: setattr(layer, "training", mode))

    def eval(self) -> Self:
        """Switch this layer and all its sublayers to evaluation mode."""
        return self.apply(lambda layer: setattr(layer, "training", False))

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        """Set the gradients of all parameters to zeros, or to ``None`` if ``set_to_zero``
        is false.
        """
        for parameter in self.parameters():
            parameter.clear_gradient(set_to_zero)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Like ``clear_gradients``, but by default the gradients become ``None``."""
        self.clear_gradients(not set_to_none)

    def astype(self, dtype: Any) -> Self:
        """Convert the layer in place, as ``to(dtype=dtype)`` does, and return it."""
        return self.to(dtype=dtype)

    def to(self, device: Any = None, dtype: Any = None, blocking: Any = None) -> Self:
        """Move or convert every parameter and buffer. They stay the same objects."""
        if creation.names_a_dtype(device):
            device, dtype = None, device
        dtype = None if dtype is None else as_dtype(dtype)
        with no_grad():
            for tensor in [*self.parameters(), *self.buffers()]:
                wanted = dtype if tensor.dtype.kind == "float" else None
                grad = None if tensor.grad is None else tensor.grad.to(device, wanted)
                inplace.rebind(tensor, tensor.detach().to(device, wanted))
                tensor.grad = grad
        return self

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> dict[str, Tensor]:
        """A dict of the parameters and buffers themselves, not copies. A shared tensor appears
        under each of its names.
        """
        destination = OrderedDict() if destination is None else destination
        for name, tensor in self._saved_tensors(include_sublayers).items():
            saved = tensor
            if self._save_dtype and tensor.dtype.kind == "float":
                saved = tensor.detach().astype(self._save_dtype)
                saved.name = tensor.name
            destination[structured_name_prefix + name] = saved if keep_vars else saved.detach()
        return destination

    def set_state_dict(
        self,
        state_dict: Mapping[str, Any],
        use_structured_name: bool = True,
        *,
        strict: bool = False,
    ) -> tuple[list[str], list[str]]:
        """Copy values in, and return the keys that were not loaded and those that were not used.

        Each that is not loaded gets a warning. With ``strict``, they raise, and nothing changes.
        """
        own = self._saved_tensors()
        own = own if use_structured_name else {tensor.name: tensor for tensor in own.values()}
        return load_into(own, state_dict, strict)

    set_dict = load_dict = set_state_dict

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Any:
        """Like ``set_state_dict``, but ``strict`` is true by default."""
        return self.set_state_dict(state_dict, strict=strict)

    def full_name(self) -> str:
        """The layer's generated name, such as ``linear_0``."""
        return self._full_name

    def extra_repr(self) -> str:
        """The settings to show when the layer is printed. A subclass may override it."""
        return ""

    def __repr__(self) -> str:
        children = "".join(f"\n({name}): {layer!r}" for name, layer in self._sub_layers.items())
        indented = children.replace("\n", "\n  ") + "\n" if children else ""
        return f"{type(self).__name__}({self.extra_repr()}{indented})"


def _snake_case(name: str) -> str:
    """``LSTMCell`` becomes ``lstm_cell``, and ``Conv2D`` becomes ``conv2d``."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()


__getattr__ = missing_names(globals())  # in Paddle, `nn.layer` is a package
