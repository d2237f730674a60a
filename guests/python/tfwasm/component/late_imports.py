"""Loads at build time the modules that code would first import during a call, when their files are gone."""

import ast
import codecs
import dis
import encodings
import linecache
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from encodings.aliases import aliases
from importlib import import_module
from importlib.util import resolve_name
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType

from .tracebacks import PROJECT, SDK

_STANDARD_LIBRARY = "/python/"
_NOT_THE_PLUGINS = (_STANDARD_LIBRARY, "/world/", "/bundled/", SDK)

# What C code imports on first use, by the name that leads to it.
_HIDDEN_IMPORTS = {"strptime": "_strptime"}
_UNALIASED_CODECS = {"idna", "punycode", "raw_unicode_escape", "unicode_escape"}


def load_late_imports() -> None:
    """Loads all that the plugin and its packages import, then what the standard functions that they name do."""
    done: set[str] = set()
    used: list[object] = []
    while pending := [name for name in sys.modules if name not in done]:
        done.update(pending)
        for module in map(sys.modules.__getitem__, pending):
            file = getattr(module, "__file__", None) or ""
            if file.endswith(".py") and not file.startswith(_NOT_THE_PLUGINS):
                used.extend(scan(module, file, authored=file.startswith(PROJECT)))
    _follow_standard(used)


def scan(module: ModuleType, file: str, *, authored: bool) -> Iterator[object]:
    """Loads the imports and encodings that a file names, and yields what it takes from those modules."""
    tree = ast.parse("".join(linecache.getlines(file)))
    # The author's lines stay in the cache, for tracebacks.
    if not authored:
        linecache.cache.pop(file, None)
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Name(id=name) | ast.alias(name=name):
                names.add(name)
            case ast.Constant(value=str(text)) if len(text) < 20 and text.isascii():
                _load_codec(encodings.normalize_encoding(text.lower()))
    hidden = [(_HIDDEN_IMPORTS[name], False) for name in names & _HIDDEN_IMPORTS.keys()]
    for name, needed in [*_imports(tree, module.__package__ or "", needed=authored), *hidden]:
        try:
            yield from _members(import_module(name), names)
        except Exception as failure:
            if needed:
                raise ImportError(f"{file.removeprefix(PROJECT)} imports {name}, which fails: {failure}") from failure


def _load_codec(name: str) -> None:
    if name in aliases or name in aliases.values() or name in _UNALIASED_CODECS:
        with suppress(LookupError):
            codecs.lookup(name)


def _imports(node: ast.AST, package: str, *, needed: bool) -> Iterator[tuple[str, bool]]:
    """The modules that code may import, and for each whether the code has no plan for its absence."""
    match node:
        case ast.Import():
            yield from ((alias.name, needed) for alias in node.names)
        case ast.ImportFrom():
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield parent, needed
            yield from ((f"{parent}.{alias.name}", False) for alias in node.names if alias.name != "__main__")
        case ast.Call(func=ast.Attribute(attr="import_module"), args=[ast.Constant(value=str(name))]):
            yield name, False
        case ast.If() if ast.unparse(node.test).endswith(("== '__main__'", "TYPE_CHECKING")):
            node = ast.Module(node.orelse, [])
        case ast.Try():
            needed = False
        case ast.If() if "sys." in ast.unparse(node.test):
            needed = False
    for child in ast.iter_child_nodes(node):
        yield from _imports(child, package, needed=needed)


def _members(owner: ModuleType, names: Iterable[str]) -> list[object]:
    return [vars(owner)[name] for name in names if name in vars(owner)]


def _follow_standard(pending: list[object]) -> None:
    """Loads what some standard functions and classes import, along with their helpers in the same module.

    Loading all that their modules import would add megabytes, which every start of the plugin reads.
    """
    seen: set[int] = set()
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, (MethodType, classmethod, staticmethod)):
            pending.append(item.__func__)
        elif isinstance(item, type):
            pending.extend([*vars(item).values(), *item.__bases__])
        elif isinstance(item, FunctionType) and item.__code__.co_filename.startswith((_STANDARD_LIBRARY, "<frozen")):
            for code in _codes(item.__code__):
                helpers = (item.__globals__.get(name) for name in code.co_names)
                pending.extend(helper for helper in helpers if getattr(helper, "__module__", "") == item.__module__)
                _load_imports_in(code, item.__globals__.get("__package__") or "")


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _load_imports_in(code: CodeType, package: str) -> None:
    if dis.opmap["IMPORT_NAME"] not in code.co_code[::2]:
        return
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for (level, members), step in zip(pairwise(steps), steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                __import__(step.argval, {"__package__": package}, None, members.argval or (), level.argval)
