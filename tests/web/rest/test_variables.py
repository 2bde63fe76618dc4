from tests.support.api import ok, refusal


def test_a_variable_is_set_and_deleted_without_undoing_anothers_change(admin):
    seen = {"If-Match": admin.put("/variables/jira", json={"value": "a"}).headers["ETag"]}
    ok(admin.put("/variables/jira", json={"value": "b"}, headers=seen))
    assert refusal(admin.put("/variables/jira", json={"value": "c"}, headers=seen))[0] == 412
    assert refusal(admin.delete("/variables/jira", headers=seen))[0] == 412
    assert [each["value"] for each in ok(admin.get("/variables"))["items"]] == ["b"]
    assert admin.delete("/variables/jira").status_code == 204
    assert refusal(admin.get("/variables/jira"))[0] == 404
