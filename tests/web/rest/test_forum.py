from tests.support.api import ok


def test_an_admin_key_reads_the_built_in_forum(host, admin):
    forum = host.services.forums.setup
    forum.add_user("alice")
    forum.add_topic("alice", "General", "Printer trouble", "It jams.")
    assert "alice" in [user["username"] for user in ok(admin.get("/forum/users"))["items"]]
    (category,) = [one for one in ok(admin.get("/forum/categories"))["items"] if one["name"] == "General"]
    (topic,) = ok(admin.get("/forum/topics", params={"category_id": category["id"]}))["items"]
    assert [one["raw"] for one in ok(admin.get(f"/forum/topics/{topic['id']}/posts"))["items"]] == [
        "It jams."
    ]
