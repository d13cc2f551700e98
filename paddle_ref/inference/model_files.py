"""The part of ``Config`` that says where the model is."""

import os
import tempfile
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.inference.formats import find_model, load_model
from paddle_ref.inference.formats.files import (
    WEIGHTS_SUFFIX,
    AnyPath,
    BadFile,
    is_file,
    is_folder,
    missing,
)
from paddle_ref.inference.graph import Graph
from paddle_ref.inference.support import require_supported


class ModelFiles:
    def __init__(self) -> None:
        self._folder = self._program = self._params = ""
        self._buffers: tuple[bytes, bytes] | None = None

    def set_model(self, model: AnyPath, params: AnyPath | None = None) -> None:
        """A program and its weights; a folder and a prefix; or one file, prefix or folder alone."""
        first, second = _text(model), "" if params is None else _text(params)
        inside = f"{first}/{second}"
        ModelFiles.__init__(self)
        if params is None:
            self._folder = first
        elif is_folder(first) and second.endswith(WEIGHTS_SUFFIX) and not is_file(inside):
            self._program, self._params = str(find_model(first)[0]), second
        elif is_folder(first):
            self._program, self._params = map(str, find_model(inside))
        elif os.path.exists(first):  # noqa: PTH110 (unlike Path, it bears a name that is too long)
            self._program, self._params = first, second
        else:
            raise missing("program file", first)

    def set_prog_file(self, path: AnyPath) -> None:
        self._program, self._buffers = _text(path), None

    def set_params_file(self, path: AnyPath) -> None:
        self._params, self._buffers = _text(path), None

    def set_model_buffer(
        self, program: bytes | str, program_size: int, params: bytes, params_size: int
    ) -> None:
        """Give the content of the two files, and not their names."""
        program = program.encode() if isinstance(program, str) else program
        for name, buffer, size in [
            ("program", program, program_size),
            ("params", params, params_size),
        ]:
            if not 0 <= size <= len(buffer):
                raise InvalidArgument(f"The {name} buffer has {len(buffer)} bytes, and not {size}.")
        ModelFiles.__init__(self)
        self._buffers = bytes(program[:program_size]), bytes(params[:params_size])

    def model_dir(self) -> str:
        return self._folder

    def prog_file(self) -> str:
        return self._program

    def params_file(self) -> str:
        return self._params

    def model_from_memory(self) -> bool:
        return self._buffers is not None

    def _load(self) -> Graph:
        """The model, once its files are checked and all its ops are known to us."""
        if self._buffers:
            graph, name = _from_buffers(*self._buffers), "The model in memory"
        elif self._program or self._folder:
            program, params = Path(self._program), Path(self._params)
            if not (self._program and self._params):
                program, beside_it = find_model(self._program or self._folder)
                params = params if self._params else beside_it
            graph, name = load_model(program, params), str(program)
        else:
            raise InvalidArgument("This Config names no model. Use Config(program, params).")
        require_supported(graph, name)
        return graph


def _from_buffers(program: bytes, params: bytes) -> Graph:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "program"), Path(folder, f"params{WEIGHTS_SUFFIX}")
        for path, content in zip(paths, (program, params), strict=True):
            path.write_bytes(content)
        try:
            return load_model(*paths)
        except BadFile as error:
            kind, _, cause = error.args
            raise BadFile(kind, "given to set_model_buffer", cause) from None


def _text(path: AnyPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InvalidType(f"Config: a path must be a str, and this is a {type(path).__name__}.")
    return os.fspath(path)
