"""`http.client`, and so `urllib`, `urllib3` and `requests`: their socket is one that asks the host."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

from ..host import Host
from . import Replacements
from .exchange import exchange


class _Socket:
    """Takes one HTTP/1.1 request. It is sent with its last byte, where clients expect a connection to fail."""

    def __init__(self, host: Host, origin: str) -> None:
        self._host, self._origin = host, origin
        self._head, self._written, self._reply = b"", bytearray(), b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._body = bytearray()

    def sendall(self, data: bytes) -> None:
        self._written += data
        if not self._head and b"\r\n\r\n" in self._written:
            head, _, self._written = self._written.partition(b"\r\n\r\n")
            self._head, *lines = bytes(head).split(b"\r\n")
            self._headers = [(name.lower(), value.strip()) for name, _, value in (it.partition(b":") for it in lines)]
        if self._head and not self._reply and self._take_body():
            self._reply = self._ask()

    def _take_body(self) -> bool:
        """Returns whether it is whole."""
        framing = dict(self._headers)
        if b"chunked" not in framing.get(b"transfer-encoding", b"").lower():
            self._body = self._written
            return len(self._body) >= int(framing.get(b"content-length", 0))
        while (start := self._written.find(b"\r\n") + 2) > 1:
            end = start + int(self._written[:start], 16)
            if len(self._written) < end + 2:
                break
            if end == start:
                return True
            self._body += self._written[start:end]
            del self._written[: end + 2]
        return False

    def _ask(self) -> bytes:
        method, target, _ = self._head.decode().split(" ")
        # A client that thinks it speaks to a proxy writes the whole URL.
        url = self._origin + target if target.startswith("/") else target
        answer = exchange(self._host, method, url, self._headers, bytes(self._body))
        headers = [b"%b: %b" % header for header in answer.headers]
        status = b"HTTP/1.1 %d %b" % (answer.status, answer.reason)
        return b"\r\n".join([status, *headers, b"connection: close", b"", answer.body])

    def makefile(self, *_: object, **__: object) -> BytesIO:
        return BytesIO(self._reply)

    def settimeout(self, seconds: object) -> None:
        pass

    def close(self) -> None:
        pass


def _connect(host: Host, scheme: str, usual_port: int) -> Callable[[Any], None]:
    def connect(self: Any) -> None:
        name, port = (self._tunnel_host, self._tunnel_port) if self._tunnel_host else (self.host, self.port)
        name = f"[{name.strip('[]')}]" if ":" in name else name
        self.sock = _Socket(host, f"{scheme}://{name}" + ("" if port in (None, usual_port) else f":{port}"))
        # Or urllib3 warns of an insecure request. The host verifies.
        self.is_verified = True

    return connect


def http_client(module: Any, host: Host) -> Replacements:
    return [
        (module.HTTPConnection, "connect", _connect(host, "http", 80)),
        (module.HTTPSConnection, "connect", _connect(host, "https", 443)),
    ]


def urllib3(module: Any, host: Host) -> Replacements:
    # A connection that was made and never used would have its socket polled.
    return [*http_client(module, host), (module.HTTPConnection, "is_connected", False)]


def requests(module: Any, host: Host) -> Replacements:
    # It would look for its bundle of certificates, which is no file in a plugin.
    return [(module.HTTPAdapter, "cert_verify", lambda *_, **__: None)]
