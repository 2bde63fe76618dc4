"""Asks a provider for tokens, with Authlib, under the same address rules as a script's requests."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal
from urllib.parse import urlencode

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.common.security import generate_token
from authlib.common.urls import add_params_to_uri
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oauth2.rfc7523 import JWTBearerClientAssertion, JWTBearerGrant

from toolhost.connections.tokens import RefusedError, Token
from toolhost.egress import Egress, Permit, Request
from toolhost.egress.echoes import Echoes
from toolhost.egress.messages import Url
from toolhost.errors import ConnectionFailedError
from toolhost.text import clip, storable

MAX_ANSWER_BYTES = 200_000
REFRESH_SECONDS = 90
"""No run waits that long. But a provider that is slow has often used the old token up already."""
_ACCESS_TOKEN = re.compile(r"[\x21-\x7e]+")


@dataclass(frozen=True)
class OAuthClient:
    egress: Egress
    token_url: str
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    client_auth: Literal["basic", "post"] = "basic"
    scopes: Sequence[str] = ()
    params: Sequence[tuple[str, str]] = ()
    """Added where access is asked for. `resource` also goes with a code and a refresh, as RFC 8707 has it."""
    private_hosts: tuple[str, ...] = ()
    authorize_url: str = ""
    issuer: str | None = None
    extra: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Kept with the token that a sign-in gives."""

    @property
    def digest(self) -> str:
        """Of where a code goes. Discovery may find something else each time."""
        return sha256(json.dumps([self.issuer, self.token_url, self.client_id]).encode()).hexdigest()[:20]

    def authorization(self, redirect_uri: str) -> tuple[str, str, str]:
        """Where to send the browser, the state that it must bring back, and the PKCE verifier."""
        verifier, params = generate_token(64), list(self.params)
        if "offline_access" in self.scopes and "prompt" not in dict(params):
            # OpenID Connect has the provider ignore that scope otherwise.
            params.append(("prompt", "consent"))
        with self._session() as session:
            url, state = session.create_authorization_url(
                self.authorize_url, code_verifier=verifier, redirect_uri=redirect_uri, scope=self._scope
            )
        return add_params_to_uri(url, params), state, verifier

    def check_issuer(self, named: str | None) -> None:
        """RFC 9207: a code from one provider must not be handed to another."""
        if named is None:
            return
        origins = {Url.parse(url).origin for url in (self.authorize_url, self.token_url)}
        if named != self.issuer if self.issuer else Url.parse(named).origin not in origins:
            raise ConnectionFailedError(f"The answer came from another provider, {clip(named, 200)}.")

    def for_code(self, code: str, verifier: str, redirect_uri: str) -> Token:
        with self._session(code) as session:
            return _token(
                session.fetch_token(
                    self.token_url,
                    self._resources,
                    code=code,
                    code_verifier=verifier,
                    redirect_uri=redirect_uri,
                )
            )

    def for_client(self) -> Token:
        with self._session() as session:
            body = urlencode(self.params)
            return _token(
                session.fetch_token(self.token_url, body, grant_type="client_credentials", scope=self._scope)
            )

    def for_signed_client(self, assertion: str) -> Token:
        with self._session(assertion) as session:
            return _token(
                session.fetch_token(
                    self.token_url,
                    urlencode(self.params),
                    auth=httpx2.Auth(),
                    grant_type="client_credentials",
                    client_assertion_type=JWTBearerClientAssertion.CLIENT_ASSERTION_TYPE,
                    client_assertion=assertion,
                    scope=self._scope,
                )
            )

    def for_assertion(self, assertion: str) -> Token:
        with self._session(assertion) as session:
            return _token(
                session.fetch_token(
                    self.token_url,
                    auth=httpx2.Auth(),
                    grant_type=JWTBearerGrant.GRANT_TYPE,
                    assertion=assertion,
                    scope=self._scope,
                )
            )

    def refreshed(self, token: Token | None) -> Token:
        assert token and token.refresh
        with self._session(token.refresh, least_seconds=REFRESH_SECONDS) as session:
            renewed = _token(session.refresh_token(self.token_url, token.refresh, self._resources))
        return renewed.model_copy(update={"refresh": renewed.refresh or token.refresh, "extra": token.extra})

    @property
    def _scope(self) -> str | None:
        return " ".join(self.scopes) or None

    @property
    def _resources(self) -> str:
        return urlencode([pair for pair in self.params if pair[0] == "resource"])

    @contextmanager
    def _session(self, *sent: str, least_seconds: float = 0) -> Iterator[OAuth2Client]:
        """`sent` are credentials, which an error must not repeat."""
        seconds = max(least_seconds, self.egress.request_seconds)
        transport = _EgressTransport(self, [*sent, *filter(None, [self.client_secret])], seconds)
        with OAuth2Client(
            self.client_id,
            self.client_secret,
            f"client_secret_{self.client_auth}" if self.client_secret else "none",
            code_challenge_method="S256",
            transport=transport,
            trust_env=False,
        ) as session:
            try:
                yield session
            except AuthlibBaseError as error:
                said = f"{error.error} ({error.description})" if error.description else str(error.error)
                message = f"{transport.authority} refused to give a token: {storable(clip(said, 300))}."
                raise RefusedError(message, str(error.error)) from None


class _EgressTransport(httpx2.BaseTransport):
    def __init__(self, client: OAuthClient, sent: Sequence[str], seconds: float) -> None:
        self.authority = Url.parse(client.token_url).authority
        self._client = client
        self._sent = sent
        self._seconds = seconds

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        egress, url, echoes = self._client.egress, Url.parse(str(request.url)), Echoes()
        permit = Permit.for_host(self._client.private_hosts, self._seconds, MAX_ANSWER_BYTES)
        egress.refuse_plain_text(url, permit.private_hosts, listed=[url.authority] if url.port != 80 else [])
        headers = {name: value for name, value in request.headers.items() if name != "user-agent"}
        echoes.watch_for(*self._sent)
        with echoes.removed_from_errors():
            reply = egress.send(Request(request.method, url, headers, request.read()), permit)
        fields = _fields_of(reply.body)
        if reply.status < 300 and ("access_token" in fields or "refresh_token" in fields):
            return httpx2.Response(200, content=json.dumps(_usable(fields)))
        if reply.status < 500 and reply.status != 429 and "error" in fields:
            return httpx2.Response(400, content=json.dumps(_fields_of(echoes.removed_from(reply).body)))
        raise ConnectionFailedError(
            f"{url.authority} answered a request for a token with the status {reply.status} and no token. "
            "If that lasts, check the connection's token URL."
        )


def _fields_of(body: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(body), dict):
            return fields
    return {}


def _usable(fields: dict[str, Any]) -> dict[str, Any]:
    """Authlib raises on an odd lifetime, which would lose the refresh token beside it."""
    usable: dict[str, Any] = {}
    for name in ("access_token", "refresh_token", "id_token"):
        if isinstance(value := fields.get(name), str):
            usable[name] = storable(value)
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if 0 < (seconds := float(fields["expires_in"])) < math.inf:
            usable["expires_in"] = seconds
    return usable


def _token(answer: dict[str, Any]) -> Token:
    access = answer.get("access_token", "")
    return Token(
        access=access if _ACCESS_TOKEN.fullmatch(access) else "",
        refresh=answer.get("refresh_token") or None,
        id_token=answer.get("id_token"),
        lifetime=answer.get("expires_in"),
    )
