from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from tests.support.scripts import store
from toolhost.db.secrets import SecretRow
from toolhost.errors import SecretError
from toolhost.settings import Settings
from toolhost.vault import key_rotation
from toolhost.vault.cipher import Cipher
from toolhost.vault.key_rotation import rotate_key
from toolhost.vault.vault import Vault

OLD, NEW = "the old key is long enough", "the new key is long enough too"


@pytest.fixture
def node(services):
    """The cipher of another process on the same database."""
    return lambda key=None: Cipher(Settings.load(secret_key=key), services.database)


def stored_values(services):
    with services.database.read() as session:
        return session.scalars(select(SecretRow.value).order_by(SecretRow.id)).all()


def test_a_value_comes_back_and_never_encrypts_the_same_twice(node):
    first, second = node().encrypt(b"value"), node().encrypt(b"value")
    assert first != second
    assert node().decrypt(first) == node().decrypt(second) == b"value"


def test_the_key_file_is_private(node, home):
    node()
    assert (home / "secret.key").stat().st_mode & 0o777 == 0o600


def test_nodes_that_start_together_agree_on_the_key(node):
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: node().derive("sessions"), range(8)))) == 1


def test_a_key_from_the_environment_makes_no_file(node, home):
    node(OLD).verify()
    assert not (home / "secret.key").exists()


def test_the_wrong_key_is_named_as_the_cause(node):
    node(OLD)
    for action in (node(NEW).verify, lambda: node(NEW).encrypt(b"value")):
        with pytest.raises(SecretError, match="key in TOOLHOST_SECRET_KEY is the wrong one"):
            action()


def test_a_lost_key_file_is_not_replaced(node, home):
    node()
    (home / "secret.key").unlink()
    with pytest.raises(SecretError, match="There is no key in"):
        node().verify()
    assert not (home / "secret.key").exists()


def test_a_key_file_saved_by_an_editor_still_works(node, home):
    node(OLD)
    (home / "secret.key").write_bytes(f"\ufeff{OLD}\r\n\r\n".encode())
    assert node().derive("a") == node(OLD).derive("a") != node().derive("b")


@pytest.mark.parametrize("key", ["short", ",", f"{OLD},short"])
def test_a_short_key_is_refused(node, key):
    with pytest.raises(SecretError, match="shorter than 16"):
        node(key)


def test_a_changed_ciphertext_is_refused(node):
    sealed = node().encrypt(b"value")
    for damaged in (sealed[:-1], sealed[:6], b"", b"\x7f" + sealed[1:]):
        with pytest.raises(SecretError, match="damaged"):
            node().decrypt(damaged)


def test_after_a_rotation_only_the_new_key_opens_the_secrets(services, node):
    saved = Vault(services.database, node(OLD)).set("shop", "shop-value")
    [before], signing_key = stored_values(services), node(OLD).derive("sessions")

    assert sum(rotate_key(services.database, node(f"{NEW},{OLD}"))) == 1

    vault = Vault(services.database, node(NEW))
    assert (vault.value("shop"), vault.get("shop")) == ("shop-value", saved)
    assert stored_values(services)[0][:4] != before[:4]
    assert node(NEW).derive("sessions") == signing_key
    with pytest.raises(SecretError, match="wrong one"):
        node(OLD).verify()


def test_an_interrupted_rotation_loses_nothing_and_can_be_run_again(services, node, monkeypatch):
    monkeypatch.setattr(key_rotation, "BATCH_ROWS", 2)
    names = [f"secret-{number}" for number in range(5)]
    for name in names:
        services.vault.set(name, name)

    assert next(rotate_key(services.database, node())) == 2
    assert [services.vault.value(name) for name in names] == names

    assert sum(rotate_key(services.database, node())) == 5
    services.vault.set("later", "written by a node that kept running")
    assert len({value[:4] for value in stored_values(services)}) == 1
    assert [Vault(services.database, node()).value(name) for name in names] == names


def test_a_rotation_with_the_wrong_key_changes_nothing(services, node):
    fingerprint = node(OLD).fingerprint()
    with pytest.raises(SecretError, match="wrong one"):
        next(rotate_key(services.database, node(NEW)))
    assert node(OLD).fingerprint() == fingerprint


def test_a_rotation_covers_what_tools_have_stored(host):
    store(host, 'function invoke() { return [storage.get("a"), storage.set("a", "kept")][0]; }')
    host.run("probe", {})
    assert sum(rotate_key(host.services.database, host.services.cipher)) == 2  # A key and a value.
    assert host.run("probe", {}).output == "kept"
