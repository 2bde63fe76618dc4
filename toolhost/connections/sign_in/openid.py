"""OpenID Connect's authorization code flow. Nothing is cached, so a provider's new key works at once."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel, ValidationError

from toolhost.accounts.identities import Profile, domain_of
from toolhost.connections.oauth import OAuthClient
from toolhost.connections.sign_in.attempt import Attempt
from toolhost.connections.sign_in.providers import Provider
from toolhost.connections.spec import Endpoint
from toolhost.egress import Egress, Permit, Request
from toolhost.egress.messages import Url
from toolhost.errors import ConnectionFailedError, DeniedError
from toolhost.text import clip, storable
from toolhost.validation import describe
from toolhost.vault.vault import Vault

MAX_ANSWER_BYTES = 1_000_000
CLOCK_SKEW_SECONDS = 120
GOOGLE = "https://accounts.google.com"
_ALGORITHMS = [
    *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "Ed25519",
    "EdDSA",
]

Claims = Mapping[str, Any]


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: Endpoint
    token_endpoint: Endpoint
    jwks_uri: Endpoint
    userinfo_endpoint: Endpoint | None = None
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]
    authorization_response_iss_parameter_supported: bool = False


class OpenIdConnect:
    def __init__(self, provider: Provider, vault: Vault, egress: Egress) -> None:
        self._provider = provider
        self._vault = vault
        self._egress = egress

    def begin(self, attempt: Attempt) -> tuple[str, Attempt]:
        url, state, verifier = self._client(attempt).authorization(attempt.redirect_uri)
        return url, attempt.model_copy(update={"state": state, "verifier": verifier})

    def finish(self, attempt: Attempt, answer: Mapping[str, str]) -> Profile:
        client, metadata = self._client(attempt), self._metadata
        if not answer.get("code"):
            said = answer.get("error_description") or answer.get("error", "no code")
            raise DeniedError(f"{self._provider.name} did not sign you in: {storable(clip(said, 300))}")
        must_name_itself = metadata.authorization_response_iss_parameter_supported
        client.check_issuer(answer.get("iss", "one with no name" if must_name_itself else None))
        token = client.for_code(answer["code"], attempt.verifier, attempt.redirect_uri)
        claims = self._verified(token.id_token, token.access, attempt.nonce)
        # Many providers keep the address and the groups out of the ID token.
        user_info = (
            self._get(metadata.userinfo_endpoint, token.access) if metadata.userinfo_endpoint else claims
        )
        if user_info.get("sub") != claims["sub"]:
            raise DeniedError(f"{self._provider.name} described another person than it signed in.")
        return profile_of(self._provider, claims, user_info)

    def check(self) -> str:
        """All that can be tried without a person."""
        self._keys()
        return f"Found {self._metadata.issuer} and its keys. People are asked for: {' '.join(self._scopes)}."

    @cached_property
    def _metadata(self) -> _Metadata:
        url = f"{self._provider.issuer}/.well-known/openid-configuration"
        try:
            metadata = _Metadata.model_validate(self._get(url))
        except ValidationError as error:
            raise ConnectionFailedError(f"{url} describes no OpenID provider: {describe(error)}") from None
        if metadata.issuer.removesuffix("/") != self._provider.issuer:
            raise ConnectionFailedError(
                f"{self._provider.issuer} calls itself {storable(clip(metadata.issuer, 200))}. "
                "Add the provider with that as its issuer."
            )
        return metadata

    @property
    def _scopes(self) -> list[str]:
        offered = ["groups"] if "groups" in self._metadata.scopes_supported else []
        return list(dict.fromkeys(["openid", *(self._provider.scopes or ["email", "profile", *offered])]))

    def _client(self, attempt: Attempt) -> OAuthClient:
        provider, metadata = self._provider, self._metadata
        url, user = metadata.token_endpoint, f"the provider {provider.name}"
        return OAuthClient(
            self._egress,
            url,
            provider.client_id,
            self._vault.value_for(provider.secret, url, user) if provider.secret else None,
            "basic" if "client_secret_basic" in metadata.token_endpoint_auth_methods_supported else "post",
            scopes=self._scopes,
            params=[("nonce", attempt.nonce)],
            private_hosts=provider.private_hosts,
            authorize_url=metadata.authorization_endpoint,
            issuer=metadata.issuer,
        )

    def _keys(self) -> KeySet:
        try:
            return KeySet.import_key_set(self._get(self._metadata.jwks_uri))  # type: ignore[arg-type]
        except (JoseError, KeyError, TypeError, ValueError):
            raise ConnectionFailedError(f"{self._metadata.jwks_uri} has no keys that can be read.") from None

    def _verified(self, id_token: str | None, access_token: str, nonce: str) -> Claims:
        if id_token is None:
            raise DeniedError(f"{self._provider.name} gave no ID token.")
        keys, registry = self._keys(), JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            decoded = jwt.decode(id_token, keys, registry=registry)
            claims = CodeIDToken(
                decoded.claims,
                decoded.header,
                {"iss": {"essential": True, "value": self._metadata.issuer}},
                {"nonce": nonce, "client_id": self._provider.client_id, "access_token": access_token},
            )
            claims.validate(leeway=CLOCK_SKEW_SECONDS)
        except (JoseError, ValueError) as error:
            raise DeniedError(
                f"The ID token of {self._provider.name} is not valid: {storable(clip(str(error), 200))}"
            ) from None
        return claims

    def _get(self, address: str, access_token: str | None = None) -> dict[str, Any]:
        url, private_hosts = Url.parse(address), self._provider.private_hosts
        # Whoever could change the description or the keys on their way could sign in as anyone.
        self._egress.refuse_plain_text(url, private_hosts, listed=[])
        headers = {"Accept": "application/json"}
        headers |= {"Authorization": f"Bearer {access_token}"} if access_token else {}
        permit = Permit.for_host(private_hosts, self._egress.request_seconds, MAX_ANSWER_BYTES)
        reply = self._egress.send(Request("GET", url, headers), permit)
        try:
            found = json.loads(reply.body)
        except (ValueError, RecursionError):
            found = None
        if reply.status != 200 or not isinstance(found, dict):
            raise ConnectionFailedError(
                f"{address} answered with the status {reply.status}, and not its JSON."
            )
        return found


def profile_of(provider: Provider, id_token: Claims, user_info: Claims) -> Profile:
    subject = id_token["sub"]
    if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
        raise DeniedError(f"{provider.name} did not say who you are.")
    # An address and the word that it is verified must come from the same place.
    addressed = next(
        (one for one in (id_token, user_info) if _text(one, "email") and "email_verified" in one), {}
    )
    is_verified = addressed.get("email_verified") in (True, "true")
    # Google also verifies the address of a private account, which stays after its owner leaves the domain.
    if provider.issuer == GOOGLE and "hd" not in id_token:
        is_verified = False
    claims = {**user_info, **id_token}
    label = _text(claims, "email") or _text(claims, "preferred_username") or subject
    return Profile(
        subject=subject,
        name=_text(claims, "name") or _text(claims, "preferred_username") or label,
        label=label,
        verified_domain=domain_of(addressed["email"]) if is_verified else None,
        groups=_groups(claims, provider.groups_claim),
    )


def _text(claims: Claims, name: str) -> str:
    return value.strip() if isinstance(value := claims.get(name), str) else ""


def _groups(claims: Claims, name: str) -> tuple[str, ...]:
    found: object = claims
    # A claim's own name may have dots, as a URL does.
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    return tuple(one for one in (found if isinstance(found, list) else [found]) if isinstance(one, str))
