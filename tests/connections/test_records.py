import pytest

from toolhost.accounts.caller import CLI
from toolhost.admin import connections, secrets, tools
from toolhost.connections.http.specs import HeaderKey, QueryKey
from toolhost.errors import ConflictError, InvalidError, NotFoundError, OutdatedError
from toolhost.tools.spec import ToolSpec
from toolhost.vault.vault import ToolAlias

SHOP = HeaderKey(name="shop", secret="shop_key", hosts=["shop.example.com"])
ORDERS = ToolSpec(
    name="Orders",
    tool_name="orders",
    description="d",
    summary="s",
    script="function invoke() {}",
    connections=["api"],
)


@pytest.fixture
def tool(host):
    secrets.save(host, CLI, "shop_key", "key-12345678")
    tool = tools.save(host, CLI, ORDERS)
    connections.create(host, CLI, SHOP, [ToolAlias(tool.id, "api")])
    return tool


def test_what_is_in_use_cannot_be_deleted(host, tool):
    with pytest.raises(ConflictError, match="in use by: orders:api"):
        connections.delete(host, CLI, "shop")
    with pytest.raises(ConflictError, match="in use by: connection shop"):
        secrets.delete(host, CLI, "shop_key")
    connections.unbind(host, CLI, ToolAlias(tool.id, "api"))
    connections.delete(host, CLI, "shop")
    assert host.services.connection_store.list().items == []


def test_a_binding_follows_a_rename_and_goes_with_its_alias(host, tool):
    store = host.services.connection_store
    connections.save(host, CLI, "shop", SHOP.model_copy(update={"name": "store"}))
    assert store.bindings(tool.id) == {"api": "store"}
    tools.save(host, CLI, ORDERS.changed(connections=[]), tool_id=tool.id)
    assert store.bindings(tool.id) == {}
    actions = [entry.action for entry in host.services.audit_log.list().items]
    assert actions[:5] == ["tool.unbind", "tool.save", "connection.save", "tool.bind", "connection.create"]


def test_a_connection_with_a_wrong_binding_is_not_created(host, tool):
    with pytest.raises(InvalidError, match="It declares: api"):
        connections.create(host, CLI, SHOP.model_copy(update={"name": "two"}), [ToolAlias(tool.id, "nope")])
    assert host.services.connection_store.find("two") is None


def test_wrong_saves_are_refused(host, tool):
    seen = connections.version(host.services.connection_store.get("shop"))
    connections.save(host, CLI, "shop", SHOP.model_copy(update={"prefix": "Token"}))
    with pytest.raises(OutdatedError, match="prefix"):
        connections.save(host, CLI, "shop", SHOP, base_version=seen)
    with pytest.raises(ConflictError, match="exists"):
        connections.create(host, CLI, SHOP)
    with pytest.raises(NotFoundError, match="no secret named"):
        connections.save(host, CLI, "shop", SHOP.model_copy(update={"secret": "other"}))
    with pytest.raises(InvalidError, match="kind cannot change"):
        connections.save(
            host, CLI, "shop", QueryKey(name="shop", secret="shop_key", hosts=["a.b"], parameter="k")
        )


def test_the_editor_does_not_undo_a_binding_that_it_did_not_see(host, tool):
    connections.create(host, CLI, SHOP.model_copy(update={"name": "two"}))
    with pytest.raises(ConflictError, match="Someone changed"):
        tools.save(host, CLI, ORDERS, tool_id=tool.id, connections={"api": "two"}, base_connections={})
    tools.save(
        host, CLI, ORDERS, tool_id=tool.id, connections={"api": "two"}, base_connections={"api": "shop"}
    )
    assert host.services.connection_store.bindings(tool.id) == {"api": "two"}
