"""Runs a plugin's logic under `unittest` or `pytest`, against scripted HTTP replies.

Requests must come in the scripted order. One that was not expected fails the test, and so does one that never
came. Waits take no time.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field
from typing import Any, Self, TypeVar

from . import dispatch, exact
from .capabilities import Action, DataSource, Ephemeral, Function, Resource, Session, Subject
from .clients import CLIENTS, Adapters
from .context import Context, load
from .errors import Error, pointer, token
from .hooks import Partial, Planned
from .host import Level, Listing, Paging, Reply, Request, Setback
from .http import GONE, Gone
from .schema import Model, attributes, keys

M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=Resource)
D = TypeVar("D", bound=DataSource)
E = TypeVar("E", bound=Ephemeral)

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
    progress: list[str] = field(default_factory=list)
    idempotency_header: str | None = None
    renew_in: int | None = None
    waits: int = 0


class _ScriptedHost:
    def __init__(self, seen: Seen, settings: str, endpoint: str, stand_ins: Mapping[str, str]) -> None:
        self.script: deque[Exchange] = deque()
        self.session_data: object = None
        self._seen, self._settings, self._endpoint, self._stand_ins = seen, settings, endpoint, stand_ins

    def settings(self) -> str:
        return self._settings

    def endpoint(self) -> str:
        return self._endpoint

    def session(self) -> str:
        if self.session_data is None:
            raise AssertionError("there is no session: call `log_in` first, or give the Mock a `session`")
        return exact.dumps(self.session_data)

    def stand_in(self, name: str) -> str | None:
        return self._stand_ins.get(name)

    def get_private(self) -> bytes:
        return self._seen.private

    def set_private(self, data: bytes) -> None:
        self._seen.private = data

    def checkpoint(self, state: str) -> None:
        self._seen.checkpoints.append(exact.loads(state))

    def lock(self, name: str) -> None:
        self._seen.locks.append(name)

    def note(self, fact: str) -> None:
        """As under `tfwasm test`, none is kept."""

    def is_noted(self, fact: str) -> bool:
        return False

    def listed_in(self, listing: Listing) -> None:
        """One read never uses a list."""

    def warn(self, message: str, path: str | None) -> None:
        self._seen.warnings.append(message)

    def progress(self, message: str) -> None:
        self._seen.progress.append(message)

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

    def _line(self, request: Request | Exchange) -> str:
        return f"{request.method} {request.url.removeprefix(self._endpoint.rstrip('/') + '/')}"

    def send(self, request: Request) -> Exchange:
        line = self._line(request)
        if not self.script:
            raise AssertionError(f"an unexpected request came: {line}")
        expected = self.script.popleft()
        _require("the request", line, self._line(expected))
        for name, value in expected.sent_headers.items():
            _require(f"the header {name} of {line}", dict(request.headers).get(name.lower()), value)
        if expected.sent_json is not MISSING:
            sent = exact.loads(request.body.decode() or "null")
            _require(f"the body of {line}", sent, exact.plain(expected.sent_json))
        if expected.breakage:
            raise Error(expected.breakage)
        return expected

    def resend(self, request: Request, setback: Setback) -> Exchange:
        return self.send(request)

    query_page = send

    def read_page(self, request: Request, reply: Reply, items: str, paging: Paging) -> tuple[str, None]:
        found = None if reply.failure else exact.member(exact.loads(reply.body.decode("utf-8-sig")), exact.steps(items))
        if not isinstance(found, list):
            raise Error(reply.failure or f"the page has no array at {items!r}")
        return exact.dumps(found), None


def _whole(model: Model) -> dict[str, Any]:
    """Unlike the state, a plan has the write-only attributes."""
    return {attribute.name: _nested(getattr(model, attribute.member)) for attribute in attributes(type(model))}


def _nested(value: object) -> object:
    if isinstance(value, list):
        return [_nested(item) for item in value]
    if isinstance(value, dict):
        return {name: _nested(item) for name, item in value.items()}
    return _whole(value) if isinstance(value, Model) else value


def _differences(before: object, after: object, path: str = "") -> list[str]:
    """As for the host, a list or a set is one value."""
    if not isinstance(before, dict) or not isinstance(after, dict):
        return [] if before == after else [path]
    inner = (_differences(before.get(name), after.get(name), path + token(name)) for name in before | after)
    return [path for paths in inner for path in paths]


def _key(state: Model) -> str:
    return exact.dumps({key.name: getattr(state, key.member) for key in keys(type(state))})


def _partial(config: Model, unknown: Sequence[str]) -> Partial:
    """`unknown` names attributes."""
    return Partial(exact.dumps(_whole(config) | dict.fromkeys(unknown)), [pointer(name) for name in unknown])


def _result(model: type[M], state: str) -> M:
    return load(model, exact.loads(state), "the result")


class Mock:
    """Stands in for the host. Use it in a `with` block, which checks that the whole script was played.

    Within that block the script also answers `requests`, `httpx` and `urllib`.
    """

    def __init__(
        self,
        *,
        settings: Model | None = None,
        endpoint: str = "https://api.test",
        stand_ins: Mapping[str, str] | None = None,
        session: object = None,
    ) -> None:
        self.seen = Seen()
        written = exact.dumps(_whole(settings) if settings else {})
        self._host = _ScriptedHost(self.seen, written, endpoint, stand_ins or {})
        self._host.session_data = session
        self._adapters = Adapters(CLIENTS, self._host)

    def __enter__(self) -> Self:
        self._adapters.install()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._adapters.remove()
        if unused := [f"{step.method} {step.url}" for step in self._host.script if failure is None]:
            raise AssertionError(f"expected requests never came: {unused}")

    def expect(
        self, method: str, url: str, *, json: object = MISSING, headers: Mapping[str, str] | None = None
    ) -> Exchange:
        """Scripts the next request, whose URL is absolute or under the endpoint. A paged list is one exchange."""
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
        changed, plan = _differences(before, after), exact.dumps(after)
        state = dispatch.update(self._host, type(prior), _key(prior), exact.dumps(prior), plan, plan, changed)
        return _result(type(prior), state)

    def delete(self, prior: Resource) -> None:
        dispatch.delete(self._host, type(prior), _key(prior), exact.dumps(prior))

    def look_up(self, query: D) -> D:
        return _result(type(query), dispatch.look_up(self._host, type(query), exact.dumps(query)))

    def list_objects(self, model: type[R], query: Model | None = None, *, limit: int = 100) -> list[tuple[str, R]]:
        """Each object, after what `terraform query` calls it."""
        found = dispatch.find(self._host, model, exact.dumps(query or {}), limit)
        return [(name, _result(model, state)) for name, state in found]

    def open(self, config: E) -> E:
        value, self.seen.renew_in = dispatch.open_(self._host, type(config), exact.dumps(_whole(config)))
        return _result(type(config), value)

    def renew(self, model: type[Ephemeral]) -> None:
        self.seen.renew_in = dispatch.renew(self._host, model)

    def close(self, model: type[Ephemeral]) -> None:
        dispatch.close(self._host, model)

    def invoke(self, config: Action) -> None:
        dispatch.act(self._host, type(config), exact.dumps(_whole(config)))

    def log_in(self, step: Callable[[Context], Session]) -> Session:
        """Runs a login step, and keeps its data as the session."""
        session = dispatch.log_in(self._host, step)
        self._host.session_data = session.data
        return session

    def validate(self, config: Subject, *, unknown: Sequence[str] = ()) -> list[Error]:
        return list(config.validate_config(_partial(config, unknown)) or ())

    def plan(self, plan: R, *, prior: R | None = None, unknown: Sequence[str] = ()) -> Planned:
        """Runs `adjust_plan`, and returns its edits."""
        planned = Planned(_partial(plan, unknown), _partial(plan, unknown))
        plan.adjust_plan(planned, Context(self._host, prior=None if prior is None else exact.dumps(prior)))
        return planned

    def call(self, function: Callable[..., object], *arguments: object) -> Any:
        """Calls a function through JSON, as Terraform would."""
        return exact.loads(dispatch.invoke(Function(function), [exact.dumps(argument) for argument in arguments]))
