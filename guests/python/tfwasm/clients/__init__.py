"""Leads Python's HTTP clients to the host. Each is adapted as it is imported, so a plugin holds only those it uses.

The clients keep their own redirects, cookies, retries and exceptions. Connections, TLS, proxies, compression and
timeouts are the host's.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from ..host import Host

Replacements = list[tuple[object, str, object]]
"""Each is an owner, the name of its attribute, and the new value."""

CLIENTS = {
    "http.client": f"{__name__}.connections:http_client",
    "urllib3.connection": f"{__name__}.connections:urllib3",
    "requests.adapters": f"{__name__}.connections:requests",
    "httpx._transports.default": f"{__name__}.transports:httpx",
}


class Adapters:
    """Adapts modules, now or once they are imported. `table` names the function that gives each one's replacements."""

    def __init__(self, table: Mapping[str, str], host: Host) -> None:
        self._table, self._host = table, host
        self._replaced: Replacements = []

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        for name in [name for name in self._table if name in sys.modules]:
            self._adapt(sys.modules[name])

    def remove(self) -> None:
        sys.meta_path.remove(self)
        while self._replaced:
            setattr(*self._replaced.pop())

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in self._table else None
        if spec is None:
            return None
        run = spec.loader.exec_module

        def run_and_adapt(module: ModuleType) -> None:
            run(module)
            self._adapt(module)

        spec.loader.exec_module = run_and_adapt
        found: ModuleSpec = spec
        return found

    def _adapt(self, module: ModuleType) -> None:
        source, function = self._table[module.__name__].split(":")
        adapter: Callable[[ModuleType, Host], Replacements] = getattr(import_module(source), function)
        for owner, name, value in adapter(module, self._host):
            self._replaced.append((owner, name, getattr(owner, name, None)))
            setattr(owner, name, value)
