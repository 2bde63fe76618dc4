"""Which addresses a script may connect to."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_network

from toolhost.errors import BlockedError
from toolhost.vault.hosts import Address, is_listed

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Python's own list lacks some of these, depending on its version. The last is Azure's platform address.
_NOT_PUBLIC = [ip_network(text) for text in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16")]


class PrivateAddressError(BlockedError):
    """It names no remedy, as that depends on whose request it is."""


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if inner := _embedded_ipv4(address):
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _NOT_PUBLIC)


def _embedded_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def permitted(
    host: str, port: int, addresses: Sequence[Address], private_hosts: Sequence[str]
) -> list[Address]:
    """Those of a host's addresses that are public, or opened by `private_hosts`. Raises if there is none."""
    if is_listed(private_hosts, host, port):
        return list(addresses)
    allowed = [
        address
        for address in addresses
        if is_public(address) or is_listed(private_hosts, str(_unmapped(address)), port)
    ]
    if not allowed:
        raise PrivateAddressError(f"{host} is on a private network, which is blocked.")
    return allowed


def _unmapped(address: Address) -> Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
