"""From `init` to two running servers."""

import subprocess
from contextlib import ExitStack

import pytest

from tests.support.api import new_key
from tests.support.projects import command, commit, contents, write
from tests.support.server import Server

TICKET = {
    "tools/ticket/tool.yaml": """\
# The model sees this.
description: Looks up a ticket.
parameters:
  - {name: id, type: string, required: true}
secret_contracts:
  - alias: token
allowed_hosts: [127.0.0.1]
""",
    "tools/ticket/script.ts": """\
import shout from "shout";
import { link } from "lib/links";

export async function invoke(params: Params) {
  const url = link(params.id);
  const reply = await fetch(url, { headers: { "X-Token": secrets.get("token") } });
  return { title: shout(await reply.text()), url };
}
""",
    "lib/links.ts": 'export const link = (id: string) => `${vars.get("tracker")}/browse/${id}`;\n',
}


@pytest.mark.slow
def test_a_repository_goes_from_init_to_two_servers(
    host, tmp_path, registry, web_server, another_host, monkeypatch
):
    registry.publish("shout", "module.exports = (text) => text.toUpperCase()")
    web_server.on("*", "a bug")
    command("init", folder := tmp_path / "repository")
    subprocess.run(["npm", "install", "--no-audit", "shout"], cwd=folder, check=True, capture_output=True)
    host.services.vault.set("token", "secret-of-the-laptop")
    host.services.variables.set("tracker", f"{web_server.url}/laptop")
    command("run", write(folder, TICKET) / "tools/ticket", "-p", "id=BUG-7", "--save-test", "Finds a bug")
    assert "2 passed" in command("test", folder)
    revision = commit(folder)

    with ExitStack() as opened:
        for name in ("staging", "production"):
            site = opened.enter_context(another_host(tmp_path / name))
            database = f"sqlite:///{tmp_path / name}/toolhost.db"
            server = opened.enter_context(Server(home=tmp_path / name, database_url=database))
            remote = ("--server", server.url)
            monkeypatch.setenv("TOOLHOST_API_KEY", new_key(site).key)
            assert "admin" in command("push", folder, "--yes", *remote, status=1)
            monkeypatch.setenv("TOOLHOST_API_KEY", new_key(site, admin=True).key)

            lacks = command("push", folder, "--yes", *remote).partition("still lacks")[2]
            assert "ticket:token" in lacks and "tracker" in lacks
            site.services.vault.set("jira", f"secret-of-{name}")
            site.services.vault.bind(tool_id := site.tools.get("ticket").id, "token", "jira")
            site.services.variables.set("tracker", f"{web_server.url}/{name}")
            assert command("diff", folder, *remote) == "No changes, 7 unchanged.\n"
            for target in ("ticket", folder / "tools/ticket"):
                told = command("run", target, "-p", "id=BUG-8", *remote)
                assert "A BUG" in told and f"{web_server.url}/{name}/browse/BUG-8" in told
                assert web_server.requests[-1].headers["X-Token"] == f"secret-of-{name}"
            assert site.tools.version(tool_id, 1).git_commit == revision
            command("pull", tmp_path / f"from-{name}", *remote)
        assert contents(tmp_path / "from-staging") == contents(tmp_path / "from-production")
        assert b"secret-of" not in b"".join(contents(tmp_path / "from-staging").values())

        write(folder, {"lib/links.ts": TICKET["lib/links.ts"].replace("browse", "brows")})
        for stopped in (("test", folder), ("test", folder, *remote), ("push", folder, "--yes", *remote)):
            assert "FAIL  ticket: Finds a bug" in command(*stopped, status=1)
        assert "/browse/BUG-9" in command("run", "ticket", "-p", "id=BUG-9", *remote)


def test_a_server_that_is_no_toolhost_or_no_url_is_named(home, folder, web_server, monkeypatch):
    assert "Set TOOLHOST_API_KEY" in command("diff", folder, "--server", web_server.url, status=1)
    monkeypatch.setenv("TOOLHOST_API_KEY", "th_key")
    web_server.on("*", "<h1>Welcome</h1>")
    assert "does not answer as" in command("diff", folder, "--server", web_server.url, status=1)
    assert "--server: must be a URL" in command("push", folder, "--yes", "--server", "", status=1)
