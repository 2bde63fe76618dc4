import pytest

from tests.support.scripts import store
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.vault.vault import OpenSecret, ToolAlias


@pytest.fixture
def vault(host):
    return host.services.vault


@pytest.fixture
def tool(host):
    return store(host, "function invoke() {}", secret_contracts=[{"alias": "key"}, {"alias": "other"}])


def test_a_secret_is_neither_shown_nor_stored_in_clear(vault, home):
    shown = vault.set("shop", "clear-text-value", ["https://Shop.example.com/api"])
    assert (vault.value("shop"), shown.hosts) == ("clear-text-value", ("shop.example.com",))
    assert "clear-text-value" not in f"{shown!r} {vault.list()!r} {vault.open_all(['shop'])!r}"
    assert not any(b"clear-text-value" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_new_value_keeps_the_hosts_and_new_hosts_keep_the_value(vault):
    vault.set("shop", "first", ["a.example"])
    assert vault.set("shop", "second").hosts == ("a.example",)
    assert vault.set("shop", None, []).hosts == ()
    assert vault.value("shop") == "second"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        (" ", "value", "Name can't be blank"),
        ("n" * 101, "value", r"Name is too long \(maximum is 100 characters\)"),
        ("name", "\n", "Secret can't be blank"),
        ("name", "v" * 10_001, r"Secret is too long \(maximum is 10000 characters\)"),
        ("name", "a\0b", "must be UTF-8 text"),
    ],
    ids=range(5),
)
def test_bad_names_and_values_are_refused(vault, name, value, message):
    with pytest.raises(InvalidError, match=message):
        vault.set(name, value)


def test_a_failed_binding_saves_nothing(vault, tool):
    with pytest.raises(InvalidError, match=r"`typo` is not declared.* probe declares: key, other"):
        vault.set("shop", "value", bind=[ToolAlias(tool.id, "key"), ToolAlias(tool.id, "typo")])
    assert (vault.list().items, vault.bindings(tool.id)) == ([], {})


def test_bindings_can_be_changed_and_replaced(vault, tool):
    vault.set("first", "value", bind=[ToolAlias(tool.id, "key")])
    vault.set("second", "value")
    vault.bind(tool.id, "key", "second")
    assert vault.bindings(tool.id) == {"key": "second"}
    vault.replace_bindings(tool.id, {"other": "first"})
    assert vault.bindings(tool.id) == {"other": "first"}


def test_a_secret_in_use_cannot_be_deleted(host, vault, tool):
    vault.set("shop", "value", bind=[ToolAlias(tool.id, "key"), ToolAlias(tool.id, "other")])
    with pytest.raises(ConflictError, match=r"in use by: tool probe\.$"):
        vault.delete("shop")
    host.tools.delete(tool.id)
    vault.delete("shop")
    with pytest.raises(NotFoundError, match="no secret named 'shop'"):
        vault.value("shop")


def test_the_list_is_paged_by_name(vault):
    for name in "cab":
        vault.set(name, "value")
    first = vault.list(limit=2)
    rest = vault.list(after=first.next, limit=2)
    assert [secret.name for secret in first.items + rest.items] == ["a", "b", "c"]
    assert rest.next is None


def test_bound_secrets_open_in_the_order_asked_for_also_before_a_commit(host, vault, tool):
    database = host.services.database
    vault.set("first", "one-long-value", hosts=["example.com"])
    vault.bind(tool.id, "key", "first")
    with database.transaction():
        vault.set("second", "two-long-value")
        vault.bind(tool.id, "other", "second")
        uncommitted = vault.open_bound(tool.id, ["other", "unbound", "key"])
    for opened in (uncommitted, vault.open_bound(tool.id, ["other", "unbound", "key"])):
        assert list(opened.items()) == [
            ("other", OpenSecret("second", (), "two-long-value")),
            ("key", OpenSecret("first", ("example.com",), "one-long-value")),
        ]
    assert list(vault.open_bound(tool.id, ["key"])) == ["key"]
