"""A real OAuth 2 and OpenID provider: oidc-provider, from npm."""

import json
import subprocess
from pathlib import Path

import httpx

from tests.support.needs import missing, program

FOLDER = Path(__file__).parents[1] / "programs/oidc"
CLIENT_ID, CLIENT_SECRET = "toolhost", "client-secret-0123456789+/="


class OidcProvider:
    """`with OidcProvider(redirect_uri) as provider:` knows one client, and rotates refresh tokens.

    `accounts` maps names to claims, `client` adds to the client's metadata, and other keywords are the
    provider's configuration, such as `ttl={"AccessToken": 2}`. Its page has a field Account, and buttons
    Allow and Deny.
    """

    def __init__(self, *redirect_uris, client=None, **configuration):
        if not (FOLDER / "node_modules").exists():
            missing("oidc-provider is not installed: npm ci --prefix tests/programs/oidc")
        known = {
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "redirect_uris": redirect_uris or ["http://127.0.0.1/unused"],
            "grant_types": ["authorization_code", "refresh_token", "client_credentials"],
        }
        self._configuration = {"clients": [known | (client or {})], **configuration}

    def __enter__(self):
        command = [program("node"), FOLDER / "provider.js", json.dumps(self._configuration)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = next(line.split()[-1] for line in self._process.stdout if line.startswith("serving on"))
        self._http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        return self

    def __exit__(self, *_error):
        self._http.close()
        self._process.kill()
        self._process.communicate()

    def grants(self, kind):
        """The token endpoint's answers so far to one grant type: each has the tokens, or an `error`."""
        return [grant for grant in self._http.get("/test/grants").json() if grant.get("type") == kind]

    def introspect(self, token):
        return self._as_client("/token/introspection", token).json()

    def revoke(self, token):
        self._as_client("/token/revocation", token)

    def sign_in(self, authorization_url, account):
        """Does what a browser would, and returns the address that it is sent back to."""
        with httpx.Client(trust_env=False, timeout=60) as browser:
            url = authorization_url
            while url.startswith(f"{self.url}/"):
                is_form = "/interaction/" in url
                reply = browser.post(url, data={"account": account}) if is_form else browser.get(url)
                assert reply.is_redirect, reply.text
                url = str(reply.next_request.url)
            return url

    def _as_client(self, path, token):
        form = {"token": token, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        return self._http.post(path, data=form).raise_for_status()
