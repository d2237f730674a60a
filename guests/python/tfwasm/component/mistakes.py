"""Why a plugin cannot be loaded, and what to do about it."""

import linecache
import os
import sys
from traceback import walk_tb

from .tracebacks import PROJECT, SDK, chain, explain, shown


def describe(failure: BaseException) -> str:
    if isinstance(failure, SyntaxError) and failure.filename:
        return _syntax(failure, failure.filename)
    *_, first = chain(failure)
    # A folder of type stubs beside native code passes for the module, and then lacks every name.
    if isinstance(first, ImportError) and first.name and _is_native(first.name):
        return f"{_place(failure)}{_native(first.name)}"
    if isinstance(first, ModuleNotFoundError) and first.name:
        return f"{_place(failure)}{_missing(first.name)}"
    *_, (last, _) = walk_tb(failure.__traceback__)
    if isinstance(failure, TypeError) and last.f_code.co_filename.startswith(SDK):
        return f"{_place(failure)}{failure}"
    return explain(failure)


def _syntax(failure: SyntaxError, file: str) -> str:
    text = f"{shown(file)}:{failure.lineno}: {type(failure).__name__}: {failure.msg}"
    line = (failure.text or linecache.getline(file, failure.lineno or 0)).rstrip()
    code = line.lstrip()
    column = max(0, (failure.offset or 1) - 1 - (len(line) - len(code)))
    return f"{text}\n    {code}\n    {' ' * column}^" if code else text


def _place(failure: BaseException) -> str:
    """The last of the author's lines on the way to a failure."""
    frames = [(frame.f_code.co_filename, number) for frame, number in walk_tb(failure.__traceback__)]
    own = [f"{shown(file)}:{line}: " for file, line in frames if file.startswith(PROJECT) and not file.startswith(SDK)]
    return "".join([*own, *getattr(failure, "__notes__", ())][-1:])


def _missing(module: str) -> str:
    if module.partition(".")[0] in sys.stdlib_module_names:
        return f"a plugin's standard library lacks {module}, which this needs. Use code that does without it"
    return f"there is no module {module}. Add its package to the dependencies in pyproject.toml"


def _native(module: str) -> str:
    if module.startswith("pydantic_core."):
        return "pydantic 2 is native code, which a plugin cannot hold. Use tfwasm.Model, or depend on `pydantic<2`"
    return f"{module} is native code, which a plugin cannot hold. Use a package in pure Python, or one built for WASI"


def _is_native(module: str) -> bool:
    """Whether it is there only as code for another platform. With a source file beside it, that is merely faster."""
    parent, _, name = module.rpartition(".")
    folders = [folder for root in sys.path if os.path.isdir(folder := os.path.join(root, *parent.split(".")))]
    files = [file for folder in folders for file in os.listdir(folder)]
    compiled = [file for file in files if file.startswith(f"{name}.") and file.endswith((".so", ".pyd"))]
    return f"{name}.py" not in files and any("wasi" not in file for file in compiled)
