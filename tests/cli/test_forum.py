import json

import pytest
from click.testing import CliRunner

from tests.support.discourse_stand_in.fixtures import stand_in
from tests.support.scripts import cli
from toolhost.cli.root import root

__all__ = ["stand_in"]


def forum(*args, status=0):
    result = CliRunner().invoke(root, ["forum", *args], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.slow
def test_what_add_prints_is_a_context_to_run_a_tool_in(home, tmp_path):
    forum("add", "user", "alice")
    forum("add", "group", "team", "--member", "alice")
    forum("add", "category", "Team Room", "--group", "team")
    forum("add", "channel", "Team", "--category", "Team Room")
    forum("add", "topic", "Budget", "900", "--from", "alice", "--category", "Team Room", "--tag", "money")
    forum("mark", "1", "--closed")
    context = forum("add", "message", "Hello", "Psst", "--from", "alice", "--to", "team").stdout
    script = tmp_path / "t.js"
    script.write_text(
        "function invoke() { return [discourse.getPost(context.post_id).raw, discourse.getTopic(1).closed] }"
    )
    assert json.loads(cli("run", script, "--context", context, "--json").stdout)["output"] == ["Psst", True]
    assert "categories: General, Team Room" in forum("show").stdout


def test_a_site_is_connected_shown_without_its_key_and_disconnected(services, stand_in):
    services.vault.set("discourse", stand_in.api_key)
    forum("connect", stand_in.url, "--key-secret", "discourse", "--bot", stand_in.bot_username)
    shown = forum("show", "--json").stdout
    assert json.loads(shown)["url"] == stand_in.url and stand_in.api_key not in shown
    forum("disconnect")
    assert json.loads(forum("show", "--json").stdout)["forum"] == "built-in"


def test_a_wrong_address_is_explained(services, stand_in):
    services.vault.set("discourse", stand_in.api_key)
    stand_in.subfolder = "/community"
    for url, message in ((stand_in.server.url, "subfolder"), ("forum.example", "a URL such as")):
        assert (
            message in forum("connect", url, "--key-secret", "discourse", "--bot", "helper", status=1).stderr
        )


def test_check_lists_its_findings_and_fails_if_one_differs(host, stand_in):
    stand_in.connect(host.services)
    assert "Nothing differs" in forum("check").stderr
    stand_in.server.on("/filter.json", "<html>")
    assert "differs  Topic lists" in forum("check", status=1).stdout
    assert json.loads(forum("check", "--json", status=1).stdout)["ok"] is False
