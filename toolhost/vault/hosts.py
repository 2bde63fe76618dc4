"""Lists of hosts: a secret's, a tool's allowed and private ones, and TOOLHOST_PRIVATE_HOSTS."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Annotated

from pydantic import AfterValidator, Field

from toolhost.errors import InvalidError
from toolhost.text import clip

Address = IPv4Address | IPv6Address

_PATTERN = re.compile(
    r"(?:https?://(?:[^/@]*@)?)?(?P<wildcard>\*\.)?(?P<host>\[[0-9a-f:.]+\]|[\w.-]{1,253})"
    r"(?::(?P<port>[0-9]{1,5}))?(?:[/?#].*)?"
)
_NETWORK = re.compile(r"[0-9a-f:.]+/[0-9]+|[0-9a-f.]*:[0-9a-f.]*:[0-9a-f:.]*")
_NAME = re.compile(r"(?:[a-z0-9_-]+\.)*[a-z_][a-z0-9_-]*|(?:[a-z0-9_-]+\.)*[0-9]+[a-z_-][a-z0-9_-]*")


@dataclass(frozen=True)
class HostPattern:
    host: str | IPv4Network | IPv6Network
    """A name, `*.name` for the names below it, or addresses."""
    port: int | None = None
    """None for every port."""

    def matches(self, host: str, port: int) -> bool:
        """`host` is an address or a name as a parsed URL has it: ASCII, in lower case."""
        if self.port not in (None, port):
            return False
        if not isinstance(self.host, str):
            address = address_in(host)
            return address is not None and address in self.host
        name = host.removesuffix(".")
        return name.endswith(self.host[1:]) if self.host.startswith("*.") else name == self.host

    def __str__(self) -> str:
        host = self.host
        if not isinstance(host, str) and host.num_addresses == 1:
            host = f"[{host[0]}]" if host.version == 6 else str(host[0])
        return f"{host}:{self.port}" if self.port else str(host)


def address_in(host: str) -> Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def parse_host(text: str) -> HostPattern:
    """Reads `name`, `*.name` or an address, each with an optional port, a CIDR range, or a pasted URL."""
    with suppress(ValueError):
        return _parse(text.strip().lower())
    raise InvalidError(
        f"{clip(text, 80)!r} is not a host. Write it like api.example.com, *.example.com, "
        "example.com:8443, 10.1.2.3 or 10.0.0.0/8."
    )


def _parse(text: str) -> HostPattern:
    if _NETWORK.fullmatch(text):
        return HostPattern(ip_network(text, strict=False))
    match = _PATTERN.fullmatch(text)
    port = int(match["port"]) if match and match["port"] else None
    if not match or (port is not None and not 0 < port < 65536):
        raise ValueError(text)
    if not match["wildcard"] and (address := address_in(match["host"])):
        return HostPattern(ip_network(address), port)
    name = _ascii(match["host"].removesuffix("."))
    if not _NAME.fullmatch(name):
        raise ValueError(text)
    return HostPattern((match["wildcard"] or "") + name, port)


def _ascii(name: str) -> str:
    if name.isascii():
        return name
    from ada_url import URL

    return URL(f"http://{name}").hostname


def normal_hosts(texts: Iterable[str]) -> tuple[str, ...]:
    """The list as it is stored and shown: checked, in one spelling, without repeats."""
    return tuple(dict.fromkeys(str(parse_host(text)) for text in texts))


def _checked_hosts(hosts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(sorted(normal_hosts(hosts)))
    except InvalidError as error:
        raise ValueError(str(error)) from None


Hosts = Annotated[tuple[str, ...], Field(max_length=200), AfterValidator(_checked_hosts)]
"""Sorted, so that the order in which an admin lists them is no change."""


def is_listed(patterns: Iterable[str], host: str, port: int) -> bool:
    return any(parse_host(pattern).matches(host, port) for pattern in patterns)


def is_url_listed(patterns: Iterable[str], url: str) -> bool:
    from ada_url import URL

    parsed = URL(url)
    return is_listed(
        patterns, parsed.hostname, int(parsed.port or (443 if parsed.protocol == "https:" else 80))
    )
