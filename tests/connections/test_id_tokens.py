"""Answers that no sound provider gives, and the claims of providers that cannot be installed."""

import time

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey

from tests.support.web_server import Reply
from toolhost.connections.sign_in.attempt import Attempt
from toolhost.connections.sign_in.openid import GOOGLE, OpenIdConnect, profile_of
from toolhost.connections.sign_in.providers import Provider
from toolhost.errors import ToolhostError

KEY = ECKey.generate_key()


def provider(issuer="https://id.example.com", **fields):
    return Provider(id=1, name="Acme", issuer=issuer, client_id="us", in_service=True, **fields)


@pytest.fixture
def finish(services, web_server):
    def finish(key=KEY, alg="ES256", user="u1", issuer=web_server.url, **changes):
        url, attempt, moment = web_server.url, Attempt(provider_id=1, redirect_uri="/"), int(time.time())
        claims = {
            "iss": url,
            "sub": "u1",
            "aud": "us",
            "iat": moment,
            "exp": moment + 60,
            "nonce": attempt.nonce,
        }
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        answers = {
            "/.well-known/openid-configuration": {"issuer": issuer, "jwks_uri": f"{url}/keys", **endpoints},
            "/keys": {"keys": [KEY.as_dict(private=False)]},
            "/token": {"access_token": "access", "id_token": key and jwt.encode({"alg": alg}, claims, key)},
            "/userinfo": {"sub": user},
        }
        web_server.on("*", lambda request: Reply(answers[request.path]))
        protocol = OpenIdConnect(provider(url, private_hosts=["127.0.0.1"]), services.vault, services.egress)
        return protocol.finish(attempt, {"code": "code"})

    return finish


def test_a_sound_answer_is_taken(finish):
    assert finish().subject == "u1"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"key": ECKey.generate_key()}, "signature"),
        ({"key": OctKey.generate_key(), "alg": "HS256"}, "not valid"),
        ({"key": None}, "no ID token"),
        ({"iss": "https://other.example.com"}, "iss"),
        ({"aud": "another client"}, "aud"),
        ({"aud": ["us", "another"], "azp": "another"}, "azp"),
        ({"exp": 1_000_000}, "expired"),
        ({"nonce": None}, "nonce"),
        ({"sub": None}, "sub"),
        ({"sub": "", "user": ""}, "sub|who you are"),
        ({"user": "u2"}, "another person"),
        ({"issuer": "https://other.example.com"}, "calls itself"),
    ],
)
def test_any_other_is_refused(finish, wrong, cause):
    with pytest.raises(ToolhostError, match=cause):
        finish(**wrong)


@pytest.mark.parametrize(
    ("id_token", "user_info", "domain"),
    [
        ({"email": "a@example.com"}, {}, None),
        ({}, {"email": "a@example.com", "email_verified": "true"}, "example.com"),
        ({}, {"email": "a@example.com", "email_verified": "false"}, None),
        ({"email": "a@example.com"}, {"email": "a@other.test", "email_verified": True}, "other.test"),
        ({"email": '"a@example.com"@other.test', "email_verified": True}, {}, "other.test"),
        ({"email": "example.com", "email_verified": True}, {}, None),
        ({"email": "a@\N{KELVIN SIGN}ey.test", "email_verified": True}, {}, None),
        ({"email": ["a@example.com"], "email_verified": True}, {}, None),
    ],
)
def test_a_domain_comes_only_from_a_verified_address(id_token, user_info, domain):
    assert profile_of(provider(), {"sub": "1", **id_token}, user_info).verified_domain == domain


def test_google_vouches_for_a_domain_only_in_a_workspace():
    claims = {"sub": "1", "email": "a@example.com", "email_verified": True}
    assert profile_of(provider(GOOGLE), claims, {}).verified_domain is None
    assert profile_of(provider(GOOGLE), claims | {"hd": "example.com"}, {}).verified_domain == "example.com"


@pytest.mark.parametrize(
    ("name", "claims", "groups"),
    [
        ("groups", {"groups": "one"}, ("one",)),
        ("groups", {"groups": [1, "one", None]}, ("one",)),
        ("realm_access.roles", {"realm_access": {"roles": ["one"]}}, ("one",)),
        ("realm_access.roles", {"realm_access": "one"}, ()),
        ("https://example.com/groups", {"https://example.com/groups": ["one"]}, ("one",)),
    ],
)
def test_groups_are_read_from_the_claim_that_the_admin_names(name, claims, groups):
    assert profile_of(provider(groups_claim=name), {"sub": "1"}, claims).groups == groups
