"""What the SDK needs from the host. The component and `testing.Mock` each provide it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

Level = Literal["trace", "debug", "info", "warn", "error"]
Retry = Literal["standard", "idempotent", "never"]
Setback = Literal["busy", "logged_out"]


@dataclass
class Request:
    method: str
    url: str
    headers: list[tuple[str, str]]
    body: bytes
    retry: Retry
    retry_statuses: Sequence[int]
    follow_redirects: bool
    anonymous: bool
    read_only: bool


class Reply(Protocol):
    status: int
    url: str
    headers: list[tuple[str, str]]
    body: bytes
    failure: str | None


@dataclass(frozen=True)
class Paging:
    """Where an API says that the next page is. With no arguments, in a `Link` header."""

    url: str | None = None
    """The place in the body of a URL, or of an array of `{"rel", "href"}` objects."""
    parameter: str | None = None
    """The query parameter that carries the cursor, or without one the page's number."""
    cursor: str | None = None
    """The place in the body of a token for the next request."""

    def __post_init__(self) -> None:
        if (self.url and self.parameter) or (self.cursor and not self.parameter):
            raise TypeError("Paging takes `url`, or `parameter`, or `cursor` with `parameter`")


class Host(Protocol):
    """Failures are raised as `tfwasm.Error`."""

    def settings(self) -> str: ...
    def endpoint(self) -> str | None: ...
    def get_private(self) -> bytes: ...
    def set_private(self, data: bytes) -> None: ...
    def checkpoint(self, state: str) -> None: ...
    def lock(self, name: str) -> None: ...
    def warn(self, message: str, path: str | None) -> None: ...
    def conceal(self, secret: str) -> None: ...
    def resolve_file(self, file: str, write: bool) -> str: ...
    def log(self, level: Level, message: str) -> None: ...
    def backoff(self, attempt: int) -> None: ...
    def sleep(self, milliseconds: int) -> None: ...
    def idempotency_header(self, name: str) -> None: ...
    def send(self, request: Request, setback: Setback | None) -> Reply: ...
    def pages(self, request: Request, items: str, paging: Paging) -> Iterator[str]: ...
