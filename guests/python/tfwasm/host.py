"""What the SDK needs from the host. The component and `testing.Mock` each provide it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Protocol

Level = Literal["trace", "debug", "info", "warn", "error"]
Retry = Literal["standard", "idempotent", "never"]
Setback = Literal["busy", "logged_out"] | float | Decimal
"""A number is the seconds for which the API says that it is busy."""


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
    offset: str | None = None
    """The query parameter that carries the count of items so far."""
    in_body: bool = False
    """Takes `parameter` or `offset` as a place in the request's JSON, such as `"variables.after"`."""
    more: str | None = None
    """The place in the body of a bool that says whether the list goes on."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.url, self.parameter, self.offset))) > 1 or (self.cursor and not self.parameter):
            raise TypeError("Paging takes one of `url`, `offset`, `parameter`, and `cursor` with `parameter`")
        if self.in_body and not (self.parameter or self.offset):
            raise TypeError("Paging's `in_body` needs `parameter` or `offset`")


@dataclass
class Listing:
    """A list, and the item of it that a read is about to fetch. The places are JSON Pointers."""

    request: Request
    items: str
    paging: Paging
    id_at: str
    id: str
    needs: list[str]


class Host(Protocol):
    """Failures are raised as `tfwasm.Error`."""

    def settings(self) -> str: ...
    def endpoint(self) -> str | None: ...
    def session(self) -> str: ...
    def stand_in(self, name: str) -> str | None: ...
    def get_private(self) -> bytes: ...
    def set_private(self, data: bytes) -> None: ...
    def checkpoint(self, state: str) -> None: ...
    def lock(self, name: str) -> None: ...
    def note(self, fact: str) -> None: ...
    def is_noted(self, fact: str) -> bool: ...
    def warn(self, message: str, path: str | None) -> None: ...
    def progress(self, message: str) -> None: ...
    def conceal(self, secret: str) -> None: ...
    def resolve_file(self, file: str, write: bool) -> str: ...
    def log(self, level: Level, message: str) -> None: ...
    def backoff(self, attempt: int) -> None: ...
    def sleep(self, milliseconds: int) -> None: ...
    def idempotency_header(self, name: str) -> None: ...
    def send(self, request: Request) -> Reply: ...
    def resend(self, request: Request, setback: Setback) -> Reply: ...
    def listed_in(self, listing: Listing) -> None: ...
    def query_page(self, request: Request) -> Reply: ...
    def read_page(self, request: Request, reply: Reply, items: str, paging: Paging) -> tuple[str, Request | None]: ...
