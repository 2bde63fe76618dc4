import json

from click.testing import CliRunner

from tests.support.connections import GET
from tests.support.scripts import store
from toolhost.cli.root import root


def toolhost(line):
    return CliRunner().invoke(root, line)


def test_a_connection_is_added_tested_changed_and_removed(host, web_server):
    host.services.vault.set("key", "key-12345678")
    store(host, GET, "get", connections=["api"])
    url = web_server.on("/token", {"access_token": "access-12345678"})
    options = f"--token-url {url} --client-id app --secret key --host 127.0.0.1 --scope a --bind get:api"
    assert "Bound it to get:api" in toolhost(f"connection add crm --kind oauth2-client {options}").stdout
    assert toolhost("connection test crm").stdout == "The provider gave a new token.\n"
    toolhost("connection set crm --scope '' --client-auth post --rename shop")
    [listed] = json.loads(toolhost("connection list --json").stdout)
    assert [listed["spec"][key] for key in ("name", "scopes", "client_auth")] == ["shop", [], "post"]
    assert "in use by: get:api" in toolhost("connection remove shop").stderr
    toolhost("connection unbind get:api")
    assert "needs a connection for api" in toolhost("list").stdout
    assert toolhost("connection remove shop").exit_code == 0


def test_wrong_options_are_named(home):
    assert "needs --parameter, --secret, --host" in toolhost("connection add a --kind query").stderr
    assert "takes only" in toolhost("connection add a --kind query --client-id x").stderr


def test_an_export_has_the_aliases_and_an_import_asks_for_their_connections(host, tmp_path):
    tool = store(host, GET, "get", connections=["api"])
    (file := tmp_path / "get.json").write_text(toolhost("export get").stdout)
    assert json.loads(file.read_text())["ai_tool"]["toolhost"]["connections"] == ["api"]
    host.tools.delete(tool.id)
    assert "toolhost connection bind NAME get:api" in toolhost(["import", str(file)]).output
    assert host.tools.get("get").spec.connections == ("api",)
