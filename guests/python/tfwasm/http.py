"""Requests and responses. The host adds credentials, follows redirects and retries."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any, Final, Literal, Protocol, TypedDict, TypeVar
from urllib.parse import quote, urljoin, urlsplit

from . import exact
from .errors import Error, pointer
from .host import Reply, Request, Retry, Setback

T = TypeVar("T")

Segment = str | int | float | Decimal | Enum | None
Fields = Mapping[str, Segment | Sequence[Segment]]

MISSING_STATUSES = (404, 410)

_MAX_QUOTED = 300


class Gone(Enum):
    """What `read` returns for an object that certainly no longer exists. A forgotten `return` cannot say so."""

    GONE = 0

    def __bool__(self) -> Literal[False]:
        return False


GONE: Final = Gone.GONE


class Options(TypedDict, total=False):
    """The keyword arguments of every request."""

    url: str
    """What the segments are appended to, sent as written: absolute, under the endpoint, or with a leading `/`, from
    the root of the endpoint's host."""
    trailing_slash: bool
    query: Fields | None
    """None is left out, and a list repeats its name."""
    headers: Mapping[str, str | None] | None
    json: object
    form: Fields | None
    body: bytes | str | None
    allow: Sequence[int]
    """Statuses outside 200 to 299 that are no error."""
    read_only: bool
    """Marks a POST as changing nothing, as a GraphQL query is."""
    retry: Retry
    retry_on: Sequence[int]
    resend_if: Callable[["Response"], Setback | None]
    """Finds, inside a response, that the API is busy. The host then pauses and sends the request again."""
    follow_redirects: bool
    anonymous: bool


def as_text(value: Segment) -> str:
    value = value.value if isinstance(value, Enum) else value
    if not isinstance(value, (str, int, float, Decimal)):
        raise TypeError(f"a part of a URL must be text or a number, not {type(value).__name__}")
    return value if isinstance(value, str) else exact.dumps(value)


def _encode(fields: Fields) -> str:
    return "&".join(
        f"{quote(name, safe='')}={quote(as_text(item), safe='')}"
        for name, value in fields.items()
        for item in (value if isinstance(value, Sequence) and not isinstance(value, str) else [value])
        if item is not None
    )


def from_root(url: str, endpoint: str) -> str:
    """The URL for a link that starts with `/`. The host would put it under the endpoint's path."""
    base = urlsplit(endpoint)
    if url.startswith("//"):
        return urljoin(endpoint, url)
    if not base.path.strip("/"):
        return url
    path, _, query = urljoin(endpoint, url).partition("?")
    return f"{path}?{'&'.join(filter(None, [base.query, query]))}".removesuffix("?")


def _url(segments: Sequence[Segment], options: Options) -> str:
    path, _, query = options.get("url", "").partition("?")
    for segment in segments:
        parent = path.rstrip("/") + "/" if path else ""
        if segment is None or (text := as_text(segment)) in ("", ".", ".."):
            raise Error(
                f'the path segment after "{parent or "/"}" is {segment!r}, so the request would reach another '
                "object; check the name or id that goes there"
            )
        path = parent + quote(text, safe="")
    if options.get("trailing_slash"):
        path = path.rstrip("/") + "/"
    query = "&".join(filter(None, [query, _encode(options.get("query") or {})]))
    return f"{path}?{query}" if query else path


def prepare(method: str, segments: Sequence[Segment], options: Options) -> Request:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"a request has no option {min(unknown)!r}; see tfwasm.http.Options")
    headers: dict[str, str | None] = {"accept": "application/json"}
    body = options.get("body") or b""
    if options.get("json") is not None:
        headers["content-type"], body = "application/json", exact.dumps(options["json"], api=True).encode()
    elif (form := options.get("form")) is not None:
        headers["content-type"], body = "application/x-www-form-urlencoded", _encode(form).encode()
    headers.update({name.lower(): value for name, value in (options.get("headers") or {}).items()})
    return Request(
        method.upper(),
        _url(segments, options),
        [(name, str(value)) for name, value in headers.items() if value is not None],
        body.encode() if isinstance(body, str) else bytes(memoryview(body)),
        options.get("retry", "standard"),
        options.get("retry_on", ()),
        options.get("follow_redirects", True),
        options.get("anonymous", False),
        options.get("read_only", False),
    )


def subject(url: str) -> str:
    """Names a reply in a message. The query is left out, since it may hold a secret."""
    return f"the reply from {url.partition('?')[0]}"


def _unreadable(text: str, cause: ValueError) -> str:
    if not text:
        return "is empty, but should be JSON"
    # Broken JSON is most likely the object itself, secrets and all.
    if text.startswith(("{", "[")) and '":' in text:
        return f"is not JSON: {cause}"
    if len(text) > _MAX_QUOTED:
        # The host can conceal only whole secrets, so no word is cut.
        text = re.sub(r"[^\s<>]*\Z", "", text[:_MAX_QUOTED]) + "…"
    return f"is not JSON: {text}"


class Reader(Protocol):
    def __call__(self, kind: Any, fetch: Callable[[], Any], subject: str, /) -> Any: ...


class Response:
    """A server's answer."""

    def __init__(self, reply: Reply, reader: Reader) -> None:
        self.status = reply.status
        self.url = reply.url
        self.body = reply.body
        self.headers = reply.headers
        self._read = reader

    def header(self, name: str) -> str | None:
        """The first header of this name, in any letter case."""
        return next((value for other, value in self.headers if other == name.lower()), None)

    def link(self, reference: str) -> str:
        """The absolute URL of a link in this response, such as its `Location`, for a request's `url`."""
        return urljoin(self.url, reference)

    def text(self) -> str:
        """The body, which must be UTF-8."""
        try:
            return self.body.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Error(f"{subject(self.url)} is not UTF-8 text") from None

    def json(self) -> Any:
        """The body as JSON, with fractions as `Decimal`. An empty or garbled one is an error."""
        text = self.text()
        try:
            return exact.loads(text)
        except ValueError as cause:
            raise Error(f"{subject(self.url)} {_unreadable(text.strip(), cause)}") from None

    def parse(self, kind: type[T], *, at: str = "") -> T:
        """Reads the JSON body, or its member `at`, as a model or any other type. Unknown members are ignored.

        In a create, the first write that is parsed as the resource is checkpointed, as far as it can be read.
        """
        name = f"`{at}` of {subject(self.url)}" if at else subject(self.url)
        value: T = self._read(kind, lambda: exact.member(self.json(), exact.steps(pointer(at))), name)
        return value


class HttpError(Error):
    """A status outside 200 to 299, with the server's own words."""

    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status
