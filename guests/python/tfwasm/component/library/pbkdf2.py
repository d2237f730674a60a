"""`hashlib.pbkdf2_hmac` (RFC 8018), which CPython takes from OpenSSL."""

from hashlib import new
from typing import Any

from ...clients import Replacements
from ...host import Host


def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    inner, outer = new(hash_name), new(hash_name)
    size = inner.digest_size
    length = size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError("the iterations and the key's length must be greater than 0")
    key, salt = bytes(memoryview(password)), bytes(memoryview(salt))
    key = (new(hash_name, key).digest() if len(key) > inner.block_size else key).ljust(inner.block_size, b"\0")
    inner.update(bytes(byte ^ 0x36 for byte in key))
    outer.update(bytes(byte ^ 0x5C for byte in key))
    derived = b""
    while len(derived) < length:
        link, block = salt + (len(derived) // size + 1).to_bytes(4), 0
        for _ in range(iterations):
            first, second = inner.copy(), outer.copy()
            first.update(link)
            second.update(first.digest())
            link = second.digest()
            block ^= int.from_bytes(link)
        derived += block.to_bytes(size)
    return derived[:length]


def hashlib(module: Any, host: Host) -> Replacements:
    return [(module, "pbkdf2_hmac", pbkdf2_hmac)]
