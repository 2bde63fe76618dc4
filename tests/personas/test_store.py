import pytest
from pydantic import ValidationError

from tests.support.personas import store_body, store_persona
from toolhost import Persona
from toolhost.errors import ConflictError, NotFoundError


def test_each_change_is_a_version_that_can_be_restored(host):
    store, first = host.personas.store, store_persona(host)
    assert store.save(first.spec, author="ada", persona_id=first.id).version == 1
    store.save(first.spec.changed(name="Aide", system_prompt="New."), author="ada", persona_id=first.id)
    restored = store.restore(first.id, 1, author="bo")
    assert (restored.version, restored.spec) == (3, first.spec)
    assert [version.author for version in store.versions(first.id).items] == ["bo", "ada", "test"]
    assert store.version(first.id, 2).spec.name == "Aide"


def test_two_admins_cannot_overwrite_each_other(host):
    store, first = host.personas.store, store_persona(host)
    store.save(first.spec.changed(top_p=0.1), author="ada", persona_id=first.id, base_version=1)
    with pytest.raises(ConflictError, match="ada saved version 2"):
        store.save(first.spec.changed(top_p=0.2), author="bo", persona_id=first.id, base_version=1)


def test_what_a_persona_names_must_exist_and_its_name_be_free(host):
    store_persona(host)
    with pytest.raises(ConflictError, match="already exists"):
        store_persona(host)
    for fields in ({"tools": ["ghost"]}, {"model": "ghost"}, {"tools": [{"name": "ghost", "builtin": True}]}):
        with pytest.raises(NotFoundError, match="ghost"):
            store_persona(host, "Other", **fields)
    assert host.personas.store.find(2**70) is None


def test_a_tool_cannot_be_attached_twice():
    with pytest.raises(ValidationError, match="must be unique"):
        Persona(system_prompt="Help.", tools=["order", "custom-order"])


def test_an_attached_tool_follows_its_renaming_and_cannot_be_deleted(host):
    tool = store_body(host, "old", "")
    store_persona(host, "A", tools=["old"])
    store_persona(host, "B", tools=["old"])
    host.tools.save(tool.spec.changed(tool_name="new"), author="ada", tool_id=tool.id)
    assert host.personas.store.get("A").spec.tools[0].name == "new"
    with pytest.raises(ConflictError, match="A, B"):
        host.tools.delete(tool.id)
    host.personas.store.delete("A")
    host.personas.store.update("B", lambda spec: spec.changed(tools=[]), author="ada")
    host.tools.delete(tool.id)
    assert host.personas.store.version("B", 1).spec.tools[0].name == "old"


def test_personas_are_listed_by_name(host):
    for name in ("Bravo", "Alpha", "Charlie"):
        store_persona(host, name, enabled=name != "Bravo")
    store = host.personas.store
    assert [one.spec.name for one in store.list(after=store.list(limit=2).next).items] == ["Charlie"]
    assert [one.spec.name for one in store.list(search="RAV").items] == ["Bravo"]
    assert [one.spec.name for one in store.enabled()] == ["Alpha", "Charlie"]
