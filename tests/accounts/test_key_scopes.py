import pytest

from tests.support.api import ECHO, new_key
from tests.support.personas import store_persona
from tests.support.scripts import store
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.errors import NotFoundError


def scopes_of(host, key):
    return host.services.keys.authenticate(key.key).scopes


def test_a_key_follows_its_tool_through_a_rename_and_not_the_name(host):
    store(host, ECHO)
    key = new_key(host, tools=["*", "probe"])
    renamed = host.tools.update(
        "probe", lambda spec: spec.changed(tool_name="old", name="Old"), author="test"
    )
    successor = store(host, ECHO, grants=["forum_admin"])
    assert scopes_of(host, key).tools == ("*", renamed.spec.tool_name)
    assert not scopes_of(host, key).may_run(successor.spec)


def test_a_deleted_tool_or_persona_leaves_the_key(host):
    tool = store(host, ECHO)
    store_persona(host, "probe")
    key = new_key(host, tools=["probe"], personas=["probe"])
    host.tools.delete(tool.id)
    assert scopes_of(host, key) == Scopes(tools=[], personas=["probe"])
    host.personas.store.delete("probe")
    assert scopes_of(host, key) == Scopes(tools=[], personas=[])


def test_a_key_follows_its_persona_but_never_to_the_name_that_means_all(host):
    store_persona(host)
    key, for_all = new_key(host, personas=["Helper"]), new_key(host)
    for old, new, left in ("Helper", "Aide", ("Aide",)), ("Aide", "*", ()), ("*", "Helper", ()):
        host.personas.store.update(old, lambda spec, new=new: spec.changed(name=new), author="test")
        assert (scopes_of(host, key).personas, scopes_of(host, for_all).personas) == (left, ("*",))


@pytest.mark.parametrize("scope", ["tools", "personas"])
def test_a_key_cannot_wait_for_a_name_that_nothing_has(host, scope):
    spec, keys = KeySpec(name="shop", scopes=Scopes(**{scope: ["later"]})), host.services.keys
    with pytest.raises(NotFoundError, match="later"):
        keys.create(spec)
    with pytest.raises(NotFoundError, match="later"):
        keys.update(new_key(host).id, spec)
