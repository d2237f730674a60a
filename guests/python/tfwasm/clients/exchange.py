"""One request of a client, through the host."""

from collections.abc import Iterable
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

from ..errors import Error, NoReply
from ..host import Host, Request

# These belong to a connection, which is the host's.
_FRAMING = {"connection", "content-length", "keep-alive", "transfer-encoding"}
_NOT_SENT = _FRAMING | {"accept-encoding", "expect", "proxy-authorization", "proxy-connection", "te", "trailer"}


@dataclass
class Answer:
    status: int
    reason: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytes


def exchange(host: Host, method: str, url: str, headers: Iterable[tuple[bytes, bytes]], body: bytes) -> Answer:
    """Raises `NoReply` if the host refuses the request, or gets no response."""
    given = [(name.decode("latin-1").lower(), _text(value)) for name, value in headers]
    # The host refuses a `Host` that names another server, which is better than reaching the wrong one.
    sent = [(name, value) for name, value in given if name not in _NOT_SENT and not _repeats(name, value, url)]
    request = Request(method, url, sent, body, "standard", (), follow_redirects=False, anonymous=False, read_only=False)
    try:
        reply = host.send(request)
    except Error as failure:
        raise NoReply(str(failure)) from failure
    # The host may have decompressed the body. The length in the reply to a HEAD is of a body that did not come.
    dropped = _FRAMING - {"content-length"} if method == "HEAD" else _FRAMING
    received = [(name.encode(), value.encode()) for name, value in reply.headers if name not in dropped]
    if method != "HEAD":
        received.append((b"content-length", b"%d" % len(reply.body)))
    reason = next((status.phrase for status in HTTPStatus if status == reply.status), "")
    return Answer(reply.status, reason.encode(), received, reply.body)


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def _repeats(name: str, value: str, url: str) -> bool:
    """Whether a header is a `Host` that says what the URL does."""
    if name != "host":
        return False
    ours, theirs = urlsplit(url), urlsplit(f"//{value}")
    return (theirs.hostname or "").rstrip(".") == (ours.hostname or "").rstrip(".")
