"""Every text encoding, since a reply can name any. Each stays compressed until a call asks for it."""

import encodings
import os
import re
import sys
import zlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# What some of them import.
_HELPERS = ("base64", "quopri", "stringprep")

# The tables name each character in a comment, which is most of their size.
_TABLE_COMMENT = re.compile(rb"(?m)\s#\s+(0x[0-9A-Fa-f]+ -> )?[A-Z][-A-Z0-9 ]*$")


class Encodings:
    def __init__(self) -> None:
        folder = encodings.__path__[0]
        files = {f"encodings.{name[:-3]}": f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(".py")}
        files |= {name: f"{os.path.dirname(folder)}/{name}.py" for name in _HELPERS}
        self._sources = {}
        for name in sorted(files.keys() - sys.modules.keys()):
            with open(files[name], "rb") as file:
                self._sources[name] = files[name], zlib.compress(_TABLE_COMMENT.sub(b"", file.read()))

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self._sources else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file, source = self._sources[module.__name__]
        exec(compile(zlib.decompress(source), file, "exec"), vars(module))  # noqa: S102
