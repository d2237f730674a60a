"""Tracebacks that point at the author's code. The standard formatter would look for files that are not there."""

import linecache
import re
from collections.abc import Iterator
from traceback import walk_tb

from ..errors import Error, NoReply

# Where componentize-py mounts the plugin's folder while it builds.
PROJECT = "/0/"
SDK = __file__.removesuffix("component/tracebacks.py")

_MAX_FRAMES = 20


def shown(file: str) -> str:
    """A file's path from the project, or from the folder of packages that holds it."""
    return re.sub(r"^/(\d+|python)/", "", file)


def chain(failure: BaseException) -> Iterator[BaseException]:
    """An exception, then its causes."""
    seen = set()
    cause: BaseException | None = failure
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)


def host_failure(failure: BaseException) -> BaseException | None:
    """The host's own error, if an HTTP client has only passed it on as one of its own."""
    if isinstance(failure, Error) or type(failure).__module__ == "builtins":
        return None
    files = [frame.f_code.co_filename for frame, _ in walk_tb(failure.__traceback__)]
    if any(file.startswith(PROJECT) and not file.startswith(SDK) for file in files[-1:]):
        return None
    return next((cause.__cause__ for cause in chain(failure) if isinstance(cause, NoReply)), None)


def explain(failure: BaseException) -> str:
    """The exception, then its frames and those of its causes."""
    return "\n\nCaused by ".join(map(_one, chain(failure)))


def _one(failure: BaseException) -> str:
    text = f"{type(failure).__name__}: {failure}".removesuffix(": ")
    if isinstance(failure, ModuleNotFoundError):
        text += ". A plugin holds only the modules that its build finds, so import this one at the top of a file"
    frames = []
    for frame, number in walk_tb(failure.__traceback__):
        file = frame.f_code.co_filename
        if not file.startswith((SDK, "<frozen importlib")):
            line = linecache.getline(file, number).strip()
            place = f'  File "{shown(file)}", line {number}, in {frame.f_code.co_name}'
            frames.append(f"{place}\n    {line}" if line else place)
    return "\n".join([text, "", "Traceback (most recent call last):", *frames[-_MAX_FRAMES:]]) if frames else text
