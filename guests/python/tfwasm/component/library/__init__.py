"""Makes good what the standard library lacks in WebAssembly, or would read from a file during a call."""

import sys
from typing import Any, cast

from ...clients import CLIENTS, Adapters
from ...host import Host
from . import ssl
from .encodings import Encodings

_ADAPTED = {
    "asyncio": f"{__name__}.event_loop:asyncio",
    "hashlib": f"{__name__}.pbkdf2:hashlib",
    "logging": f"{__name__}.logs:logging",
    "zoneinfo": f"{__name__}.zones:zoneinfo",
}


def install(host: Host) -> None:
    # `tfwasm build` takes SQLite's code out, so importing it must fail.
    sys.modules["_sqlite3"] = cast(Any, None)
    sys.modules["ssl"] = ssl
    sys.meta_path.insert(0, Encodings())
    Adapters(CLIENTS | _ADAPTED, host).install()
