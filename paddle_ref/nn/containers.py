"""Layers that hold other layers."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Self

from paddle_ref.core.errors import OutOfRange
from paddle_ref.nn.layer import Layer


class LayerList(Layer):
    """A list whose members count as sublayers."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__()
        self.extend(sublayers or [])

    def append(self, sublayer: Layer) -> Self:
        self.add_sublayer(str(len(self)), sublayer)
        return self

    def extend(self, sublayers: Iterable[Layer]) -> Self:
        for sublayer in list(sublayers):
            self.append(sublayer)
        return self

    def insert(self, index: int, sublayer: Layer) -> None:
        layers = list(self)
        layers.insert(index, sublayer)
        self._renumber(layers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LayerList(list(self)[index])
        return self._sub_layers[self._name_at(index)]

    def __setitem__(self, index: Any, sublayer: Layer) -> None:
        self.add_sublayer(self._name_at(index), sublayer)

    def __delitem__(self, index: int | slice | str) -> None:
        if isinstance(index, str):
            return delattr(self, index)
        layers = list(self)
        del layers[index]
        return self._renumber(layers)

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._sub_layers.values())

    def _name_at(self, index: int | str) -> str:
        if isinstance(index, str):
            return index
        if not -len(self) <= index < len(self):
            raise OutOfRange(f"Index {index} is outside a list of {len(self)} layers.")
        return list(self._sub_layers)[index]

    def _renumber(self, layers: list[Layer]) -> None:
        self._sub_layers.clear()
        self.extend(layers)


class Sequential(LayerList):
    """Runs layers in order, each on the output of the one before. It takes layers, or pairs of a
    name and a layer.
    """

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            layers = tuple(layers[0].items())
        for position, entry in enumerate(layers):
            is_named = isinstance(entry, list | tuple) and len(entry) == 2
            self.add_sublayer(*(entry if is_named else (str(position), entry)))

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Sequential(*found) if isinstance(index, slice) else found

    def forward(self, input: Any) -> Any:
        for layer in self:
            input = layer(input)
        return input


class LayerDict(Layer, MutableMapping[str, Layer]):
    """A dict whose values count as sublayers. It keeps their order."""

    __eq__, __hash__ = Layer.__eq__, Layer.__hash__  # like any layer, it equals only itself

    def __init__(self, sublayers: Any = None) -> None:
        super().__init__()
        self.update(sublayers or {})

    def __getitem__(self, key: str) -> Any:
        return self._sub_layers[key]

    def __setitem__(self, key: str, sublayer: Layer) -> None:
        self.add_sublayer(key, sublayer)

    def __delitem__(self, key: str) -> None:
        del self._sub_layers[key]

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sub_layers)


class ParameterList(Layer):
    """A list whose members count as parameters."""

    def __init__(self, parameters: Iterable[Any] | None = None) -> None:
        super().__init__()
        for parameter in () if parameters is None else parameters:
            self.append(parameter)

    def append(self, parameter: Any) -> Self:
        """Add a parameter at the end."""
        self.add_parameter(str(len(self)), parameter)
        return self

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __setitem__(self, index: int, parameter: Any) -> None:
        self.add_parameter(list(self._parameters)[index], parameter)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parameters.values())
