"""Turns a connection into the credential that a request carries."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from toolhost.connections.http.credentials import (
    BearerCredential,
    Conceal,
    FixedCredential,
    PersonalCredential,
    asking_to_connect,
)
from toolhost.connections.http.specs import (
    AuthorizationCode,
    Basic,
    ClientCredentials,
    HeaderKey,
    HttpSpec,
    OAuthClientSpec,
    OAuthSpec,
    QueryKey,
    SignedJwt,
)
from toolhost.connections.store import Connection
from toolhost.connections.tokens import Grant, Token, Tokens, basis_of
from toolhost.db.connections import SHARED
from toolhost.egress import Egress, Permit, Request
from toolhost.egress.messages import Url
from toolhost.egress.permit import Credential
from toolhost.errors import ConnectionFailedError
from toolhost.text import clip, decoded, storable
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.connections.oauth import OAuthClient

_TEST_RESPONSE_BYTES = 5_000_000


class HttpConnections:
    """Authlib is imported only to ask for a token, which most runs need not do."""

    def __init__(self, vault: Vault, egress: Egress, tokens: Tokens, page_url: str) -> None:
        """`page_url` is where people connect their own accounts."""
        self._page_url = page_url
        self._vault = vault
        self._egress = egress
        self._tokens = tokens

    def credential(
        self,
        connection: Connection,
        conceal: Conceal,
        private_hosts: tuple[str, ...] = (),
        holder: str = SHARED,
    ) -> Credential:
        """`private_hosts` are the tool's, which a request for a token may reach too."""
        match spec := connection.spec:
            case HeaderKey() | QueryKey() | Basic():
                return FixedCredential(spec, conceal, self._vault)
            case OAuthSpec():
                grant = self._grant(connection, private_hosts, holder)
                if spec.is_personal:
                    return PersonalCredential(spec, conceal, self._tokens, grant, self._page_url)
                return BearerCredential(spec, conceal, self._tokens, grant)
        raise ConnectionFailedError(f"The connection {spec.name} is not for HTTP: its kind is {spec.kind}.")

    def client(self, spec: OAuthClientSpec, private_hosts: tuple[str, ...] = ()) -> OAuthClient:
        from toolhost.connections.oauth import OAuthClient

        return OAuthClient(
            self._egress,
            spec.token_url,
            spec.client_id,
            self._secret_for(spec, spec.token_url).strip() if spec.secret else None,
            spec.client_auth,
            spec.scopes,
            [param.partition("=")[::2] for param in spec.params],
            spec.private_hosts + private_hosts,
            spec.authorize_url if isinstance(spec, AuthorizationCode) else "",
        )

    def test(self, connection: Connection, holder: str = SHARED) -> str:
        spec, passed = connection.spec, []
        assert isinstance(spec, HttpSpec)
        if isinstance(spec, OAuthSpec):
            with asking_to_connect(spec, self._page_url):
                passed.append(self._test_token(self._grant(connection, (), holder)))
        elif spec.secret:
            self._vault.value(spec.secret)
        if spec.test_url:
            passed.append(self._test_request(connection, Url.parse(spec.test_url), holder))
        return " ".join(passed) or "Its secret can be read. Nothing was sent, as it has no test URL."

    def _test_token(self, grant: Grant) -> str:
        seconds, known = self._egress.request_seconds, self._tokens.stored(grant)
        if known and grant.connection.spec.needs_consent and not known.refresh:
            self._tokens.current(grant, seconds)
            return "It has a token, which the provider gave no way to renew."
        self._tokens.current(grant, seconds, rejected=known)
        return "The provider gave a new token."

    def _test_request(self, connection: Connection, url: Url, holder: str) -> str:
        permit = Permit.for_host((), self._egress.request_seconds, _TEST_RESPONSE_BYTES)
        permit = replace(
            permit, credential=self.credential(connection, permit.echoes.watch_for, holder=holder)
        )
        response = self._egress.send(Request("GET", url, {}), permit)
        answer = f"{url} answered with the status {response.status}."
        if not 200 <= response.status < 300:
            said = " ".join(storable(decoded(response.body[:2000])).split())
            raise ConnectionFailedError(f"{answer} {clip(said, 200)}".strip())
        return answer

    def _grant(self, connection: Connection, private_hosts: tuple[str, ...], holder: str) -> Grant:
        spec = connection.spec
        assert isinstance(spec, OAuthSpec)
        # A new key may be another account's. A person's consent outlasts a new client secret.
        key = self._vault.value(spec.secret) if spec.secret and not spec.needs_consent else ""
        return Grant(connection, basis_of(spec, key), partial(self._renewed, spec, private_hosts), holder)

    def _renewed(self, spec: OAuthSpec, private_hosts: tuple[str, ...], token: Token | None) -> Token:
        if isinstance(spec, ClientCredentials):
            return self.client(spec, private_hosts).for_client()
        if isinstance(spec, AuthorizationCode):
            return self.client(spec, private_hosts).refreshed(token)
        from toolhost.connections.http.assertions import Signer
        from toolhost.connections.oauth import OAuthClient

        assert isinstance(spec, SignedJwt)
        signer = Signer.of(spec, self._vault.value(spec.secret))
        self._secret_for(spec, str(Url.parse(signer.token_url)))
        # Google reads the scopes from the assertion, and RFC 7523 from the form.
        scopes = () if signer.file.client_email else spec.scopes
        opened = spec.private_hosts + private_hosts
        client = OAuthClient(self._egress, signer.token_url, scopes=scopes, private_hosts=opened)
        return client.for_assertion(signer.assertion())

    def _secret_for(self, spec: OAuthSpec, token_url: str) -> str:
        assert spec.secret
        return self._vault.value_for(spec.secret, token_url, f"the token URL of {spec.name}")
