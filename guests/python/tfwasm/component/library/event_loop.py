"""An event loop with no sockets and no threads. It waits through the host, so Ctrl-C ends a sleep."""

import math
import time
from asyncio import BaseEventLoop, Future
from collections.abc import Callable
from typing import Any

from ...clients import Replacements
from ...host import Host


class _Loop(BaseEventLoop):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host, self._selector = host, self
        self._skipped = 0.0

    def time(self) -> float:
        return time.monotonic() + self._skipped

    def select(self, seconds: float | None) -> list[object]:
        if seconds is None:
            raise RuntimeError("every asyncio task is waiting, and none can wake another")
        if seconds > 0:
            due = self.time() + seconds
            self._host.sleep(math.ceil(seconds * 1000))
            # The clock of a pure call stands still, and a replay skips its waits.
            self._skipped += max(0, due - self.time())
        return []

    def run_in_executor(self, executor: object, func: Callable[..., Any], *args: Any) -> Future[Any]:  # type: ignore[override]
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as failure:  # noqa: BLE001
            future.set_exception(failure)
        return future

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def asyncio(module: Any, host: Host) -> Replacements:
    return [(module.events._get_event_loop_policy(), "_loop_factory", lambda: _Loop(host))]
