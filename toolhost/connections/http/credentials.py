"""How each kind of credential joins a request."""

import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote_plus

from toolhost.connections.http.specs import Basic, HeaderKey, HttpSpec, QueryKey
from toolhost.connections.tokens import Grant, NotConnectedError, Token, Tokens
from toolhost.egress import Request, Response
from toolhost.egress.permit import Send
from toolhost.vault.vault import Vault

Conceal = Callable[[str], None]
"""Is told each credential before it is sent."""


@dataclass(frozen=True)
class _ForHosts:
    spec: HttpSpec
    conceal: Conceal

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def hosts(self) -> tuple[str, ...]:
        return self.spec.hosts

    @property
    def private_hosts(self) -> tuple[str, ...]:
        return self.spec.private_hosts


@dataclass(frozen=True)
class FixedCredential(_ForHosts):
    spec: HeaderKey | QueryKey | Basic
    vault: Vault

    def send(self, request: Request, send: Send, deadline: float) -> Response:
        spec = self.spec
        value = self.vault.value_for(spec.secret, request.url.origin, f"the connection {spec.name}")
        self.conceal(value)
        match spec:
            case HeaderKey():
                prefix = spec.prefix or ("" if spec.header else "Bearer")
                return send(
                    _with_header(request, spec.header or "Authorization", f"{prefix} {value.strip()}")
                )
            case QueryKey():
                return send(_with_parameter(request, spec.parameter, value.strip()))
            case Basic():
                user, _, password = (spec.username, ":", value) if spec.username else value.partition(":")
                login = b64encode(f"{user}:{password}".encode()).decode()
                self.conceal(password or user)
                self.conceal(login)
                return send(_with_header(request, "Authorization", f"Basic {login}"))


@dataclass(frozen=True)
class BearerCredential(_ForHosts):
    tokens: Tokens
    grant: Grant

    def send(self, request: Request, send: Send, deadline: float) -> Response:
        def send_with(token: Token) -> Response:
            self.conceal(token.access)
            return send(_with_header(request, "Authorization", f"Bearer {token.access}"))

        token = self.tokens.current(self.grant, deadline - time.monotonic())
        response = send_with(token)
        if self.spec.needs_consent and not token.refresh:
            if response.status == 401 and not token.is_doubted:
                self.tokens.doubt(self.grant, token, f"{request.url.authority} no longer takes the token.")
            elif response.status < 300 and token.is_doubted:
                self.tokens.doubt(self.grant, token, None)
        elif response.status == 401:
            return send_with(self.tokens.current(self.grant, deadline - time.monotonic(), rejected=token))
        return response


@dataclass(frozen=True)
class PersonalCredential(BearerCredential):
    page_url: str

    def send(self, request: Request, send: Send, deadline: float) -> Response:
        with asking_to_connect(self.spec, self.page_url):
            return super().send(request, send, deadline)


@contextmanager
def asking_to_connect(spec: HttpSpec, page_url: str) -> Iterator[None]:
    """The link is the same for everyone and needs a sign-in, so it gives nothing to whoever else sees it."""
    try:
        yield
    except NotConnectedError:
        if not spec.is_personal:
            raise
        raise NotConnectedError(
            f"The person who asks must first connect their own account for {spec.name}, at {page_url}"
        ) from None


def _with_header(request: Request, name: str, value: str) -> Request:
    others = {other: text for other, text in request.headers.items() if other.lower() != name.lower()}
    return replace(request, headers={**others, name: value})


def _with_parameter(request: Request, name: str, value: str) -> Request:
    """In place of any that is there, such as the masked one in a link to the next page."""
    path, _, query = request.url.target.partition("?")
    pairs = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]) != name]
    pairs.append(f"{quote(name, safe='')}={quote(value, safe='')}")
    return replace(request, url=replace(request.url, target=f"{path}?{'&'.join(pairs)}"))
