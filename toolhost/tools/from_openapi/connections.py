"""The connections that tools from a file use: stored ones, or new ones with the file's flows filled in."""

import shlex
from collections.abc import Sequence
from urllib.parse import urljoin, urlsplit

from toolhost.connections.kinds import KINDS
from toolhost.connections.spec import ConnectionSpec
from toolhost.errors import InvalidError
from toolhost.tools.from_openapi.credentials import Credential
from toolhost.validation import invalid_input


def settings_for(uses: Sequence[Credential], base_url: str) -> dict[str, object]:
    """All that the file says. `uses` are one alias in each picked operation, which has its own scopes."""
    first = uses[0]
    settings: dict[str, object] = {"hosts": [urlsplit(base_url).netloc]}
    if flow := first.flow:
        settings |= {
            "kind": "oauth2-code" if flow.authorization_url else "oauth2-client",
            "token_url": urljoin(f"{base_url}/", flow.token_url),
            "scopes": [*dict.fromkeys(scope for use in uses for scope in use.scopes)],
        }
        if flow.authorization_url:
            settings["authorize_url"] = urljoin(f"{base_url}/", flow.authorization_url)
        return settings
    if first.location == "cookie":
        raise InvalidError(f"{first.alias} is a cookie, which a connection cannot send. Give it a secret.")
    if first.location == "query":
        return settings | {"kind": "query", "parameter": first.name}
    if first.scheme == "Basic":
        return settings | {"kind": "basic"}
    return settings | {"kind": "header", "header": None if first.scheme else first.name}


def new_connection(uses: Sequence[Credential], base_url: str, **given: object) -> ConnectionSpec:
    settings = settings_for(uses, base_url) | {name: value for name, value in given.items() if value}
    with invalid_input(f"There is no connection named {given['name']}, and the file cannot make one"):
        return KINDS[str(settings["kind"])].model_validate(settings)


def command_for(uses: Sequence[Credential], base_url: str) -> str:
    """How to add it later. The file's text is quoted, as someone will paste this into a shell."""
    words = ["toolhost", "connection", "add", uses[0].alias, "--client-id", "ID", "--secret", "SECRET"]
    for name, value in settings_for(uses, base_url).items():
        flag = f"--{name.replace('_', '-').removesuffix('s')}"
        words += [f"{flag}={each}" for each in (value if isinstance(value, list) else [value])]
    return shlex.join(words)
