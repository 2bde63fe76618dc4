"""A request as it will be sent, and its response."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote_to_bytes

from ada_url import parse_url

from toolhost.errors import BlockedError, InvalidError
from toolhost.text import storable

Redirects = Literal["follow", "manual", "error"]

MAX_URL_LENGTH = 100_000
_DEFAULT_PORTS = {"http": 80, "https": 443}
_DEFAULT_HEADERS = {"accept": ("Accept", "*/*"), "user-agent": ("User-Agent", "toolhost")}
# These frame the message or choose the server, so a script has no say in them.
_OWN_HEADERS = frozenset(
    ("host", "content-length", "transfer-encoding", "connection", "upgrade", "expect", "accept-encoding")
)
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_URL_PARTS = ("protocol", "username", "password", "hostname", "port", "pathname", "search")


class BadUrlError(InvalidError):
    pass


@dataclass(frozen=True)
class Url:
    """Parsed as browsers do, which also turns forms such as 0x7f.1 into the address that they mean."""

    scheme: str
    host: str
    port: int
    target: str
    """The path and the query."""
    login: bytes | None
    written: str = field(compare=False)
    """Before parsing, which may respell or cut a secret in it."""

    @classmethod
    def parse(cls, text: str) -> Url:
        if len(text) > MAX_URL_LENGTH:
            raise InvalidError(f"A URL can have at most {MAX_URL_LENGTH} characters.")
        try:
            parts = parse_url(storable(text), _URL_PARTS)
        except ValueError:
            raise BadUrlError("The URL cannot be parsed. Write it like https://example.com/path.") from None
        scheme = parts["protocol"].removesuffix(":")
        if scheme not in _DEFAULT_PORTS:
            raise BlockedError("Only http and https URLs can be requested.")
        login = f"{parts['username']}:{parts['password']}"
        return cls(
            scheme,
            parts["hostname"],
            int(parts["port"] or _DEFAULT_PORTS[scheme]),
            parts["pathname"] + parts["search"],
            unquote_to_bytes(login) if login != ":" else None,
            text,
        )

    @property
    def authority(self) -> str:
        return self.host if self.port == _DEFAULT_PORTS[self.scheme] else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    def __str__(self) -> str:
        return self.origin + self.target


@dataclass(frozen=True)
class Request:
    method: str
    url: Url
    headers: Mapping[str, str]
    body: bytes | None = None

    def wire_headers(self) -> list[tuple[bytes, bytes]]:
        """Raises for a method or header that could smuggle in another."""
        if not _TOKEN.fullmatch(self.method) or self.method in ("CONNECT", "TRACE", "TRACK"):
            raise InvalidError("That is not an HTTP method which a tool can use.")
        headers = {"host": ("Host", self.url.authority), **_DEFAULT_HEADERS}
        headers["accept-encoding"] = ("Accept-Encoding", "gzip")
        if self.method == "HEAD":
            # Some servers send a body anyway, which the connection's next user would take for its answer.
            headers["connection"] = ("Connection", "close")
        if self.url.login:
            headers["authorization"] = ("Authorization", f"Basic {base64.b64encode(self.url.login).decode()}")
        for name, value in self.headers.items():
            if not _TOKEN.fullmatch(name):
                raise InvalidError(f"`{name}` is not a valid header name.")
            if _CONTROL_CHARACTER.search(value.strip()):
                raise InvalidError(f"The header {name} has a line break or control character in its value.")
            if name.lower() not in _OWN_HEADERS:
                headers[name.lower()] = (name, value.strip())
        if self.body is not None or self.method in ("POST", "PUT", "PATCH"):
            headers["content-length"] = ("Content-Length", str(len(self.body or b"")))
        return [(name.encode(), storable(value).encode()) for name, value in headers.values()]


@dataclass(frozen=True)
class Response:
    url: Url
    status: int
    reason: str
    header_lines: list[tuple[str, str]]
    """With names in lower case."""
    body: bytes
    """Decompressed."""
    redirected: bool = False

    def values_of(self, name: str) -> list[str]:
        return [value for other, value in self.header_lines if other == name]

    @property
    def headers(self) -> dict[str, str]:
        """The values of a repeated header are joined with commas."""
        values: dict[str, list[str]] = {}
        for name, value in self.header_lines:
            values.setdefault(name, []).append(value)
        return {name: ", ".join(each) for name, each in values.items()}
