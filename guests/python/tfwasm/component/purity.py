"""The host ends a pure call that asks for the date, so the SDK must know not to."""

import time

_is_pure = False


def begin() -> None:
    """Says that this call is pure. An instance serves one call."""
    global _is_pure
    _is_pure = True


def time_ns() -> int:
    return 0 if _is_pure else time.time_ns()
