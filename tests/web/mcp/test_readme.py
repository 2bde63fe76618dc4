"""The README's example as it is written, with a loopback server as the shop."""

import json
import shlex
from urllib.parse import urlsplit

from tests.support.manual import DOCS, code_blocks
from tests.support.oauth_client import OAuthClient
from tests.support.panel_client import signed_in_client
from tests.support.projects import command


def test_the_readmes_tool_answers_an_mcp_client(app, web_server, tmp_path, monkeypatch):
    web_server.on("/orders/7", {"status": "shipped", "total": 19.9, "note": "Not in the schema"})
    readme = (DOCS.parent / "README.md").read_text("utf-8")
    readme = readme.replace("https://api.shop.example", web_server.url)
    readme = readme.replace("api.shop.example", urlsplit(web_server.url).netloc)
    _start, script, settings, commands, entry = code_blocks(readme)

    monkeypatch.chdir(tmp_path)
    for text in (script, settings):
        file = tmp_path / text.split()[1]  # The comment on its first line names it.
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    for line in commands.splitlines():
        command(*shlex.split(line, comments=True)[1:], stdin="the-shops-key")

    path = urlsplit(json.loads(entry)["mcpServers"]["toolhost"]["url"]).path
    client = OAuthClient(app).connect(signed_in_client(app))
    result = client.send("tools/call", path, name="order_status", arguments={"id": 7}).json["result"]
    assert result["structuredContent"] == {"status": "shipped", "total": 19.9}
    assert web_server.requests[0].headers["Authorization"] == "Bearer the-shops-key"
