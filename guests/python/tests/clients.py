"""The plugin of `tests/tests/python.rs`: code that was written with no thought of tfwasm."""

import asyncio
import hashlib
import logging
import os
import urllib.error
import urllib.request
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import httpx
import requests
from tfwasm import Context, DataSource, Gone, Plugin, Resource, computed

SHARED = httpx.Client(follow_redirects=True, timeout=5)

Told = tuple[int, str, str]
"""A status, the URL that answered, and the text."""


def with_requests(method: str, url: str, body: bytes | None) -> Told:
    response = requests.request(method, url, data=body and iter([body[:1], body[1:]]), timeout=5)
    return response.status_code, response.url, response.text


def with_httpx(method: str, url: str, body: bytes | None) -> Told:
    response = SHARED.request(method, url, content=body)
    return response.status_code, str(response.url), response.text


def with_async_httpx(method: str, url: str, body: bytes | None) -> Told:
    async def ask() -> httpx.Response:
        async with httpx.AsyncClient(follow_redirects=True) as client, asyncio.timeout(60):
            return (await asyncio.gather(client.request(method, url, content=body), asyncio.sleep(0.001)))[0]

    response = asyncio.run(ask())
    return response.status_code, str(response.url), response.text


def with_urllib(method: str, url: str, body: bytes | None) -> Told:
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, body, method=method), timeout=5)
    except urllib.error.HTTPError as failure:
        response = failure
    with response:
        return response.status, response.url, response.read().decode(response.headers.get_content_charset("utf-8"))


CLIENTS: dict[str, tuple[Callable[[str, str, bytes | None], Told], type[Exception]]] = {
    "requests": (with_requests, requests.ConnectionError),
    "httpx": (with_httpx, httpx.TransportError),
    "async": (with_async_httpx, httpx.TransportError),
    "urllib": (with_urllib, urllib.error.URLError),
}


class Fetch(DataSource):
    client: str
    url: str
    method: str = "GET"
    body: str | None = None
    catch: bool = False
    told: str = computed()

    def read(self, cx: Context) -> "Fetch":
        send, own_failure = CLIENTS[self.client]
        try:
            status, url, text = send(self.method, self.url, None if self.body is None else self.body.encode())
            self.told = f"{status} {url} {text}".strip()
        except own_failure as failure:
            if not self.catch:
                raise
            self.told = f"caught {failure}"
        return self


class File(DataSource):
    path: str
    text: str = computed()

    def read(self, cx: Context) -> "File":
        # These were folders during the build.
        assert not any(map(os.path.exists, ["/0/plugin.py", "/1", "/python/os.py", os.path.expanduser("~/.netrc")]))
        with open(cx.resolve_file(self.path)) as file:
            self.text = file.read()
        return self


class Shelf(Resource):
    id: str = computed()
    room: str
    slots: int

    def create(self, cx: Context) -> "Shelf":
        response = requests.post(f"{cx.endpoint}/shelves", json=self.to_api())
        response.raise_for_status()
        return cx.decode(Shelf, response.json())

    def read(self, cx: Context) -> "Shelf | Gone":
        response = httpx.get(f"{cx.endpoint}/shelves/{self.id}")
        return Gone.GONE if response.status_code == 404 else cx.decode(Shelf, response.raise_for_status().json())

    def delete(self, cx: Context) -> None:
        urllib.request.urlopen(urllib.request.Request(f"{cx.endpoint}/shelves/{self.id}", method="DELETE"))


def library(encodings: list[str]) -> Any:
    logging.getLogger().warning("a warning of %s", "mine")
    logging.getLogger("depot").debug("a detail of mine")
    try:
        ZoneInfo("Mars/Olympus")
    except ZoneInfoNotFoundError:
        logging.getLogger().exception("an error of mine")

    async def later() -> int:
        await asyncio.sleep(0.01)
        return await asyncio.to_thread(len, encodings)

    return {
        "encoded": ["ü".encode(name).hex() for name in encodings],
        "paris": datetime(2024, 7, 1, tzinfo=UTC).astimezone(ZoneInfo("Europe/Paris")).isoformat(),
        "key": hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 4096).hex(),
        "awaited": asyncio.run(later()),
    }


plugin = Plugin("clients", version="1.0.0", resources=[Shelf], data_sources=[Fetch, File], functions=[library])
