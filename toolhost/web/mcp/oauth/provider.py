"""Authlib's authorization server, on our stores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from authlib.oauth2 import OAuth2Error, OAuth2Request
from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    AuthorizationCodeMixin,
    ClientMixin,
    InvalidGrantError,
    RefreshTokenGrant,
    TokenMixin,
)
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter
from flask import request as flask_request

from toolhost.accounts.authorizations import LIFETIMES, Token, TokenKind, new_secret
from toolhost.accounts.oauth_clients import OAuthClient
from toolhost.accounts.people import Person
from toolhost.admin import mcp_clients
from toolhost.web.current import current_address, current_host
from toolhost.web.mcp.oauth import discovery
from toolhost.web.mcp.oauth.discovery import AUTH_METHODS, SCOPE

REFRESHES_PER_HOUR = 120


@dataclass(frozen=True)
class Client(ClientMixin):
    record: OAuthClient

    def get_client_id(self) -> str:
        return self.record.client_id

    def get_default_redirect_uri(self) -> str | None:
        # A document could change between the consent page and its answer.
        first, *others = self.record.metadata.redirect_uris
        return None if others or self.record.publisher else first

    def get_allowed_scope(self, scope: str | None) -> str:
        """There is one, and some clients ask for those of other servers."""
        return SCOPE

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return self.record.metadata.redirects_to(redirect_uri)

    def check_client_secret(self, client_secret: str) -> bool:
        return self.record.has_secret(client_secret)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.record.secret_hash is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in self.record.metadata.grant_types


@dataclass(frozen=True)
class _Presented(AuthorizationCodeMixin, TokenMixin):
    """A code or a token that a client has brought."""

    token: Token

    def get_redirect_uri(self) -> str | None:
        # With PKCE, OAuth 2.1 lets a client leave it out.
        return self.token.authorization.redirect_uri if "redirect_uri" in flask_request.form else None

    def get_scope(self) -> str:
        return SCOPE

    def check_client(self, client: Client) -> bool:
        return self.token.authorization.client_id == client.get_client_id()

    def person(self) -> Person:
        if person := current_host().services.people.find(self.token.authorization.person):
            return person
        raise InvalidGrantError("The person who allowed this client is no longer admitted.")

    def spend(self) -> None:
        if not current_host().services.authorizations.spend(self.token):
            raise InvalidGrantError("This has been used already.")


Request = OAuth2Request[Client, Person]


def _find(kind: TokenKind, secret: str) -> _Presented | None:
    token = current_host().services.authorizations.token(kind, secret)
    return _Presented(token) if token else None


def _unspent(kind: TokenKind, secret: str) -> _Presented | None:
    found = _find(kind, secret)
    return found if found and not found.token.spent and found.token.resource == discovery.resource() else None


def _revoke_if_spent(kind: TokenKind, secret: str, client: Client) -> None:
    found = _find(kind, secret)
    if found and found.token.spent and found.check_client(client):
        mcp_clients.revoke_on_reuse(current_host(), found.token.authorization, current_address())


def _check_resource(request: Request) -> None:
    """RFC 8707. Clients from before it name none, and get a token for the only one that there is."""
    if not all(map(discovery.is_our_resource, request.payload.datalist.get("resource", []))):
        raise OAuth2Error(f"The only resource here is {discovery.resource()}", error="invalid_target")


class CodeGrant(AuthorizationCodeGrant[Client, Person, _Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        super().validate_authorization_request_payload(redirect_uri)
        _check_resource(self.request)

    def generate_authorization_code(self) -> str:
        return new_secret("code")

    def save_authorization_code(self, code: str, request: Request) -> None:
        assert self.redirect_uri is not None
        mcp_clients.allow(
            current_host(),
            request.user,
            request.client.record,
            code,
            resource=discovery.resource(),
            redirect_uri=self.redirect_uri,
            challenge=request.payload.data["code_challenge"],
        )

    def query_authorization_code(self, code: str, client: Client) -> _Presented | None:
        _check_resource(self.request)
        found = _unspent("code", code)
        return found if found and found.check_client(client) else None

    def authenticate_user(self, authorization_code: _Presented) -> Person:
        return authorization_code.person()

    def delete_authorization_code(self, authorization_code: _Presented) -> None:
        authorization_code.spend()

    def revoke_authorization_code_tokens(self, code: str, client: Client) -> None:
        _revoke_if_spent("code", code, client)


class _RefreshGrant(RefreshTokenGrant[Client, Person, _Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token: str) -> _Presented | None:
        _check_resource(self.request)
        return _unspent("refresh", refresh_token)

    def authenticate_user(self, refresh_token: _Presented) -> Person:
        bucket = f"refresh {refresh_token.token.authorization.id}"
        current_host().services.rate_limits.hit(bucket, REFRESHES_PER_HOUR, 3600)
        return refresh_token.person()

    def revoke_old_credential(self, refresh_token: _Presented) -> None:
        refresh_token.spend()

    def revoke_refresh_token_tokens(self, refresh_token: str, client: Client) -> None:
        _revoke_if_spent("refresh", refresh_token, client)


class _Revocation(RevocationEndpoint[Client, Person, _Presented]):
    def query_token(self, token_string: str, token_type_hint: str) -> _Presented | None:
        return _find("access" if token_type_hint == "access_token" else "refresh", token_string)

    def revoke_token(self, token: _Presented, request: Request) -> None:
        mcp_clients.give_up(current_host(), token.token.authorization)


class _RequiredS256(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    def is_code_challenge_required(self, request: Request) -> bool:
        return True

    def get_authorization_code_challenge(self, authorization_code: _Presented) -> str:
        return authorization_code.token.code_challenge

    def get_authorization_code_challenge_method(self, authorization_code: _Presented) -> str:
        return "S256"


class _Issuer(IssuerParameter):
    def get_issuer(self) -> str:
        return discovery.issuer()


class Provider(AuthorizationServer[Client, Person]):
    """For one request."""

    def __init__(self, find_client: Callable[[str], OAuthClient | None]) -> None:
        super().__init__()
        self._find_client = find_client
        self.register_token_generator("default", _new_tokens)
        self.register_grant(CodeGrant, [_RequiredS256()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Revocation)
        self.register_extension(_Issuer())

    def query_client(self, client_id: str) -> Client | None:
        record = self._find_client(client_id)
        return Client(record) if record else None

    def save_token(self, token: dict[str, Any], request: Request) -> None:
        presented: _Presented = request.authorization_code or request.refresh_token
        tokens: dict[TokenKind, str] = {
            kind: token[f"{kind}_token"] for kind in LIFETIMES if f"{kind}_token" in token
        }
        if not current_host().services.authorizations.add_tokens(presented.token.authorization.id, tokens):
            raise InvalidGrantError("This has been revoked.")

    def create_oauth2_request(self, request: object) -> FlaskOAuth2Request[Client, Person]:
        # Authlib refuses http, which is all that we see behind a proxy that ends TLS.
        flask_request.url = discovery.issuer() + flask_request.full_path
        return super().create_oauth2_request(None)


def _new_tokens(*, include_refresh_token: bool, **_asked: object) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": new_secret("access"),
        "expires_in": int(LIFETIMES["access"].total_seconds()),
        "scope": SCOPE,
        **({"refresh_token": new_secret("refresh")} if include_refresh_token else {}),
    }
