"""Loads at build time the modules that code would first import during a call, when their files are gone."""

import ast
import dis
import gc
import linecache
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import resolve_name
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType

from .tracebacks import PROJECT, SDK, shown

_STANDARD_LIBRARY = "/python/"
_NOT_PACKAGES = (_STANDARD_LIBRARY, "/world/", "/bundled/", PROJECT)

# What C code imports on first use, by the name that leads to it.
_HIDDEN_IMPORTS = {"strptime": "_strptime"}

# What these would import makes connections, which the host does in their place.
_REPLACED = {"httpx._transports.default", "httpx._config"}


def load_late_imports() -> None:
    """Loads all that the plugin and its packages import, then what the standard functions that they name do."""
    done = set(_REPLACED)
    used: list[object] = []
    while pending := [name for name in sys.modules if name not in done]:
        done.update(pending)
        packages = set()
        for module in map(sys.modules.__getitem__, pending):
            file = getattr(module, "__file__", None) or ""
            if file.startswith(PROJECT) and not file.startswith(SDK):
                used.extend(scan(module, file))
            elif file.endswith(".py") and not file.startswith(_NOT_PACKAGES):
                packages.add(file)
                used.extend(part for value in vars(module).values() for part in (value, type(value)))
        # Parsing a package's files again would leave megabytes of spent memory in the snapshot.
        for item in gc.get_objects() if packages else ():
            if type(item) is FunctionType and item.__code__.co_filename in packages:
                used.extend(scan_function(item))
    _follow_standard(used)


def scan(module: ModuleType, file: str) -> Iterator[object]:
    """Loads the imports that an author's file names, and yields what it takes from those modules."""
    # The lines stay in the cache, for tracebacks.
    tree = ast.parse("".join(linecache.getlines(file)))
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Name(id=name) | ast.alias(name=name):
                names.add(name)
    hidden = [(_HIDDEN_IMPORTS[name], False) for name in names & _HIDDEN_IMPORTS.keys()]
    for name, needed in [*_imports(tree, module.__package__ or "", needed=True), *hidden]:
        try:
            yield from _members(import_module(name), names)
        except Exception as failure:
            if needed:
                failure.add_note(f"{shown(file)} imports {name}: ")
                raise


def scan_function(function: FunctionType) -> Iterator[object]:
    """As `scan`, from compiled code. An import that fails is left for the package to handle."""
    for code in _codes(function.__code__):
        names = code.co_names
        for name in _HIDDEN_IMPORTS.keys() & names:
            import_module(_HIDDEN_IMPORTS[name])
        found = _load_imports_in(code, function.__globals__.get("__package__") or "")
        found += [function.__globals__.get(name) for name in names]
        # As deep as `urllib.request.urlopen`.
        for _ in range(2):
            found = [member for owner in found if isinstance(owner, ModuleType) for member in _members(owner, names)]
            yield from found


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


def _load_imports_in(code: CodeType, package: str) -> list[object]:
    loaded: list[object] = []
    if dis.opmap["IMPORT_NAME"] not in code.co_code[::2] and "import_module" not in code.co_names:
        return loaded
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("EXTENDED_ARG", "PUSH_NULL", "NOP")]
    for (first, second), step in zip(pairwise(steps), steps[2:], strict=False):
        with suppress(Exception):
            if step.opname == "IMPORT_NAME":
                loaded.append(
                    __import__(step.argval, {"__package__": package}, None, second.argval or (), first.argval)
                )
            elif first.argval == "import_module" and second.opname == "LOAD_CONST":
                loaded.append(import_module(second.argval))
    return loaded
