"""The real host."""

from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec, TypeVar, cast

from componentize_py_types import Err
from wit.imports.tfwasm.plugin_v1 import call, http, log, wait

from ..errors import Error, pointer
from ..host import Level, Listing, Paging, Reply, Request, Setback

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


def _paging(paging: Paging) -> http.Paging:
    name = paging.parameter or paging.offset
    if not name:
        return http.Paging_Url(pointer(paging.url)) if paging.url else http.Paging_Link()
    slot: http.Slot = http.Slot_Body(pointer(name)) if paging.in_body else http.Slot_Parameter(name)
    if paging.cursor:
        return http.Paging_Cursor((pointer(paging.cursor), slot))
    return http.Paging_Offset(slot) if paging.offset else http.Paging_Number(slot)


def _more(paging: Paging) -> str | None:
    return pointer(paging.more) if paging.more else None


class WasmHost:
    endpoint = staticmethod(call.endpoint)
    stand_in = staticmethod(call.stand_in)
    get_private = staticmethod(call.get_private)
    checkpoint = staticmethod(call.checkpoint)
    note = staticmethod(call.note)
    is_noted = staticmethod(call.is_noted)
    warn = staticmethod(call.warn)
    progress = staticmethod(call.progress)
    conceal = staticmethod(call.conceal)
    idempotency_header = staticmethod(http.idempotency_header)

    def settings(self) -> str:
        return _ask(call.settings)

    def session(self) -> str:
        return _ask(call.session)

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

    def send(self, request: Request) -> Reply:
        return _ask(http.query if request.read_only else http.send, _wire(request))

    def resend(self, request: Request, setback: Setback) -> Reply:
        if isinstance(setback, str):
            return _ask(http.resend, _wire(request), http.Setback[setback.upper()])
        return _ask(http.resend_after, _wire(request), min(max(0, round(setback * 1000)), 2**63))

    def listed_in(self, listing: Listing) -> None:
        layout = (listing.items, _paging(listing.paging), _more(listing.paging))
        http.listed_in(http.Listing(_wire(listing.request), *layout, listing.id_at, listing.id, listing.needs))

    def query_page(self, request: Request) -> Reply:
        return _ask(http.query_page, _wire(request))

    def read_page(self, request: Request, reply: Reply, items: str, paging: Paging) -> tuple[str, Request | None]:
        page = _ask(http.read_page, _wire(request), cast(http.Response, reply), items, _paging(paging), _more(paging))
        if page.next is None:
            return page.items, None
        return page.items, replace(request, url=page.next.url, headers=page.next.headers, body=page.next.body)
