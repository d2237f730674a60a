"""Stands in for `ssl`, which clients import and configure. The host makes every connection, by its own settings."""

from enum import IntEnum
from typing import Any, NoReturn

# urllib3 refuses to load beside anything but a recent OpenSSL.
OPENSSL_VERSION = "OpenSSL 3.0.0 (a stand-in: TLS is the host's)"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000
HAS_SNI = HAS_ALPN = HAS_NEVER_CHECK_COMMON_NAME = HAS_TLSv1_2 = HAS_TLSv1_3 = True
PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT = 3, 4, 5, 16


class VerifyMode(IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = VerifyMode


class Purpose(IntEnum):
    SERVER_AUTH = 1
    CLIENT_AUTH = 2


class TLSVersion(IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    TLSv1 = 769
    TLSv1_1 = 770
    TLSv1_2 = 771
    TLSv1_3 = 772


class SSLError(OSError):
    """Never raised, nor are its kinds: a failure of TLS is a failure to connect."""


SSLCertVerificationError = CertificateError = SSLEOFError = SSLZeroReturnError = SSLError
SSLWantReadError = SSLWantWriteError = SSLSyscallError = SSLError


class SSLSocket:
    pass


SSLObject = SSLSession = MemoryBIO = SSLSocket


class SSLContext:
    options = verify_flags = 0
    check_hostname = True
    verify_mode = CERT_REQUIRED
    post_handshake_auth = None
    minimum_version, maximum_version = TLSVersion.TLSv1_2, TLSVersion.MAXIMUM_SUPPORTED

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def _ignore(self, *_: object, **__: object) -> None:
        pass

    load_cert_chain = load_default_certs = load_verify_locations = _ignore
    set_alpn_protocols = set_ciphers = set_default_verify_paths = _ignore

    def wrap_socket(self, *_: object, **__: object) -> NoReturn:
        raise OSError("a plugin has no sockets; use `cx`, requests, httpx or urllib")

    wrap_bio = wrap_socket


create_default_context = _create_default_https_context = _create_unverified_context = SSLContext


def __getattr__(name: str) -> Any:
    if name.startswith(("OP_", "VERIFY_")):
        return 0
    raise AttributeError(f"a plugin's `ssl` has no {name}: TLS is the host's")
