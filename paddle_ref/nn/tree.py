"""What a layer owns: the parameters, sublayers and buffers that it finds among its attributes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from paddle_ref.core.errors import InvalidType, MissingAPI, suggestion
from paddle_ref.eager.parameter import Parameter
from paddle_ref.eager.tensor import Tensor

_REGISTRIES = ("_parameters", "_sub_layers", "_buffers")


class LayerTree:
    """The part of ``Layer`` that registers each member, and iterates over the sublayers."""

    def __init__(self) -> None:
        self._parameters: dict[str, Any] = {}
        self._sub_layers: dict[str, Any] = {}
        self._buffers: dict[str, Any] = {}
        self._unsaved_buffers: set[str] = set()

    def __setattr__(self, name: str, value: Any) -> None:
        is_member = isinstance(value, Parameter | LayerTree)
        has_registries = "_buffers" in self.__dict__
        if is_member and not has_registries:
            raise InvalidType(f"Call super().__init__() before assigning {name!r}.")
        holder = next((r for r in _REGISTRIES if name in self.__dict__.get(r, ())), None)
        if holder == "_buffers" and name in self._unsaved_buffers and not isinstance(value, Tensor):
            del self._buffers[name]  # it was only an attribute that held a tensor
            holder = None

        if isinstance(getattr(type(self), name, None), property):
            object.__setattr__(self, name, value)
        elif is_member:
            registry = "_sub_layers" if isinstance(value, LayerTree) else "_parameters"
            if holder not in (None, registry):
                delattr(self, name)
            self._register(registry, name, value)
        elif holder:
            if not (value is None or (holder == "_buffers" and isinstance(value, Tensor))):
                raise InvalidType(
                    f"{name!r} is a parameter or sublayer, and cannot become a "
                    f"{type(value).__name__}. To change a parameter's values, use set_value."
                )
            self._register(holder, name, value)
        elif type(value) is Tensor and has_registries:
            self.register_buffer(name, value, persistable=False)  # so that `to` moves it too
        else:
            object.__setattr__(self, name, value)

    def _register(self, registry: str, name: str, value: Any) -> None:
        self.__dict__.pop(name, None)  # an ordinary attribute would hide the member
        self.__dict__[registry][name] = value

    def __getattr__(self, name: str) -> Any:
        for registry in _REGISTRIES:
            if name in self.__dict__.get(registry, ()):
                return self.__dict__[registry][name]
        raise MissingAPI(
            f"{type(self).__name__} has no attribute {name!r}: it was never set, or paddle_ref "
            f"does not implement it.{suggestion(name, dir(self), 'paddle.nn.Layer')}"
        )

    def __delattr__(self, name: str) -> None:
        for registry in _REGISTRIES:
            if name in self.__dict__[registry]:
                del self.__dict__[registry][name]
                return
        object.__delattr__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(n for r in _REGISTRIES for n in self.__dict__.get(r, ()))]

    def add_parameter(self, name: str, parameter: Any) -> Any:
        """Register ``parameter`` in this layer under ``name``, and return it."""
        if not isinstance(parameter, Parameter | None):
            raise InvalidType(f"{name!r} must be a parameter, not {type(parameter).__name__}.")
        self._parameters[name] = parameter
        return parameter

    def add_sublayer(self, name: str, sublayer: Any) -> Any:
        """Register ``sublayer`` as a child of this layer under ``name``, and return it."""
        if not isinstance(sublayer, LayerTree | None):
            raise InvalidType(f"Sublayer {name!r} must be a Layer, not {type(sublayer).__name__}.")
        self._sub_layers[name] = sublayer
        return sublayer

    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        """Keep a tensor that is state, but is not trained."""
        self._register("_buffers", name, tensor)
        if persistable:
            self._unsaved_buffers.discard(name)
        else:
            self._unsaved_buffers.add(name)

    def named_children(self) -> Iterator[tuple[str, Any]]:
        """Iterate over the direct sublayers, as ``(name, layer)`` pairs."""
        return _once((name, layer) for name, layer in self._sub_layers.items() if layer is not None)

    def children(self) -> Iterator[Any]:
        """Iterate over the direct sublayers."""
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self, prefix: str = "", include_self: bool = False
    ) -> Iterator[tuple[str, Any]]:
        """Iterate over the sublayers at any depth, as ``(name, layer)`` pairs."""
        return (pair for pair in _once(self._tree(prefix)) if include_self or pair[1] is not self)

    def sublayers(self, include_self: bool = False) -> list[Any]:
        """A list of the sublayers at any depth."""
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Iterate over ``(name, parameter)`` pairs, by default including those of sublayers."""
        found = self._tensors(lambda layer: layer._parameters, prefix, include_sublayers)
        return _once(found) if remove_duplicate else found

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        """A list of the parameters, by default including those of sublayers."""
        return [parameter for _, parameter in self.named_parameters("", include_sublayers)]

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Iterate over ``(name, buffer)`` pairs, by default including those of sublayers."""
        return _once(self._tensors(lambda layer: layer._buffers, prefix, include_sublayers))

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        """A list of the buffers: the tensors that a layer keeps, but that are not parameters."""
        return [buffer for _, buffer in self.named_buffers("", include_sublayers)]

    def _saved_tensors(self, include_sublayers: bool = True) -> dict[str, Tensor]:
        def saved(layer: LayerTree) -> dict[str, Tensor]:
            kept = {n: t for n, t in layer._buffers.items() if n not in layer._unsaved_buffers}
            return layer._parameters | kept

        return dict(self._tensors(saved, "", include_sublayers))

    def _tree(self, prefix: str) -> Iterator[tuple[str, Any]]:
        yield prefix, self
        for name, layer in self._sub_layers.items():
            if layer is not None:
                yield from layer._tree(_joined(prefix, name))

    def _tensors(
        self, of: Callable[["LayerTree"], Mapping[str, Any]], prefix: str, include_sublayers: bool
    ) -> Iterator[tuple[str, Any]]:
        for path, layer in self._tree(prefix) if include_sublayers else [(prefix, self)]:
            yield from ((_joined(path, n), t) for n, t in of(layer).items() if t is not None)


def _once(pairs: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Each object under its first name only."""
    seen = set()
    for name, member in pairs:
        if id(member) not in seen:
            seen.add(id(member))
            yield name, member


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
