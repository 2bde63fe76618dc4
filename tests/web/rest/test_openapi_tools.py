from tests.support.api import ok, refusal
from tests.support.openapi_files import PETS_YAML, file_of


def test_operations_are_listed_then_made_into_tools_that_run(host, admin, web_server):
    listing = ok(admin.post("/openapi/operations", content=PETS_YAML))
    assert listing["operations"][0]["tool_name"] == "get_pet" and host.tools.list().items == []

    web_server.on("/pets/7", lambda request: {"known": request.headers["X-Shop-Key"] == "s3cret-key"})
    host.services.vault.set("shop", "s3cret-key")
    query = {"operation": ["get_pet", "delete_pet"], "base_url": web_server.url, "secret": "shop_key:shop"}
    created = ok(admin.post("/openapi/tools", params=query, content=PETS_YAML), 201)["items"]
    assert [(one["tool_name"], one["unbound_aliases"]) for one in created] == [
        ("get_pet", []),
        ("delete_pet", []),
    ]
    assert ok(admin.post("/tools/get_pet/run", json={"params": {"petId": 7}}))["output"] == {"known": True}


def test_authentication_is_added_and_a_private_address_opened(host, admin):
    query = {"operation": "act", "base_url": "http://crm.internal", "auth": "bearer", "allow_private": True}
    (created,) = ok(admin.post("/openapi/tools", params=query, content=file_of({})), 201)["items"]
    assert (created["unbound_aliases"], host.tools.get("act").spec.private_hosts) == (
        ["auth"],
        ("crm.internal:80",),
    )


def test_the_tools_are_tagged(host, admin):
    query = {"operation": "get_pet", "tag": ["Shop", "pets"]}
    assert refusal(admin.post("/openapi/tools", params=query | {"tag": "a b"}, content=PETS_YAML))[0] == 422
    ok(admin.post("/openapi/tools", params=query, content=PETS_YAML), 201)
    assert host.tools.get("get_pet").spec.tags == ("pets", "shop")


def test_wrong_choices_are_refused(admin):
    for wrong in ({"operation": "nope"}, {"base_url": "ftp://x"}, {"prefix": "a b"}, {"secret": "nope:x"}):
        response = admin.post("/openapi/tools", params={"operation": "get_pet"} | wrong, content=PETS_YAML)
        assert refusal(response) == (422, "invalid")
