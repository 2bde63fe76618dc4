"""The connected forum as a provider. Its side is Discourse's lib/discourse_connect_provider.rb."""

import hmac
from base64 import b64decode, b64encode
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from toolhost.accounts.identities import Profile, domain_of
from toolhost.connections.sign_in.attempt import Attempt
from toolhost.connections.sign_in.providers import Provider
from toolhost.errors import DeniedError
from toolhost.text import storable
from toolhost.vault.vault import Vault


class DiscourseConnect:
    def __init__(self, provider: Provider, vault: Vault) -> None:
        assert provider.secret
        self._url = provider.issuer
        self._secret = vault.value_for(provider.secret, provider.issuer, "the forum").encode()

    def begin(self, attempt: Attempt) -> tuple[str, Attempt]:
        fields = {"nonce": attempt.nonce, "return_sso_url": f"{attempt.redirect_uri}?state={attempt.state}"}
        payload = b64encode(urlencode(fields).encode()).decode()
        query = urlencode({"sso": payload, "sig": self._signature(payload)})
        return f"{self._url}/session/sso_provider?{query}", attempt

    def finish(self, attempt: Attempt, answer: Mapping[str, str]) -> Profile:
        payload = answer.get("sso", "")
        if not hmac.compare_digest(
            self._signature(payload).encode(), storable(answer.get("sig", "")).encode()
        ):
            raise DeniedError("The forum's answer has a wrong signature.")
        fields = dict(parse_qsl(b64decode(payload).decode()))
        if fields.get("nonce") != attempt.nonce:
            raise DeniedError("The forum's answer belongs to another sign-in.")
        # Our own request bears the same signature, and names nobody.
        if not fields.get("external_id", "").isdecimal():
            raise DeniedError("The forum did not say who you are.")
        # Automatic groups have translated names, and these three are given in any language.
        roles = {f"{role}s" for role in ("admin", "moderator") if fields.get(role) == "true"}
        groups = {*fields.get("groups", "").lower().split(","), *roles, "staff" if roles else ""} - {""}
        username = fields.get("username", "")
        return Profile(
            subject=fields["external_id"],
            name=fields.get("name") or username,
            label=username,
            # Discourse signs nobody in before their address is confirmed.
            verified_domain=domain_of(fields.get("email", "")),
            groups=tuple(sorted(groups)),
        )

    def _signature(self, payload: str) -> str:
        return hmac.new(self._secret, storable(payload).encode(), "sha256").hexdigest()
