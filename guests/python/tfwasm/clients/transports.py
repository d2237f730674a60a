"""`httpx`: its two default transports ask the host."""

from importlib import import_module
from typing import Any

from ..errors import NoReply
from ..host import Host
from . import Replacements
from .exchange import exchange


def httpx(module: Any, host: Host) -> Replacements:
    def send(request: Any, body: bytes) -> Any:
        package = import_module("httpx")
        # The client has made a header of any user name and password.
        url = str(request.url.copy_with(userinfo=b"", fragment=None))
        try:
            answer = exchange(host, request.method, url, request.headers.raw, body)
        except NoReply as failure:
            # Not a ConnectError, which would say that a write is safe to send again.
            raise package.NetworkError(str(failure)) from failure
        extensions = {"http_version": b"HTTP/1.1", "reason_phrase": answer.reason}
        stream = package.ByteStream(answer.body)
        return package.Response(answer.status, headers=answer.headers, stream=stream, extensions=extensions)

    def handle(_: object, request: Any) -> Any:
        return send(request, request.read())

    async def handle_async(_: object, request: Any) -> Any:
        return send(request, await request.aread())

    def idle(self: object, *_: object, **__: object) -> None:
        pass

    async def idle_async(self: object, *_: object) -> None:
        pass

    plain, awaited = module.HTTPTransport, module.AsyncHTTPTransport
    return [
        (plain, "handle_request", handle),
        (plain, "__enter__", module.BaseTransport.__enter__),
        *[(plain, name, idle) for name in ("__init__", "__exit__", "close")],
        (awaited, "handle_async_request", handle_async),
        (awaited, "__init__", idle),
        (awaited, "__aenter__", module.AsyncBaseTransport.__aenter__),
        *[(awaited, name, idle_async) for name in ("__aexit__", "aclose")],
    ]
