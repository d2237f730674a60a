"""`zoneinfo` reads the time zones that `tfwasm build` supplies."""

import zlib
from io import BytesIO
from typing import Any

from ...clients import Replacements
from ...host import Host
from ..tracebacks import PROJECT


def zoneinfo(module: Any, host: Host) -> Replacements:
    zones = {}
    # A line with a zone's name and size, then its TZif data.
    with open(f"{PROJECT}build/zones", "rb") as file:
        while line := file.readline():
            name, size = line.decode().split()
            zones[name] = zlib.compress(file.read(int(size)))

    def load(key: str) -> BytesIO:
        if key not in zones:
            raise module.ZoneInfoNotFoundError(f"No time zone found with key {key}")
        return BytesIO(zlib.decompress(zones[key]))

    module.reset_tzpath([])
    return [(module._common, "load_tzdata", load), (module, "available_timezones", lambda: set(zones))]
