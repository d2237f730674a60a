"""The call in progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import count
from typing import Any, TypeVar, Unpack

from . import exact, http, patch
from .errors import Misfit, pointer
from .hooks import touches
from .host import Host, Level, Listing, Paging, Reply, Request
from .http import GONE, MISSING_STATUSES, Gone, HttpError, Options, Response, Segment
from .kinds import Source, members
from .schema import Model, attributes, check_recognised, type_of

T = TypeVar("T")
M = TypeVar("M", bound=Model)


def load(kind: type[T], value: Any, subject: str) -> T:
    """Reads a value that Terraform holds."""
    try:
        loaded: T = type_of(kind).load(value, Source.STATE)
    except Misfit as problem:
        raise problem.about(subject, at=problem.path if subject == "the configuration" else None) from None
    return loaded


class Context:
    """The way to the host: HTTP, settings, what is known of the object, waiting and messages."""

    def __init__(
        self,
        host: Host,
        known: Model | None = None,
        *,
        prior: str | None = None,
        config: str | None = None,
        changed: Sequence[str] = (),
        creating: bool = False,
    ) -> None:
        self._host, self._known, self._prior, self._config = host, known, prior, config
        self._unrecorded = creating
        self._renewal: int | None = None
        self.changed_paths = changed
        """The JSON Pointers of what this update changes."""

    def settings(self, model: type[M]) -> M:
        """The plugin's own settings."""
        return load(model, exact.loads(self._host.settings()), "the settings")

    @property
    def endpoint(self) -> str | None:
        """The endpoint that the user wrote, else the plugin's default."""
        return self._host.endpoint()

    def session(self, kind: type[T]) -> T:
        """The `data` of the current session, logging in first if need be."""
        return load(kind, exact.loads(self._host.session()), "the session's data")

    def stand_in(self, name: str) -> str | None:
        """In a login step, what to send for a secret in the plugin's `stand_ins`. None if the user gave none."""
        return self._host.stand_in(str(name))

    def prior(self, model: type[M]) -> M | None:
        """The stored state. There is none in a create, or in the read of an import."""
        return None if self._prior is None else load(model, exact.loads(self._prior), "the prior state")

    def config(self, model: type[M]) -> M:
        """What the user wrote, in a create or an update: no defaults, and nothing computed."""
        if self._config is None:
            raise TypeError("only a create or an update has a configuration")
        return load(model, exact.loads(self._config), "the configuration")

    def changed(self, place: str) -> bool:
        """Whether this update changes an attribute, such as `"limits.cpu"`, or anything inside it."""
        return touches(self.changed_paths, place)

    def with_cleared(self, plan: Model) -> dict[str, Any]:
        """The plan's whole body, with null for what this update clears. A server may keep what is only left out."""
        body: dict[str, Any] = exact.plain(plan)
        if prior := self.prior(type(plan)):
            patch.add_cleared(body, prior, plan)
        return body

    def merge_patch(self) -> dict[str, Any]:
        """This update as a JSON merge patch: what changes, null for what is cleared, and all that is write-only."""
        if self._known is None or self._prior is None or self._config is None:
            raise TypeError("only an update has a merge patch")
        changes: dict[str, Any] = patch.of_changes(self.prior(type(self._known)), self._known, self.changed_paths)
        return changes

    def checkpoint(self, state: Model) -> None:
        """Records the object as it is now, so that a later failure leaves it tainted and not orphaned."""
        self._unrecorded = False
        self._host.checkpoint(exact.dumps(state))

    def idempotency_header(self, name: str) -> None:
        """In a create, acts as the resource's `idempotency_header`, for a name that is known only now."""
        self._host.idempotency_header(str(name))

    @property
    def private(self) -> bytes:
        """Bytes kept with the object between calls, such as an ETag. They are stored unencrypted."""
        return self._host.get_private()

    @private.setter
    def private(self, data: bytes) -> None:
        self._host.set_private(bytes(memoryview(data)))

    def remember(self, value: object) -> None:
        """Keeps a value in the private bytes."""
        self.private = exact.dumps(value).encode()

    def recall(self, kind: type[T]) -> T:
        """The value that `remember` kept. If there may be none, ask for a type that admits None."""
        return load(kind, exact.loads(self.private.decode() or "null"), "the remembered value")

    def renew_in(self, seconds: float) -> None:
        """Asks for an ephemeral resource's `renew` to be called after this long."""
        self._renewal = min(max(0, int(seconds)), 2**32 - 1)

    def poll(self) -> Iterator[int]:
        """Counts attempts without end, pausing between them: `for _ in cx.poll(): ...`.

        The pauses grow from about 100 ms to 10 s. Ctrl-C and the operation's timeout raise an error.
        """
        for attempt in count():
            yield attempt
            self._host.backoff(attempt)

    def sleep(self, seconds: float) -> None:
        """Waits without using CPU time."""
        self._host.sleep(max(0, round(seconds * 1000)))

    def lock(self, name: str) -> None:
        """Waits for a lock that all calls to this plugin share, and holds it until this call ends."""
        self._host.lock(str(name))

    def note(self, fact: str) -> None:
        """Notes what the API was seen to do, for this run's later calls. A note may be lost."""
        self._host.note(str(fact))

    def is_noted(self, fact: str) -> bool:
        return self._host.is_noted(str(fact))

    def warn(self, message: str, *, at: str | None = None) -> None:
        """Shows the user a warning, perhaps on an attribute."""
        self._host.warn(str(message), None if at is None else pointer(at))

    def progress(self, message: str) -> None:
        """Tells the user how an action is going. In other calls it is logged."""
        self._host.progress(str(message))

    def log(self, message: object, level: Level = "info") -> None:
        """Writes to Terraform's log (`TF_LOG`), as `print` and `logging` also do."""
        self._host.log(level, str(message))

    def conceal(self, secret: str) -> None:
        """Keeps a secret that is in no sensitive attribute out of logs, errors and recordings."""
        self._host.conceal(str(secret))

    def resolve_file(self, file: str, *, write: bool = False) -> str:
        """Turns a user's path into the one to `open`. Fails unless it is granted."""
        return self._host.resolve_file(str(file), write)

    def request(self, method: str, *path: Segment, **options: Unpack[Options]) -> Response:
        """Sends a request. Each segment of the path is escaped. A status outside 200 to 299 raises `HttpError`."""
        request = self._prepare(method, path, options)
        writes = request.method in ("POST", "PUT", "PATCH") and not request.read_only
        reply = self._outlast(request, self._host.send(request), options)
        response = Response(reply, self._read_written if writes and not reply.failure else self._read)
        if reply.failure and reply.status not in options.get("allow", ()):
            raise HttpError(reply.failure, response)
        return response

    def get(self, *path: Segment, **options: Unpack[Options]) -> Response:
        return self.request("GET", *path, **options)

    def post(self, *path: Segment, **options: Unpack[Options]) -> Response:
        return self.request("POST", *path, **options)

    def put(self, *path: Segment, **options: Unpack[Options]) -> Response:
        return self.request("PUT", *path, **options)

    def patch(self, *path: Segment, **options: Unpack[Options]) -> Response:
        return self.request("PATCH", *path, **options)

    def delete(self, *path: Segment, **options: Unpack[Options]) -> Response:
        """Unless `allow` is given, 404 and 410 are successes: the object is already gone."""
        options.setdefault("allow", MISSING_STATUSES)
        return self.request("DELETE", *path, **options)

    def find(self, kind: type[T], *path: Segment, at: str = "", **options: Unpack[Options]) -> T | Gone:
        """Gets and parses an object, as `read` needs. Only 404 and 410 give `GONE`."""
        options["allow"] = MISSING_STATUSES
        response = self.request("GET", *path, **options)
        return GONE if response.status in MISSING_STATUSES else response.parse(kind, at=at)

    def pages(
        self, kind: type[T], *path: Segment, at: str = "", paging: Paging | None = None, **options: Unpack[Options]
    ) -> Iterator[T]:
        """The items of the JSON list at `at`, fetched a page at a time as they are needed. A body makes it a POST."""
        first = self._first_page(path, options)
        subject = f"an item of {http.subject(first.url)}"
        request: Request | None = first
        while request:
            reply = self._outlast(request, self._host.query_page(request), options)
            items, request = self._host.read_page(request, reply, pointer(at), paging or Paging())
            for item in exact.loads(items):
                yield self._decode(kind, item, subject)

    def hold(
        self,
        *path: Segment,
        id: Segment,
        id_at: str = "id",
        needs: Sequence[str] = (),
        at: str = "",
        paging: Paging | None = None,
        **options: Unpack[Options],
    ) -> None:
        """In a read, says that a list holds the object that the next request fetches, whole and as fresh.

        A refresh of many then needs few requests. With `needs`, the items are whole in just those places.
        """
        if id is not None:
            item = (pointer(id_at), http.as_text(id), [pointer(place) for place in needs])
            self._host.listed_in(Listing(self._first_page(path, options), pointer(at), paging or Paging(), *item))

    def decode(self, kind: type[T], reply: object) -> T:
        """Reads a part of `Response.json()` as `Response.parse` would."""
        return self._decode(kind, reply, "the reply")

    def _prepare(self, method: str, path: Sequence[Segment], options: Options) -> Request:
        if options.get("url", "").startswith("/"):
            options["url"] = http.from_root(options["url"], self.endpoint or "")
        return http.prepare(method, path, options)

    def _first_page(self, path: Sequence[Segment], options: Options) -> Request:
        has_body = any(options.get(name) is not None for name in ("json", "form", "body"))
        return self._prepare("POST" if has_body else "GET", path, options)

    def _outlast(self, request: Request, reply: Reply, options: Options) -> Reply:
        """The first reply in which `resend_if` finds no setback."""
        while "resend_if" in options:
            setback = options["resend_if"](Response(reply, self._read))
            if not setback and type(setback) not in (int, float, Decimal):
                break
            reply = self._host.resend(request, setback or 0)
        return reply

    def _decode(self, kind: type[T], reply: object, subject: str) -> T:
        known: Model | None = self._known if self._is_own(kind) else None
        try:
            if isinstance(kind, type) and issubclass(kind, Model):
                check_recognised(reply, kind, needs_key=known is not None)
            value: T = type_of(kind).load(reply, Source.API)
        except Misfit as problem:
            raise problem.about(subject) from None
        for attribute in attributes(type(known)) if known is not None else ():
            if attribute.hidden and getattr(value, attribute.member) is None:
                setattr(value, attribute.member, getattr(known, attribute.member))
        return value

    def _is_own(self, kind: object) -> bool:
        return self._known is not None and type(self._known) is kind

    def _read(self, kind: Any, fetch: Callable[[], Any], subject: str) -> Any:
        return self._decode(kind, fetch(), subject)

    def _read_written(self, kind: Any, fetch: Callable[[], Any], subject: str) -> Any:
        if not self._unrecorded or not self._is_own(kind):
            return self._read(kind, fetch, subject)
        reply = None
        try:
            reply = fetch()
            value = self._decode(kind, reply, subject)
        except Exception:
            # The host judges whether this shows that the object was made.
            readable = _readable(kind, reply)
            self._unrecorded = not readable
            self._host.checkpoint(exact.dumps(readable))
            raise
        self.checkpoint(value)
        return value


def _readable(model: type[Model], reply: object) -> dict[str, object]:
    """The attributes that fit, of a reply that as a whole does not."""
    state = {}
    for attribute in attributes(model) if isinstance(reply, dict) else ():
        with suppress(Misfit):
            value = attribute.load(members(reply), Source.API)
            if value not in (None, "", [], {}, set()) and not attribute.hidden:
                state[attribute.name] = value
    return state
