from tests.support.api import ok
from tests.support.connections import GET
from tests.support.scripts import store

SHOP = {"name": "shop", "kind": "header", "secret": "key", "hosts": ["127.0.0.1"]}


def test_a_connection_is_added_bound_and_changed(admin, host):
    host.services.vault.set("key", "key-12345678")
    store(host, GET, "get", connections=["api"])
    assert ok(admin.post("/connections", json=SHOP), 201)["status"] == "ready"
    ok(admin.put("/tools/get/connections", json={"connection_bindings": {"api": "shop"}}))
    read = admin.get("/connections/shop")
    assert [use["tool_name"] for use in ok(read)["used_by"]] == ["get"]
    seen = {"If-Match": read.headers["ETag"]}
    ok(admin.put("/connections/shop", json=SHOP | {"header": "X-Key"}, headers=seen))
    assert admin.put("/connections/shop", json=SHOP, headers=seen).status_code == 412
    assert ok(admin.post("/connections/shop/test"))["ok"]
    assert admin.delete("/connections/shop").status_code == 409
    assert admin.post("/connections", json=SHOP | {"hosts": []}).status_code == 422
