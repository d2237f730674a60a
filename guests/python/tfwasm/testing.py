"""Runs a plugin's logic under `unittest` or `pytest`, against scripted HTTP replies.

Requests must come in the scripted order. One that was not expected fails the test, and so does one that never
came. Waits take no time.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field
from typing import Any, Self, TypeVar

from . import dispatch, exact
from .context import Context, load
from .errors import Error
from .host import Level, Paging, Request, Setback
from .http import GONE, Gone
from .plugin import DataSource, Function, Resource
from .schema import Model, attributes, keys

M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=Resource)
D = TypeVar("D", bound=DataSource)

# Stands in for the operation's timeout, so that an endless poll ends.
_MAX_WAITS = 10_000


@dataclass
class Exchange:
    """A request that the plugin must make, and its reply."""

    method: str
    url: str
    sent_json: object
    sent_headers: Mapping[str, str]
    status: int = 204
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    failure: str | None = None
    breakage: str | None = None

    def reply(
        self, status: int, json: object = MISSING, *, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> None:
        """Replies with JSON, with any other `body`, or with none."""
        self.status = status
        self.body = body if json is MISSING else exact.dumps(json, api=True).encode()
        self.headers = [(name.lower(), value) for name, value in (headers or {}).items()]
        if not 200 <= status < 300:
            self.failure = f"{self.method} {self.url} answered {status}: {self.body.decode(errors='replace')}"

    def fail(self, message: str) -> None:
        """Gives no response, as when the connection breaks."""
        self.breakage = message


def _plain(value: object) -> Any:
    return exact.loads(exact.dumps(value, api=True))


def _require(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{what} is {actual!r}, but the script has {expected!r}")


@dataclass
class Seen:
    """What the plugin has told the host, other than through HTTP."""

    checkpoints: list[dict[str, Any]] = field(default_factory=list)
    private: bytes = b""
    locks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    concealed: list[str] = field(default_factory=list)
    idempotency_header: str | None = None
    waits: int = 0


class _ScriptedHost:
    def __init__(self, seen: Seen, settings: str, endpoint: str) -> None:
        self.script: deque[Exchange] = deque()
        self._seen, self._settings, self._endpoint = seen, settings, endpoint

    def settings(self) -> str:
        return self._settings

    def endpoint(self) -> str:
        return self._endpoint

    def get_private(self) -> bytes:
        return self._seen.private

    def set_private(self, data: bytes) -> None:
        self._seen.private = data

    def checkpoint(self, state: str) -> None:
        self._seen.checkpoints.append(exact.loads(state))

    def lock(self, name: str) -> None:
        self._seen.locks.append(name)

    def warn(self, message: str, path: str | None) -> None:
        self._seen.warnings.append(message)

    def conceal(self, secret: str) -> None:
        self._seen.concealed.append(secret)

    def resolve_file(self, file: str, write: bool) -> str:
        return file

    def log(self, level: Level, message: str) -> None:
        print(f"{level}: {message}")

    def backoff(self, attempt: int) -> None:
        self.sleep(0)

    def sleep(self, milliseconds: int) -> None:
        self._seen.waits += 1
        if self._seen.waits > _MAX_WAITS:
            raise Error("timed out")

    def idempotency_header(self, name: str) -> None:
        self._seen.idempotency_header = name

    def send(self, request: Request, setback: Setback | None) -> Exchange:
        line = f"{request.method} {request.url}"
        if not self.script:
            raise AssertionError(f"an unexpected request came: {line}")
        expected = self.script.popleft()
        _require("the request", line, f"{expected.method} {expected.url}")
        for name, value in expected.sent_headers.items():
            _require(f"the header {name} of {line}", dict(request.headers).get(name.lower()), value)
        if expected.sent_json is not MISSING:
            _require(f"the body of {line}", exact.loads(request.body.decode() or "null"), _plain(expected.sent_json))
        if expected.breakage:
            raise Error(expected.breakage)
        return expected

    def pages(self, request: Request, items: str, paging: Paging) -> Iterator[str]:
        reply = self.send(request, None)
        found = None if reply.failure else exact.member(exact.loads(reply.body.decode("utf-8-sig")), exact.steps(items))
        if not isinstance(found, list):
            raise Error(reply.failure or f"the page has no array at {items!r}")
        yield exact.dumps(found)


def _whole(model: Model) -> dict[str, Any]:
    """Unlike the state, a plan has the write-only attributes."""
    return {attribute.name: _nested(getattr(model, attribute.member)) for attribute in attributes(type(model))}


def _nested(value: object) -> object:
    if isinstance(value, list):
        return [_nested(item) for item in value]
    if isinstance(value, dict):
        return {name: _nested(item) for name, item in value.items()}
    return _whole(value) if isinstance(value, Model) else value


def _key(state: Model) -> str:
    return exact.dumps({key.name: getattr(state, key.member) for key in keys(type(state))})


def _result(model: type[M], state: str) -> M:
    return load(model, exact.loads(state), "the result")


class Mock:
    """Stands in for the host. Use it in a `with` block, which checks that the whole script was played."""

    def __init__(self, *, settings: Model | None = None, endpoint: str = "https://api.test") -> None:
        self.seen = Seen()
        self._host = _ScriptedHost(self.seen, exact.dumps(_whole(settings) if settings else {}), endpoint)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if unused := [f"{step.method} {step.url}" for step in self._host.script if failure is None]:
            raise AssertionError(f"expected requests never came: {unused}")

    def expect(
        self, method: str, url: str, *, json: object = MISSING, headers: Mapping[str, str] | None = None
    ) -> Exchange:
        """Scripts the next request, with its URL as the plugin sends it. A paged list is one exchange."""
        self._host.script.append(Exchange(method, url, json, headers or {}))
        return self._host.script[-1]

    def context(self) -> Context:
        """A context with no object, for calling hooks and helpers directly."""
        return Context(self._host)

    def create(self, plan: R) -> R:
        text = exact.dumps(_whole(plan))
        return _result(type(plan), dispatch.create(self._host, type(plan), text, text))

    def read(self, prior: R) -> R | Gone:
        state = dispatch.read(self._host, type(prior), _key(prior), exact.dumps(prior))
        return GONE if state is None else _result(type(prior), state)

    def import_(self, model: type[R], **key: object) -> R | Gone:
        """Reads an object of which only the key is known."""
        state = dispatch.read(self._host, model, exact.dumps(key), None)
        return GONE if state is None else _result(model, state)

    def update(self, prior: R, **changes: object) -> R:
        before = _whole(prior)
        after = before | {name.removesuffix("_"): _nested(value) for name, value in changes.items()}
        changed, plan = [f"/{name}" for name in after if after[name] != before[name]], exact.dumps(after)
        state = dispatch.update(self._host, type(prior), _key(prior), exact.dumps(prior), plan, plan, changed)
        return _result(type(prior), state)

    def delete(self, prior: Resource) -> None:
        dispatch.delete(self._host, type(prior), _key(prior), exact.dumps(prior))

    def look_up(self, query: D) -> D:
        return _result(type(query), dispatch.look_up(self._host, type(query), exact.dumps(query)))

    def call(self, function: Callable[..., object], *arguments: object) -> Any:
        """Calls a function through JSON, as Terraform would."""
        return exact.loads(dispatch.invoke(Function(function), [exact.dumps(argument) for argument in arguments]))
