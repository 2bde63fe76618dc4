"""An MCP client's side of OAuth, one request at a time, without a server."""

import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge

BASE = "http://localhost"
CALLBACK = "https://client.example/callback"
ACCEPT = {"Accept": "application/json, text/event-stream"}


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def register(app, **metadata):
    defaults = {
        "client_name": "Desk",
        "redirect_uris": [CALLBACK],
        "grant_types": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_method": "none",
    }
    return app.test_client().post("/oauth/register", json=defaults | metadata)


class OAuthClient:
    """`person` is a signed-in PanelClient. A parameter given as None is left out."""

    def __init__(self, app, client_id=None, **metadata):
        self.http = app.test_client()
        self.registration = {"client_id": client_id} if client_id else register(app, **metadata).json
        self.id = self.registration["client_id"]
        self.verifier = secrets.token_urlsafe(40)

    def authorize_url(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": CALLBACK,
            "state": "a b&c",
            "code_challenge": create_s256_code_challenge(self.verifier),
            "code_challenge_method": "S256",
            "resource": f"{BASE}/mcp",
        }
        return f"/oauth/authorize?{urlencode(_given(query | changes))}"

    def ask(self, person, answer="allow", **changes):
        """Where the person is sent."""
        response = person.post(self.authorize_url(**changes), {"answer": answer})
        assert response.status_code == 200, response.text
        return response.headers["HX-Redirect"]

    def post(self, path, auth=None, **form):
        return self.http.post(path, data=_given({"client_id": self.id} | form), auth=auth)

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": CALLBACK} | changes
        return self.post("/oauth/token", grant_type="authorization_code", **form)

    def connect(self, person):
        answer = self.redeem(query_of(self.ask(person))["code"])
        assert answer.status_code == 200, answer.text
        self.tokens = answer.json
        return self

    def refresh(self, token=None, **changes):
        token = token or self.tokens["refresh_token"]
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=token, **changes)

    def send(self, method="tools/list", url="/mcp", token=None, **params):
        headers = ACCEPT | {"Authorization": f"Bearer {token or self.tokens['access_token']}"}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.http.post(url, json=message, headers=headers)

    def tools(self):
        return [tool["name"] for tool in self.send().json["result"]["tools"]]

    def is_admitted(self, token=None):
        return {200: True, 401: False}[self.send(token=token).status_code]


def _given(values):
    return {name: value for name, value in values.items() if value is not None}
