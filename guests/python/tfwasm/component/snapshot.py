"""Readies the interpreter for its snapshot, after which no module can be loaded and no file of the build read."""

import codecs
import gc
import importlib
import random
import sys
from typing import Any

from ..host import Host
from ..plugin import Plugin
from . import library, mistakes
from .late_imports import load_late_imports
from .tracebacks import PROJECT

building = True


def load_plugin(host: Host) -> Plugin:
    # Cached bytecode would miss an edit made within the same second.
    sys.dont_write_bytecode = True
    library.install(host)
    _seed_on_first_use()
    try:
        found = getattr(importlib.import_module("plugin"), "plugin", None)
        if not isinstance(found, Plugin):
            raise TypeError('plugin.py must define `plugin = Plugin("name", version="0.1.0", ...)`')
        load_late_imports()
    except BaseException as failure:
        # `tfwasm build` shows this in place of the tool's own report.
        with open(f"{PROJECT}build/mistake.txt", "w", encoding="utf-8", errors="replace") as report:
            report.write(mistakes.describe(failure))
        raise
    codecs.lookup("utf-8-sig")
    return found


def finish() -> None:
    global building
    building = False
    # `tfwasm build` reuses this build only if it can watch every folder that gave a module. They are numbered.
    folders = {
        str(getattr(module, "__file__", "")).partition("/")[2].partition("/")[0] for module in sys.modules.values()
    }
    with open(f"{PROJECT}build/last-folder.txt", "w") as report:
        report.write(str(max(int(folder) for folder in folders if folder.isdecimal())))
    # A collection would otherwise write to every object of the snapshot, and so copy all of its pages.
    gc.collect()
    gc.freeze()


def _seed_on_first_use() -> None:
    """Makes an unseeded generator fetch its seed in the call that uses it, and only there.

    A seed from the build would repeat in every call, and one fetched at the start of a call would fail a function.
    """
    generator: Any = random.Random
    seed, setstate = generator.seed, generator.setstate

    def lazy_seed(self: Any, a: Any = None, version: int = 2) -> None:
        self._unseeded = a is None
        if a is not None:
            seed(self, a, version)

    def restore(self: Any, state: Any) -> None:
        self._unseeded = False
        setstate(self, state)

    def seeding(draw: Any) -> Any:
        def method(self: Any, *arguments: Any) -> Any:
            if self._unseeded:
                seed(self)
                self._unseeded = building
            return draw(self, *arguments)

        return method

    generator._unseeded, generator.seed, generator.setstate = True, lazy_seed, restore
    for name in ("random", "getrandbits", "getstate"):
        setattr(generator, name, seeding(getattr(generator, name)))
    shared = vars(random)["_inst"]
    for name in ("seed", "setstate", "random", "getrandbits", "getstate"):
        setattr(random, name, getattr(shared, name))
