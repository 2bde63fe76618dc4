"""Keeps a secret from going to a host where it does not belong, such as one that a model chose."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from toolhost.egress.messages import Request, Url
from toolhost.errors import InvalidError, SecretError
from toolhost.vault.forms import Forms, forms_of, parts_of
from toolhost.vault.hosts import is_listed, parse_host

if TYPE_CHECKING:
    from toolhost.vault.vault import OpenSecret

# Only in a URL or as a string of its own: `params.id` and `user.name` are host names too.
_HOST_IN_SOURCE = re.compile(
    r"""
    (?: :// (?: [^/\s"'`@]{0,200} @ )? | ["'`] (?= [\w-]{1,63} \. ) )
    ( (?: \[ [0-9A-Fa-f:.]{2,45} \] | [\w-]{1,63} (?: \. [\w-]{1,63} ){0,20} ) (?: :[0-9]{1,5} )? )
    (?= [/?\#:"'`\s] | \$\{ | $ )
    """,
    re.VERBOSE,
)


def hosts_written_in(script: str) -> Iterator[str]:
    for text in set(_HOST_IN_SOURCE.findall(script)):
        with suppress(InvalidError):
            yield str(parse_host(text))


class SecretGuard:
    """For one tool and the secrets bound to it."""

    def __init__(self, secrets: Iterable[OpenSecret], script: str, allowed_hosts: Sequence[str]) -> None:
        self._parts = {secret: parts_of(secret.value).all for secret in secrets}
        self._script = script
        self._allowed_hosts = allowed_hosts

    def check(self, request: Request) -> None:
        url = request.url
        if not (misplaced := self._misplaced_at(url)):
            return
        sent = _text_of(request)
        for secret, forms in misplaced:
            # A parsed host is in lower case. It is not named, as the masker would not know that spelling.
            if any(form.lower() in url.host for form in forms.literal | forms.base64):
                raise SecretError(_refusal(secret, "a host whose name contains it", "HOST"))
            if forms.occur_in(sent):
                raise SecretError(_refusal(secret, url.authority, url.authority))

    def finds_secret_in(self, text: str) -> bool:
        return any(forms_of(part).occur_in(text) for parts in self._parts.values() for part in parts)

    def _misplaced_at(self, url: Url) -> list[tuple[OpenSecret, Forms]]:
        # Two secrets may share a field, such as a region. It may go wherever one of them may.
        welcome = {
            part for secret, parts in self._parts.items() if self._may_go(secret, url) for part in parts
        }
        return [(secret, forms_of(part)) for secret, parts in self._parts.items() for part in parts - welcome]

    def _may_go(self, secret: OpenSecret, url: Url) -> bool:
        if secret.hosts:
            return is_listed(secret.hosts, url.host, url.port)
        return is_listed(self._hosts_of_tool, url.host, url.port) or _is_url_at(secret.value, url)

    @cached_property
    def _hosts_of_tool(self) -> list[str]:
        return [*self._allowed_hosts, *hosts_written_in(self._script)]


def _is_url_at(value: str, url: Url) -> bool:
    """A secret that is itself a URL, such as a webhook's, names its own host."""
    with suppress(InvalidError):
        return value.startswith(("http://", "https://")) and Url.parse(value).origin == url.origin
    return False


def _text_of(request: Request) -> str:
    url = request.url
    texts = [request.method, url.written, url.target, unquote(url.target)]
    texts += (*request.headers, *request.headers.values())
    texts += (data.decode(errors="replace") for data in (url.login, request.body) if data)
    return "\0".join(texts)


def _refusal(secret: OpenSecret, where: str, host: str) -> str:
    rule = (
        f"it may go only to {', '.join(secret.hosts)}"
        if secret.hosts
        else "it lists no hosts, so it may go only to those in the tool's source or allowed hosts"
    )
    command = ["toolhost", "secret", "hosts", secret.name]
    for each in (*secret.hosts, host):
        command += ["--host", each]
    return (
        f"Refused to send the secret {secret.name} to {where}: {rule}. "
        f"If it belongs there, an admin can add the host to the secret: {shlex.join(command)}"
    )
