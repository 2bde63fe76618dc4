"""Short ways to make a connection and call through it."""

from urllib.parse import parse_qsl, urlsplit

from tests.support.oidc import CLIENT_ID, CLIENT_SECRET
from tests.support.scripts import run_body, store
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, secrets
from toolhost.connections.kinds import KINDS
from toolhost.vault.vault import ToolAlias

KEY = "sk-Live/7f3a+9c1e=55d2b8"
CALLBACK = "http://127.0.0.1/unused"
GET = """async function invoke({url}) {
  const response = await fetch(url, {connection: "api"});
  return [response.status, await response.text()];
}"""


def code_flow(provider):
    return {
        "value": CLIENT_SECRET,
        "client_id": CLIENT_ID,
        "authorize_url": f"{provider.url}/auth",
        "token_url": f"{provider.url}/token",
        "scopes": ["openid offline_access"],
    }


class Site:
    """Has the connection `shop`, bound to the alias `api` of the tool `get`."""

    def __init__(self, host):
        self.host = host

    def add(self, kind, value=KEY, hosts=("127.0.0.1",), **settings):
        secrets.save(self.host, CLI, "key", value)
        url = {"name": "url", "type": "string", "required": True}
        self.tool = store(self.host, GET, "get", connections=["api"], parameters=[url])
        spec = KINDS[kind](name="shop", secret="key", hosts=hosts, **settings)
        return connections.create(self.host, CLI, spec, [ToolAlias(self.tool.id, "api")])

    @property
    def connection(self):
        return self.host.services.connection_store.get("shop")

    def change(self, **settings):
        spec = self.connection.spec
        connections.save(self.host, CLI, "shop", type(spec)(**spec.model_dump() | settings))

    def get(self, url):
        return self.host.run("get", {"url": url})

    def run(self, body, params=None):
        options = {"connection_bindings": {"api": "shop"}}
        return run_body(self.host, body, params, connections=["api"], options=options)

    def test(self):
        return connections.test(self.host, CLI, "shop")

    def connect(self, sign_in):
        """`sign_in` takes the provider's address, and gives the one that a browser would come back to."""
        url, pending = self.host.services.connections.consents.begin(self.connection, CALLBACK)
        return connections.connect(self.host, CLI, pending, dict(parse_qsl(urlsplit(sign_in(url)).query)))
