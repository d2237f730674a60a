"""The real host."""

from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

from componentize_py_types import Err
from wit_world.imports import call, http, log, wait

from ..errors import Error, pointer
from ..host import Level, Paging, Reply, Request, Setback

P = ParamSpec("P")
T = TypeVar("T")


def _ask(function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    try:
        return function(*arguments, **keywords)
    except Err as failure:
        raise Error(failure.value.message, at=failure.value.path) from None


def _wire(request: Request) -> http.Request:
    return http.Request(
        request.method,
        request.url,
        request.headers,
        request.body,
        http.Retry[request.retry.upper()],
        [int(status) for status in request.retry_statuses],
        bool(request.follow_redirects),
        bool(request.anonymous),
    )


def _next_page(paging: Paging) -> http.NextPage:
    if paging.cursor and paging.parameter:
        return http.NextPage_Cursor((pointer(paging.cursor), paging.parameter))
    if paging.parameter:
        return http.NextPage_Number(paging.parameter)
    return http.NextPage_Url(pointer(paging.url)) if paging.url else http.NextPage_Link()


class WasmHost:
    endpoint = staticmethod(call.endpoint)
    get_private = staticmethod(call.get_private)
    checkpoint = staticmethod(call.checkpoint)
    warn = staticmethod(call.warn)
    conceal = staticmethod(call.conceal)
    idempotency_header = staticmethod(http.idempotency_header)

    def settings(self) -> str:
        return _ask(call.settings)

    def set_private(self, data: bytes) -> None:
        call.set_private(data)

    def lock(self, name: str) -> None:
        _ask(call.lock, name)

    def resolve_file(self, file: str, write: bool) -> str:
        return _ask(call.resolve_file, file, write)

    def log(self, level: Level, message: str) -> None:
        log.log(log.Level[level.upper()], message)

    def backoff(self, attempt: int) -> None:
        _ask(wait.backoff, attempt)

    def sleep(self, milliseconds: int) -> None:
        _ask(wait.sleep, milliseconds)

    def send(self, request: Request, setback: Setback | None) -> Reply:
        if setback:
            return _ask(http.resend, _wire(request), http.Setback[setback.upper()])
        return _ask(http.query if request.read_only else http.send, _wire(request))

    def pages(self, request: Request, items: str, paging: Paging) -> Iterator[str]:
        wanted: http.Request | None = _wire(request)
        while wanted:
            page = _ask(http.fetch_page, wanted, items, _next_page(paging))
            yield page.items
            wanted = page.next
