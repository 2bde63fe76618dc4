import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import admin, app, client_with, ok
from tests.support.browser import PASSWORD
from tests.support.scripts import cli, spec_of, store
from toolhost.accounts.audit_log import MAX_TEXT_LENGTH, differences
from toolhost.accounts.caller import CLI
from toolhost.admin import documents, models, secrets, sessions, site, tools
from toolhost.documents import EmbeddingModel
from toolhost.errors import DeniedError, ToolhostError
from toolhost.forum.site import LiveForum
from toolhost.models.spec import ModelSpec

__all__ = ["admin", "app", "client_with"]

SCRIPT = "function invoke() { return 1 }"


def entries(host):
    return host.services.audit_log.list().items[::-1]


def changes(entry):
    return {change.field: (change.before, change.after) for change in entry.changes}


def test_an_entry_says_who_changed_what_from_what_to_what(host, admin):
    spec = store(host, SCRIPT).spec.changed(grants=["forum_admin"], limits={"cpu_ms": 50})
    ok(admin.put("/tools/probe", json={"spec": spec.model_dump(mode="json")}))
    ok(admin.put("/tools/probe", json={"spec": spec.model_dump(mode="json")}))
    (entry,) = ok(admin.get("/logs/audit", params={"search": "forum_admin"}))["items"]
    assert (entry["actor"], entry["caller"]) == (admin.key.actor, f"key:{admin.key.id}")
    assert {change["field"]: (change["before"], change["after"]) for change in entry["changes"]} == {
        "version": (1, 2),
        "grants": ([], ["forum_admin"]),
        "limits.cpu_ms": (None, 50),
    }
    assert len(entries(host)) == 1


def test_a_save_that_drops_an_alias_is_also_an_unbind(host):
    host.services.vault.set("shop", "sk-some-value")
    spec = spec_of(SCRIPT, secret_contracts=[{"alias": "key"}])
    tool = tools.save(host, CLI, spec, bindings={"key": "shop"})
    tools.save(host, CLI, spec.changed(secret_contracts=[]), tool_id=tool.id)
    assert [entry.action for entry in entries(host)] == [
        "tool.create",
        "tool.bind",
        "tool.save",
        "tool.unbind",
    ]
    assert changes(entries(host)[-1]) == {"secrets.key": ("shop", None)}


def test_no_entry_holds_a_secret_a_password_or_a_script(host):
    secrets.save(host, CLI, "shop", "sk-first-value")
    secrets.save(host, CLI, "shop", "sk-second-value", ["shop.example.com"])
    tools.save(host, CLI, spec_of("function invoke() { return 'sk-pasted-value' }"))
    with pytest.raises(DeniedError):
        sessions.sign_in(host, "sk-in-the-wrong-field", PASSWORD, "127.0.0.1")
    assert changes(entries(host)[1]) == {
        "value": ("(hidden)", "(new, hidden)"),
        "hosts": ([], ["shop.example.com"]),
    }
    written = "".join(entry.model_dump_json() for entry in entries(host))
    assert "sk-" not in written
    assert PASSWORD not in written


def test_failed_connection_tests_are_logged_without_the_key(host, web_server):
    host.services.vault.set("key", "sk-some-long-value")
    model = ModelSpec(name="small", provider="openai", model_id="gpt", base_url=web_server.url, secret="key")
    assert not models.test(host, CLI, model).ok
    assert not models.test(host, CLI, model.model_copy(update={"secret": "sk-the-key-itself"})).ok
    with pytest.raises(ToolhostError):
        site.connect_forum(host, CLI, LiveForum(url=web_server.url, api_key_secret="key", bot_username="bot"))
    with pytest.raises(ToolhostError):
        documents.set_embedding_model(
            host, CLI, EmbeddingModel(name="words", base_url=web_server.url, secret="key")
        )
    logged = entries(host)
    assert [entry.action.removesuffix(".test_failed") for entry in logged] == [
        "model",
        "model",
        "forum",
        "embeddings",
    ]
    assert all(entry.note and "sk-" not in entry.note for entry in logged)


@pytest.mark.slow
def test_a_change_on_the_command_line_is_logged(host):
    store(host, SCRIPT)
    assert cli("disable", "probe").returncode == 0
    (entry,) = entries(host)
    assert (entry.caller, entry.action, changes(entry)) == (
        "local:cli",
        "tool.disable",
        {"enabled": (True, False)},
    )
    assert cli("audit", "probe").stdout.endswith('cli  tool.disable  probe\n    "enabled": true -> false\n')


def test_a_change_inside_a_list_of_records_is_named_by_its_place():
    before, after = (
        {"parameters": [{"name": "a"}, {"name": "b", "required": flag}]} for flag in (False, True)
    )
    assert [change.field for change in differences(before, after)] == ["parameters.2.required"]


@given(st.integers(0, 3000), st.text(max_size=20), st.text(max_size=20), st.integers(0, 3000))
def test_of_a_long_text_the_part_that_changed_is_kept(lead, old, new, tail):
    before, after = ({"text": "a" * lead + middle + "z" * tail} for middle in (f"1{old}", f"2{new}"))
    (change,) = differences(before, after)
    assert f"1{old}" in change.before
    assert f"2{new}" in change.after
    assert len(change.before) <= MAX_TEXT_LENGTH
