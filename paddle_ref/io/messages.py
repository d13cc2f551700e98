"""Batches and errors as bytes, for the way between a process and one that it has forked."""

import contextlib
import io
import pickle
from typing import Any

import cloudpickle


class Codec:
    """Make it before the fork. Both sides then have the same classes, so those go by their id.

    That keeps a class that was defined inside a function, which pickle could not look up by name.
    """

    def __init__(self) -> None:
        self._classes: dict[int, type] = {}
        unseen: list[type] = [object]
        while unseen:
            if id(kind := unseen.pop()) not in self._classes:
                self._classes[id(kind)] = kind
                unseen += type.__subclasses__(kind)

    def encode(self, value: Any) -> bytes:
        classes = self._classes

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, part: Any) -> int | None:
                return id(part) if id(part) in classes else None

        Pickler(file := io.BytesIO()).dump(value)
        return file.getvalue()

    def decode(self, content: bytes) -> Any:
        classes = self._classes

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: int) -> type:
                return classes[key]

        return Unpickler(io.BytesIO(content)).load()

    def portable(self, error: BaseException) -> Any:
        """What to encode so that ``error`` arrives with its type and its message."""
        with contextlib.suppress(Exception):
            if str(self.decode(self.encode(error))) == str(error):
                return error
        args = error.args if self._travels(error.args) else (str(error),)
        attributes = {name: value for name, value in vars(error).items() if self._travels(value)}
        return _ErrorInParts(type(error), args, attributes)

    def _travels(self, value: Any) -> bool:
        with contextlib.suppress(Exception):
            self.decode(self.encode(value))
            return True
        return False


class _ErrorInParts:
    """Pickle calls an error's class with its ``args``, which ``__init__`` may not understand."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts

    def __reduce__(self) -> tuple[Any, ...]:
        return _without_init, self._parts


def _without_init(
    kind: type[BaseException], args: tuple[Any, ...], attributes: dict[str, Any]
) -> BaseException:
    error = kind.__new__(kind, *args)
    error.args = args
    vars(error).update(attributes)
    return error
