import json

from click.testing import CliRunner

from tests.support.model_servers import model
from tests.support.personas import store_body
from toolhost.cli.root import root

__all__ = ["model"]


def persona(*args):
    return CliRunner().invoke(root, ["persona", *args])


def shown():
    return json.loads(persona("show", "Helper").stdout)["spec"]


def test_a_persona_is_made_changed_and_deleted(host, model):
    store_body(host, "ping", "")
    persona("add", "Helper", "--prompt", "Help.", "--tool", "Time", "--model", "scripted", "--mentions")
    persona("set", "Helper", "--forced-tool", "ping", "--detach", "Time", "--group", "Team", "--model", "")
    assert "version 3, and disabled" in persona("disable", "Helper").stdout
    spec = shown()
    assert [(tool["name"], tool["forced"]) for tool in spec["tools"]] == [("ping", True)]
    assert (spec["allowed_groups"], spec["model"], spec["allow_topic_mentions"]) == (["team"], None, True)
    assert persona("list").stdout.splitlines()[1].split() == ["Helper", "no", "(default)", "team", "ping"]
    persona("delete", "Helper")
    assert json.loads(persona("list", "--json").stdout) == []


def test_a_wrong_change_names_the_cause_and_saves_nothing(host):
    persona("add", "Helper", "--prompt", "Help.")
    before = shown()
    for option in ("--tool", "--detach", "--model"):
        refused = persona("set", "Helper", "--mentions", option, "ghost")
        assert (refused.exit_code, "ghost" in refused.stderr) == (1, True)
    assert shown() == before
