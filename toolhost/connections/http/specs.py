"""The kinds of connection for `fetch` and `http`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from toolhost.connections.spec import ConnectionSpec, Endpoint, Line, PrivateHosts
from toolhost.vault.hosts import Hosts, is_url_listed

HeaderName = Annotated[str, StringConstraints(max_length=100, pattern=r"^[A-Za-z0-9_.-]+$")]
_OWN_PARAMETERS = (
    "client_id",
    "client_secret",
    "code_challenge",
    "code_challenge_method",
    "grant_type",
    "redirect_uri",
    "response_type",
    "state",
)


def _checked_parameter(text: str) -> str:
    name, has_value, _ = text.partition("=")
    if not (name and has_value):
        raise ValueError("must be written as NAME=VALUE")
    if name in _OWN_PARAMETERS:
        raise ValueError(f"{name} is set by toolhost")
    return text


def _words(scopes: tuple[str, ...]) -> tuple[str, ...]:
    """Providers' manuals give them on one line."""
    return tuple(dict.fromkeys(" ".join(scopes).split()))


Parameter = Annotated[Line, AfterValidator(_checked_parameter)]


class HttpSpec(ConnectionSpec):
    hosts: Hosts = Field(
        min_length=1,
        title="Hosts",
        description="The credential is sent to these and to no others.",
        examples=["api.example.com"],
    )
    test_url: Endpoint | None = Field(
        default=None,
        title="Test URL",
        description="A test asks for this with GET, and expects a success.",
        examples=["https://api.example.com/me"],
    )
    private_hosts: PrivateHosts = ()

    @property
    def target(self) -> str:
        return ", ".join(self.hosts)

    @model_validator(mode="after")
    def _tests_its_own_host(self) -> Self:
        if self.test_url and not is_url_listed(self.hosts, self.test_url):
            raise ValueError("test_url must be at one of the connection's hosts")
        return self


class HeaderKey(HttpSpec):
    label = "Key in a header"
    summary = "An API key or a bearer token that does not change."

    kind: Literal["header"] = "header"
    secret: Line = Field(title="Key")
    header: HeaderName | None = Field(
        default=None,
        title="Header",
        description="With none, the key is sent as Authorization: Bearer KEY.",
        examples=["X-Api-Key"],
    )
    prefix: Line | None = Field(
        default=None, title="Prefix", description="A word that goes before the key.", examples=["Token"]
    )


class QueryKey(HttpSpec):
    label = "Key in the query"
    summary = "An API key that goes in the URL."

    kind: Literal["query"] = "query"
    secret: Line = Field(title="Key")
    parameter: Line = Field(title="Parameter", description="Its name in the query.", examples=["api_key"])


class Basic(HttpSpec):
    label = "Basic authentication"
    summary = "A user name and a password."

    kind: Literal["basic"] = "basic"
    secret: Line = Field(title="Password")
    username: Line | None = Field(
        default=None,
        title="User name",
        description="With none, the secret is USER:PASSWORD, or a key that goes in place of the name.",
    )


class OAuthSpec(HttpSpec):
    scopes: Annotated[tuple[Line, ...], AfterValidator(_words)] = Field(
        default=(), max_length=200, title="Scopes", description="What to ask the provider for."
    )

    @property
    def grant_terms(self) -> dict[str, object]:
        """Defaults are left out, so that a release with a new setting ends no grant."""
        return self.model_dump(
            mode="json", exclude={*HttpSpec.model_fields, "client_auth"}, exclude_defaults=True
        )


class OAuthClientSpec(OAuthSpec):
    token_url: Endpoint = Field(title="Token URL", examples=["https://auth.example.com/oauth/token"])
    client_id: Line = Field(title="Client id")
    client_auth: Literal["basic", "post"] = Field(
        default="basic",
        title="Client authentication",
        description="Where the provider takes the client secret: basic is a header, and post the form.",
    )
    params: tuple[Parameter, ...] = Field(
        default=(),
        max_length=20,
        title="More parameters",
        description="NAME=VALUE, added where access is asked for.",
        examples=["audience=https://api.example.com"],
    )


class ClientCredentials(OAuthClientSpec):
    label = "OAuth 2: client credentials"
    summary = "toolhost signs in as an application, with a client id and secret."

    kind: Literal["oauth2-client"] = "oauth2-client"
    secret: Line = Field(title="Client secret")


class AuthorizationCode(OAuthClientSpec):
    label = "OAuth 2: authorization code"
    summary = "Tools act as an account that signed in at the provider: an admin's, or each person's own."

    kind: Literal["oauth2-code"] = "oauth2-code"
    secret: Line | None = Field(default=None, title="Client secret", description="A public client has none.")
    authorize_url: Endpoint = Field(
        title="Authorization URL", examples=["https://auth.example.com/oauth/authorize"]
    )

    personal: bool = Field(
        default=False,
        title="Personal",
        description="Each person connects their own account, and a call uses that of the person who asks.",
    )

    @property
    def needs_consent(self) -> bool:
        return True

    @property
    def is_personal(self) -> bool:
        return self.personal


class SignedJwt(OAuthSpec):
    label = "OAuth 2: signed JWT"
    summary = "A Google service account, or another provider that trades a signed JWT for a token."

    kind: Literal["oauth2-jwt"] = "oauth2-jwt"
    secret: Line = Field(
        title="Private key", description="A service account's JSON key file, or an RSA or P-256 key in PEM."
    )
    token_url: Endpoint | None = Field(default=None, title="Token URL")
    issuer: Line | None = Field(default=None, title="Issuer", description="A key file has its own.")
    subject: Line | None = Field(default=None, title="Subject", description="The user to act as, if any.")
    audience: Line | None = Field(default=None, title="Audience", description="The token URL, unless given.")
