from tests.support.api import ok, refusal
from tests.support.libraries import tax, tax_with_a_tested_user


def spec(rate):
    return {"name": "tax", "description": "", "script": tax(rate)}


def test_a_library_is_created_edited_restored_and_deleted(admin):
    assert ok(admin.post("/libraries", json=spec(19)), 201)["version"] == 1
    assert ok(admin.put("/libraries/tax", json={"spec": spec(7), "base_version": 1}))["version"] == 2
    stale = admin.put("/libraries/tax", json={"spec": spec(5), "base_version": 1})
    assert refusal(stale)[:2] == (409, "conflict")
    assert [each["number"] for each in ok(admin.get("/libraries/tax/versions"))["items"]] == [2, 1]
    assert ok(admin.get("/libraries/tax/versions/2"))["spec"] == spec(7)
    assert ok(admin.post("/libraries/tax/versions/1/restore"))["spec"] == spec(19)
    assert [each["version"] for each in ok(admin.get("/libraries"))["items"]] == [3]
    assert admin.delete("/libraries/tax").status_code == 204
    assert admin.get("/libraries/tax").status_code == 404


def test_a_change_that_breaks_a_tool_is_shown_and_needs_force(host, admin):
    tax_with_a_tested_user(host)
    assert ok(admin.get("/libraries/tax"))["used_by"]["tools"] == ["price"]
    (broken,) = ok(admin.post("/libraries/check", json=spec(7)))["breaks"]
    assert broken["verdict"]["differences"] == [{"part": "output", "diff": "-119\n+107"}]
    assert refusal(admin.put("/libraries/tax", json={"spec": spec(7)}))[:2] == (409, "breaks_tools")
    assert admin.delete("/libraries/tax").status_code == 409
    assert host.run("price").output == 119
    ok(admin.put("/libraries/tax", json={"spec": spec(7), "force": True}))
    assert host.run("price").output == 107
