from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scripts import spec_of, store
from toolhost.errors import ConflictError, NotFoundError, ScriptSyntaxError
from toolhost.tools.store import ToolStore


def another_node(host, attached_to=lambda _session, _tool_id: []):
    return ToolStore(
        host.services.database, lambda: host.modules, attached_to, host.services.index.refresh_in
    )


def edit(tools, tool, author="ann", **fields):
    return tools.save(tool.spec.changed(**fields), author=author, tool_id=tool.id, base_version=tool.version)


def test_every_change_is_a_version_and_an_identical_save_is_none(host):
    first = store(host, "1")
    second = edit(host.tools, first, script="2")
    assert edit(host.tools, second) == second == host.tools.get("probe")
    assert [(v.number, v.author) for v in host.tools.versions(first.id).items] == [(2, "ann"), (1, "test")]
    assert host.tools.version(first.id, 1).spec == first.spec


def test_a_script_with_a_syntax_error_is_not_saved(host):
    with pytest.raises(ScriptSyntaxError, match="line 2"):
        store(host, "1;\nfunction (")
    assert host.tools.list().items == []


def test_saving_over_a_version_that_one_has_not_seen_names_who_saved_it(host):
    first = store(host, "1")
    edit(host.tools, first, "bob", script="2")
    with pytest.raises(ConflictError, match="bob saved version 2"):
        edit(host.tools, first, script="3")


def test_of_simultaneous_edits_of_one_version_exactly_one_is_saved(host):
    first = store(host, "0")
    with ThreadPoolExecutor(4) as threads:
        saves = [threads.submit(edit, host.tools, first, script=str(n)) for n in range(1, 5)]
    assert sum(isinstance(save.exception(), ConflictError) for save in saves) == 3
    assert host.tools.get("probe").version == 2


def test_a_rename_keeps_the_id_and_cannot_take_a_name_in_use(host):
    tool, _ = store(host, "1"), store(host, "1", "other", name="Other")
    with pytest.raises(ConflictError, match="tool_name 'other' already exists"):
        edit(host.tools, tool, tool_name="other")
    with pytest.raises(ConflictError, match="other already has the name 'Other'"):
        store(host, "1", "third", name="Other")
    edit(host.tools, tool, tool_name="renamed")
    assert host.tools.get("renamed").id == tool.id
    with pytest.raises(NotFoundError):
        host.tools.get("probe")


def test_what_another_node_changes_shows_at_once(host):
    tool, elsewhere = store(host, "1"), another_node(host)
    assert host.tools.get("probe").spec is host.tools.get("probe").spec
    edit(elsewhere, tool, script="2")
    elsewhere.set_enabled(tool.id, False)
    assert (host.tools.get("probe").spec.script, host.tools.get("probe").enabled) == ("2", False)
    elsewhere.delete(tool.id)
    elsewhere.save(spec_of("3"), author="ann")
    assert host.tools.get("probe").spec.script == "3"


def test_a_restore_is_a_new_version_that_brings_no_revoked_grant_back(host):
    first = store(host, "1", grants=["forum_admin"])
    edit(host.tools, first, script="2", grants=[])
    restored = host.tools.restore(first.id, 1, author="ann")
    assert (restored.version, restored.spec.script, restored.spec.grants) == (3, "1", ())


def test_dropping_an_alias_deletes_only_its_binding(host):
    tool = store(host, "1", secret_contracts=[{"alias": "a"}, {"alias": "b"}])
    vault = host.services.vault
    vault.set("key", "a long value")
    vault.replace_bindings(tool.id, {"a": "key", "b": "key"})
    edit(host.tools, tool, secret_contracts=[{"alias": "b"}])
    assert vault.bindings(tool.id) == {"b": "key"}


def test_an_attached_tool_cannot_be_deleted(host):
    tool = store(host, "1")
    with pytest.raises(ConflictError, match="attached to Sales, Support"):
        another_node(host, lambda _session, _id: ["Sales", "Support"]).delete(tool.id)
    assert host.tools.get_by_id(tool.id) == tool


def test_a_batch_keeps_its_order_and_only_enabled_tools_are_offered(host):
    a, b = store(host, "1", "a"), store(host, "1", "b")
    host.tools.set_enabled(a.id, False)
    assert [tool.id for tool in host.tools.get_many([b.id, 99, a.id])] == [b.id, a.id]
    assert host.tools.enabled() == [b]


def test_the_list_is_paged_and_searched_by_words_in_any_case(host):
    for name, summary in [("c", "Größe ändern"), ("a", "100% sure"), ("b", "Other")]:
        store(host, "1", name, summary=summary)

    def names(**options):
        return [tool.tool_name for tool in host.tools.list(**options).items]

    assert names(limit=2) + names(after=host.tools.list(limit=2).next) == ["a", "b", "c"]
    assert (names(search="ÄNDERN größe"), names(search="%"), names(search="\0")) == (["c"], ["a"], [])


def test_names_and_numbers_that_no_column_can_hold_are_just_not_found(host):
    tool = store(host, "1")
    with pytest.raises(NotFoundError):
        host.tools.get("\0\ud800")
    with pytest.raises(NotFoundError):
        host.tools.get_by_id(10**30)
    with pytest.raises(NotFoundError):
        host.tools.version(tool.id, 10**30)
