import json

import pytest
from click.testing import CliRunner
from sqlalchemy import update

from tests.support.api import ok, refusal
from tests.support.scripts import store
from toolhost import Context
from toolhost.cli.root import root
from toolhost.db.base import now
from toolhost.db.uploads import UploadRow
from toolhost.storage.service import MAX_VALUE_BYTES, Entry
from toolhost.uploads import NewFile

KEEPER = """function invoke() {
  secrets.mask("tok-4f9a-77c1");
  for (const key of ["user:bob", "user:ann", "url?t=tok-4f9a-77c1"]) storage.set(key, "a private note");
  storage.set("gone", 1, { ttl: 0.001 });
  sleep(5);
}"""
ALL_KEYS = ["url?t=REDACTED", "user:ann", "user:bob"]


@pytest.fixture
def tools(host):
    for name in ("keeper", "other"):
        store(host, KEEPER, name)
        assert host.run(name).status == "ok"


def keys(admin, tool="keeper", **query):
    return [item["key"] for item in ok(admin.get(f"/tools/{tool}/storage", params=query))["items"]]


def logged(host):
    return [(entry.action, entry.subject, entry.note) for entry in host.services.audit_log.list().items][::-1]


def add(host, name, username, data):
    return host.services.uploads.create(NewFile(name, data), Context(username=username))


def test_keys_are_listed_in_pages_with_no_value_or_secret(admin, tools):
    first = admin.get("/tools/keeper/storage", params={"limit": 2})
    assert "private" not in first.text
    assert (ok(first)["key_count"], keys(admin, after=first.json()["next"])) == (3, ["user:bob"])
    assert keys(admin) == ALL_KEYS
    assert (keys(admin, prefix="user:a"), keys(admin, prefix="url?t=tok")) == (["user:ann"], [])


def test_one_key_a_prefix_or_all_are_deleted_from_one_tool_only(host, admin, tools):
    key_id = ok(admin.get("/tools/keeper/storage"))["items"][0]["id"]
    assert refusal(admin.delete(f"/tools/other/storage/{key_id}")) == (404, "not_found")
    assert admin.delete("/tools/keeper/storage", params={"prefx": "user:a"}).status_code == 422
    ok(admin.delete(f"/tools/keeper/storage/{key_id}"), 204)
    assert ok(admin.delete("/tools/keeper/storage", params={"prefix": "user:a"})) == {"deleted": 1}
    assert keys(admin) == ["user:bob"]
    assert ok(admin.delete("/tools/keeper/storage")) == {"deleted": 1}
    assert (keys(admin), keys(admin, "other")) == ([], ALL_KEYS)
    assert logged(host) == [
        ("storage.delete", "keeper", "1 key."),
        ("storage.clear", "keeper", "Those with one prefix: 1 key."),
        ("storage.clear", "keeper", "All: 1 key."),
    ]


def test_clearing_gives_the_quota_back(host, admin, tools):
    space = host.services.storage.of(host.tools.get("keeper").id, "keeper")
    for _ in range(2):
        for n in range(12):
            space.set(f"{_}-{n}", Entry("x" * (MAX_VALUE_BYTES - 100)))
        assert ok(admin.delete("/tools/keeper/storage"))["deleted"] >= 12


def test_the_command_lists_deletes_and_clears(host, tools):
    def storage(*words):
        return CliRunner().invoke(root, ["storage", *words], catch_exceptions=False)

    assert [key["key"] for key in json.loads(storage("list", "keeper", "--json").stdout)] == ALL_KEYS
    assert storage("delete", "keeper", "user:ann").stdout == "Deleted 1 key.\n"
    assert "no such key" in storage("delete", "keeper", "user:ann").stderr
    assert storage("list", "keeper", "--prefix", "user").stdout.splitlines()[1].split()[::2] == [
        "user:bob",
        "never",
    ]
    assert storage("clear", "keeper").stdout == "Deleted 2 keys.\n"
    assert [action for action, _, _ in logged(host)] == ["storage.delete", "storage.clear"]


def test_uploads_are_listed_newest_first_and_searched(host, admin):
    def names(**query):
        return [
            (item["filename"], item["copies"]) for item in ok(admin.get("/uploads", params=query))["items"]
        ]

    shared, _, _ = (
        add(host, "a.txt", "ann", b"1"),
        add(host, "b.txt", "bob", b"1"),
        add(host, "c.txt", "bob", b"2"),
    )
    assert names() == [("c.txt", 1), ("b.txt", 2), ("a.txt", 2)]
    assert names(search=shared.url) == names(search=shared.short_url) == names()[1:]
    assert (names(search="BOB c."), names(search="%")) == ([("c.txt", 1)], [])


@pytest.mark.parametrize("at_one_time", [False, True])
def test_pages_of_uploads_miss_and_repeat_none(host, admin, at_one_time):
    ids, seen, query = {add(host, "a.txt", "ann", b"%d" % n).id for n in range(5)}, [], {}
    if at_one_time:
        with host.services.database.write() as session:
            session.execute(update(UploadRow).values(created_at=now()))
    for _ in range(3):
        page = ok(admin.get("/uploads", params={"limit": 2, **query}))
        seen, query = seen + [item["id"] for item in page["items"]], {"after": page["next"]}
    assert (sorted(seen), page["next"]) == (sorted(ids), None)


def test_uploads_are_deleted_by_id_and_by_url(host, admin):
    anns, _, _ = (
        add(host, "a.txt", "ann", b"1"),
        add(host, "b.txt", "bob", b"1"),
        add(host, "c.txt", "cy", b"1"),
    )
    assert admin.delete("/uploads").status_code == 422
    assert ok(admin.delete("/uploads", params={"older_than_days": 1})) == {"deleted": 0}
    ok(admin.delete(f"/uploads/{anns.id}"), 204)
    assert admin.get(anns.url).content == b"1"
    assert ok(admin.delete("/uploads", params={"url": anns.url})) == {"deleted": 2}
    assert (admin.get(anns.url).status_code, list(host.services.uploads.files.walk())) == (404, [])
    assert logged(host) == [("upload.delete", name, "") for name in ("a.txt", "b.txt", "c.txt")]
    assert refusal(admin.delete(f"/uploads/{anns.id}")) == (404, "not_found")


def test_a_deletion_that_cannot_be_logged_does_not_happen(host, admin, monkeypatch):
    upload = add(host, "a.txt", "ann", b"1")
    monkeypatch.setattr(host.services.audit_log, "record", lambda *_, **__: 1 / 0)
    assert admin.delete(f"/uploads/{upload.id}").status_code == 500
    assert admin.get(upload.url).content == b"1"
