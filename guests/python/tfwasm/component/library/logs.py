"""`logging` writes to Terraform's log, at each record's own level."""

import time
from logging import DEBUG, ERROR, INFO, NOTSET, WARNING, Formatter, Handler, LogRecord, getLogger
from types import SimpleNamespace
from typing import Any

from ...clients import Replacements
from ...host import Host, Level
from .. import purity, snapshot
from ..tracebacks import PROJECT, explain

_LEVELS: list[tuple[int, Level]] = [(ERROR, "error"), (WARNING, "warn"), (INFO, "info"), (DEBUG, "debug")]


class _Formatter(Formatter):
    def formatException(self, ei: Any) -> str:
        return explain(ei[1]) if ei[1] else ""


class _ToHost(Handler):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.setFormatter(_Formatter())

    def emit(self, record: LogRecord) -> None:
        # A package's chatter holds whole URLs and bodies, so it takes a level set on its logger to let that through.
        is_wanted = record.pathname.startswith(PROJECT) or getLogger(record.name).getEffectiveLevel() != NOTSET
        if snapshot.building or not (is_wanted or record.levelno >= WARNING):
            return
        level: Level = next((level for least, level in _LEVELS if record.levelno >= least), "trace")
        try:
            self._host.log(level, self.format(record).encode(errors="replace").decode())
        except Exception as failure:  # noqa: BLE001
            self._host.log("error", f"a message could not be logged: {explain(failure)}")


def logging(module: Any, host: Host) -> Replacements:
    module.root.addHandler(_ToHost(host))
    module.root.setLevel(NOTSET)
    return [(module, "time", SimpleNamespace(**vars(time) | {"time_ns": purity.time_ns}))]
