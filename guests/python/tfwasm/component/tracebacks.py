"""Tracebacks that point at the author's code. The standard formatter would look for files that are not there."""

import linecache
from traceback import walk_tb

# Where componentize-py mounts the plugin's folder while it builds.
PROJECT = "/0/"
SDK = __file__.removesuffix("component/tracebacks.py")

_MAX_FRAMES = 20


def explain(failure: BaseException) -> str:
    """The exception, then its frames and those of its causes."""
    parts, seen = [], set()
    cause: BaseException | None = failure
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        parts.append(_one(cause))
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\n\nCaused by ".join(parts)


def _one(failure: BaseException) -> str:
    text = f"{type(failure).__name__}: {failure}".removesuffix(": ")
    if isinstance(failure, ModuleNotFoundError):
        text += ". A plugin holds only the modules that its build finds, so import this one at the top of a file"
    frames = []
    for frame, number in walk_tb(failure.__traceback__):
        file = frame.f_code.co_filename
        if not file.startswith((SDK, "<frozen importlib")):
            line = linecache.getline(file, number).strip()
            place = f'  File "{file.removeprefix(PROJECT)}", line {number}, in {frame.f_code.co_name}'
            frames.append(f"{place}\n    {line}" if line else place)
    return "\n".join([text, "", "Traceback (most recent call last):", *frames[-_MAX_FRAMES:]]) if frames else text
