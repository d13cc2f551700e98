"""``Layer``: a function with parameters, which it finds among its attributes."""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from paddle_ref.core.errors import InvalidType, MissingAPI, Unimplemented, suggestion
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops import creation, inplace
from paddle_ref.eager.parameter import Parameter, unique_name
from paddle_ref.eager.settings import get_default_dtype
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.initializer import create_parameter
from paddle_ref.nn.loading import load_into

_REGISTRIES = ("_parameters", "_sub_layers", "_buffers")


class Hook:
    """A function that runs around ``forward``, until ``remove`` is called."""

    def __init__(self, function: Callable[..., Any], hooks: list["Hook"]) -> None:
        self._function, self._hooks = function, hooks
        hooks.append(self)

    def remove(self) -> None:
        if self in self._hooks:
            self._hooks.remove(self)


class Layer:
    """Subclass it, assign parameters and sublayers in ``__init__``, and write ``forward``."""

    forward: Callable[..., Any]
    _save_dtype: Any = None  # set by amp.decorate

    def __init__(self, name_scope: str | None = None, dtype: Any = None) -> None:
        self._parameters: dict[str, Any] = {}
        self._sub_layers: dict[str, Any] = {}
        self._buffers: dict[str, Any] = {}
        self._unsaved_buffers: set[str] = set()
        self._pre_hooks: list[Hook] = []
        self._post_hooks: list[Hook] = []
        self._full_name = unique_name(name_scope or _snake_case(type(self).__name__))
        self._dtype = dtype or get_default_dtype()
        self.training = True

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        if not hasattr(self, "forward"):
            raise Unimplemented(f"{type(self).__name__} does not define forward.")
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
        def without_kwargs(layer: Layer, inputs: Any, kwargs: Any) -> Any:
            if (changed := hook(layer, inputs)) is None:
                return None
            return changed if isinstance(changed, tuple) else (changed,), kwargs

        return Hook(hook if with_kwargs else without_kwargs, self._pre_hooks)

    def register_forward_post_hook(self, hook: Callable[..., Any]) -> Hook:
        return Hook(hook, self._post_hooks)

    # Members

    def __setattr__(self, name: str, value: Any) -> None:
        is_member = isinstance(value, Parameter | Layer)
        if is_member and "_buffers" not in self.__dict__:
            raise InvalidType(f"Call super().__init__() before assigning {name!r}.")
        holder = next((r for r in _REGISTRIES if name in self.__dict__.get(r, ())), None)
        is_property = isinstance(getattr(type(self), name, None), property)
        if type(value) is Tensor and not (holder or is_property) and "_buffers" in self.__dict__:
            self.register_buffer(name, value, persistable=False)  # so that `to` moves it too
            return
        if holder == "_buffers" and name in self._unsaved_buffers and not isinstance(value, Tensor):
            del self._buffers[name]
            holder = None
        if is_property or not (is_member or holder):
            object.__setattr__(self, name, value)
            return
        if is_member:
            registry = "_sub_layers" if isinstance(value, Layer) else "_parameters"
        elif value is None or (holder == "_buffers" and isinstance(value, Tensor)):
            registry = str(holder)
        else:
            raise InvalidType(
                f"{name!r} is a parameter or sublayer, and cannot become a "
                f"{type(value).__name__}. To change a parameter's values, use set_value."
            )
        if holder not in (None, registry):
            delattr(self, name)
        self.__dict__.pop(name, None)
        self.__dict__[registry][name] = value

    def __getattr__(self, name: str) -> Any:
        for registry in _REGISTRIES:
            if name in self.__dict__.get(registry, ()):
                return self.__dict__[registry][name]
        raise MissingAPI(
            f"{type(self).__name__} has no attribute {name!r}: it was never set, or paddle_ref "
            f"does not implement it.{suggestion(name, dir(self))}"
        )

    def __delattr__(self, name: str) -> None:
        for registry in _REGISTRIES:
            if name in self.__dict__[registry]:
                del self.__dict__[registry][name]
                return
        object.__delattr__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(n for r in _REGISTRIES for n in self.__dict__.get(r, ()))]

    def create_parameter(
        self,
        shape: Any,
        attr: Any = None,
        dtype: Any = None,
        is_bias: bool = False,
        default_initializer: Any = None,
        device: Any = None,
    ) -> Any:
        """A parameter with a name such as ``linear_0.w_0``. Assign it to make it the layer's."""
        if attr is False:
            return None
        name = unique_name(f"{self._full_name}.{'b' if is_bias else 'w'}")
        dtype = dtype or self._dtype
        parameter = create_parameter(shape, dtype, name, attr, is_bias, default_initializer)
        if device is not None:
            inplace.rebind(parameter, parameter.detach().to(device))
        return parameter

    def add_parameter(self, name: str, parameter: Any) -> Any:
        if not isinstance(parameter, Parameter | None):
            raise InvalidType(f"{name!r} must be a parameter, not {type(parameter).__name__}.")
        self._parameters[name] = parameter
        return parameter

    def add_sublayer(self, name: str, sublayer: Any) -> Any:
        if not isinstance(sublayer, Layer | None):
            raise InvalidType(f"Sublayer {name!r} must be a Layer, not {type(sublayer).__name__}.")
        self._sub_layers[name] = sublayer
        return sublayer

    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        """Keep a tensor that is state, but is not trained."""
        self.__dict__.pop(name, None)
        self._buffers[name] = tensor
        (self._unsaved_buffers.discard if persistable else self._unsaved_buffers.add)(name)

    # Walking the tree

    def named_children(self) -> Iterator[tuple[str, "Layer"]]:
        return _once((name, layer) for name, layer in self._sub_layers.items() if layer is not None)

    def children(self) -> Iterator["Layer"]:
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self, prefix: str = "", include_self: bool = False
    ) -> Iterator[tuple[str, "Layer"]]:
        return (pair for pair in _once(self._tree(prefix)) if include_self or pair[1] is not self)

    def sublayers(self, include_self: bool = False) -> list["Layer"]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        found = self._tensors(lambda layer: layer._parameters, prefix, include_sublayers)
        return _once(found) if remove_duplicate else found

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [parameter for _, parameter in self.named_parameters("", include_sublayers)]

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return _once(self._tensors(lambda layer: layer._buffers, prefix, include_sublayers))

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [buffer for _, buffer in self.named_buffers("", include_sublayers)]

    def _tree(self, prefix: str) -> Iterator[tuple[str, "Layer"]]:
        yield prefix, self
        for name, layer in self._sub_layers.items():
            if layer is not None:
                yield from layer._tree(_joined(prefix, name))

    def _tensors(
        self, of: Callable[["Layer"], Mapping[str, Any]], prefix: str, include_sublayers: bool
    ) -> Iterator[tuple[str, Any]]:
        for path, layer in self._tree(prefix) if include_sublayers else [(prefix, self)]:
            yield from ((_joined(path, n), t) for n, t in of(layer).items() if t is not None)

    # Acting on the tree

    def apply(self, fn: Callable[["Layer"], Any]) -> Self:
        for layer in self.children():
            layer.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        return self.apply(lambda layer: setattr(layer, "training", mode))

    def eval(self) -> Self:
        return self.apply(lambda layer: setattr(layer, "training", False))

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            parameter.clear_gradient(set_to_zero)

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.clear_gradients(not set_to_none)

    def astype(self, dtype: Any) -> Self:
        return self.to(dtype=dtype)

    def to(self, device: Any = None, dtype: Any = None, blocking: Any = None) -> Self:
        """Move or convert every parameter and buffer. They stay the same objects."""
        if creation.names_a_dtype(device):
            device, dtype = None, device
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
        """The parameters and buffers themselves, not copies. A shared one is under each name."""
        state = self._state(include_sublayers)
        for name, tensor in state.items() if self._save_dtype else ():
            if tensor.dtype.kind == "float":
                state[name] = tensor.detach().astype(self._save_dtype)
                state[name].name = tensor.name
        destination = OrderedDict() if destination is None else destination
        for name, tensor in state.items():
            destination[structured_name_prefix + name] = tensor if keep_vars else tensor.detach()
        return destination

    def _state(self, include_sublayers: bool = True) -> dict[str, Tensor]:
        def saved(layer: Layer) -> dict[str, Tensor]:
            kept = {n: t for n, t in layer._buffers.items() if n not in layer._unsaved_buffers}
            return layer._parameters | kept

        return OrderedDict(self._tensors(saved, "", include_sublayers))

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
        own = self._state()
        own = own if use_structured_name else {tensor.name: tensor for tensor in own.values()}
        return load_into(own, state_dict, strict)

    set_dict = load_dict = set_state_dict

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Any:
        return self.set_state_dict(state_dict, strict=strict)

    def full_name(self) -> str:
        return self._full_name

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        children = "".join(f"\n({name}): {layer!r}" for name, layer in self._sub_layers.items())
        indented = children.replace("\n", "\n  ") + "\n" if children else ""
        return f"{type(self).__name__}({self.extra_repr()}{indented})"


def _once(pairs: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Each object under its first name only."""
    seen = set()
    for name, member in pairs:
        if id(member) not in seen:
            seen.add(id(member))
            yield name, member


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _snake_case(name: str) -> str:
    """``LSTMCell`` becomes ``lstm_cell``, and ``Conv2D`` becomes ``conv2d``."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()
