"""What the conformance suite starts for each client scenario: an admin, who adds the server and tries it."""

import json
import os
import re
import sys
from tempfile import TemporaryDirectory

from tests.support.mcp_servers import connect, sign_in
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, mcp_servers, secrets
from toolhost.errors import ConnectionFailedError

MAX_SIGN_INS = 3


def settings_of(host):
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if os.environ["MCP_CONFORMANCE_SCENARIO"] == "auth/basic-cimd":
        # The provider only compares this name. Nobody asks for it.
        return {"oauth": True, "client_id": "https://conformance-test.local/client-metadata.json"}
    if "client-credentials" in os.environ["MCP_CONFORMANCE_SCENARIO"]:
        secrets.save(host, CLI, "client", given.get("client_secret") or given["private_key_pem"])
        return {"client_credentials": True, "client_id": given["client_id"], "secret": "client"}
    if "client_secret" in given:
        secrets.save(host, CLI, "client", given["client_secret"])
        return {"oauth": True, "client_id": given["client_id"], "secret": "client"}
    return {"oauth": os.environ["MCP_CONFORMANCE_SCENARIO"].startswith("auth/")}


def call_every_tool(host):
    names = [tool.name for tool in mcp_servers.refresh(host, CLI, "shop")]
    for tool in mcp_servers.pick(host, CLI, "shop", dict.fromkeys(names)):
        if error := host.run(tool.spec.tool_name, {each.name: 2 for each in tool.spec.parameters}).error:
            raise ConnectionFailedError(error.message)


def main(host, url):
    connect(host, url, **settings_of(host))
    for _ in range(MAX_SIGN_INS):
        spec = host.services.connection_store.get("shop").spec
        if spec.oauth:
            sign_in(host)
        try:
            return call_every_tool(host)
        except ConnectionFailedError as error:
            if not (needed := re.search(r"needs the scopes (.+?)\. ", str(error))):
                raise
            connections.save(host, CLI, "shop", spec.model_copy(update={"scopes": tuple(needed[1].split())}))
    return None


with TemporaryDirectory() as home:
    os.environ |= {"TOOLHOST_HOME": home, "TOOLHOST_PRIVATE_HOSTS": "localhost"}
    os.environ.pop("TOOLHOST_DATABASE_URL", None)
    with Toolhost() as toolhost:
        main(toolhost, sys.argv[1])
