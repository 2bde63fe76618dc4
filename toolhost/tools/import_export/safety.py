"""A file can make a tool's safety settings stricter, and never looser."""

from collections.abc import Iterable, Mapping
from typing import Any

from toolhost.limits import Limits
from toolhost.tools.spec import ADMIN_FIELDS, ToolLimits, ToolSpec
from toolhost.vault.hosts import HostPattern, parse_host


def stricter_settings(here: ToolSpec, wanted: Mapping[str, Any], site: Limits) -> dict[str, Any]:
    """`wanted` has only the settings that the file mentions."""
    settings = {key: getattr(here, key) for key in ADMIN_FIELDS}
    asked = settings | dict(wanted)
    shared_hosts = _shared(here.allowed_hosts, asked["allowed_hosts"])
    return {
        "requires_approval": here.requires_approval or asked["requires_approval"],
        "approver": _approver(here, wanted),
        "parallel_safe": here.parallel_safe and asked["parallel_safe"],
        "read_only": here.read_only and asked["read_only"],
        "grants": [grant for grant in here.grants if grant in asked["grants"]],
        "private_hosts": _shared(here.private_hosts, asked["private_hosts"]),
        # An empty list allows every public host.
        "allowed_hosts": shared_hosts or here.allowed_hosts or asked["allowed_hosts"],
        "limits": _lower(here.limits, asked["limits"], site),
    }


def _approver(here: ToolSpec, wanted: Mapping[str, Any]) -> str:
    """An admin's approval is the stricter one."""
    if here.requires_approval and here.approver == "admin":
        return "admin"
    return str(wanted.get("approver", here.approver))


def _lower(here: ToolLimits, asked: ToolLimits, site: Limits) -> ToolLimits:
    in_force = here.applied_to(site)
    lower = {name: value for name, value in asked if value is not None and value < getattr(in_force, name)}
    return here.model_copy(update=lower)


def _shared(first: Iterable[str], second: Iterable[str]) -> list[str]:
    """What both lists allow."""
    both = (_overlap(parse_host(one), parse_host(other)) for one in first for other in second)
    return [str(pattern) for pattern in both if pattern]


def _overlap(one: HostPattern, other: HostPattern) -> HostPattern | None:
    if one.port and other.port and one.port != other.port:
        return None
    for inner, outer in ((one, other), (other, one)):
        if _is_within(inner, outer):
            return HostPattern(inner.host, one.port or other.port)
    return None


def _is_within(inner: HostPattern, outer: HostPattern) -> bool:
    if isinstance(inner.host, str):
        return HostPattern(outer.host).matches(inner.host, 0)
    ends = (inner.host.network_address, inner.host.broadcast_address)
    return all(HostPattern(outer.host).matches(str(address), 0) for address in ends)
