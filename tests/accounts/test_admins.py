from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import select

from tests.support.scripts import cli
from toolhost.db.admins import AdminRow, AdminSessionRow
from toolhost.errors import ConflictError, DeniedError, InvalidError

PASSWORD = "correct horse battery"


@pytest.fixture
def admins(services):
    return services.admins


def test_neither_a_password_nor_a_token_is_stored(services, admins):
    admins.create("ada", PASSWORD)
    token = admins.sign_in("ada", PASSWORD)
    with services.database.read() as session:
        assert session.scalar(select(AdminRow.password_hash)).startswith("$argon2id$")
        assert session.scalar(select(AdminSessionRow.token_hash)) != token
    assert admins.signed_in(token).username == "ada"


def test_letter_case_and_composed_accents_do_not_matter_in_a_name(admins):
    admins.create("Zoë", "crème brûlée")
    assert admins.sign_in(" ZOE\u0308", "cre\u0300me brûlée")
    with pytest.raises(ConflictError, match="taken"):
        admins.create("zoë", PASSWORD)
    with pytest.raises(DeniedError):
        admins.sign_in("nobody\0\ud800", "\ud800")


@pytest.mark.parametrize(
    ("username", "password", "role"),
    [
        ("two words", PASSWORD, "admin"),
        ("", PASSWORD, "admin"),
        ("ada", "short", "admin"),
        ("ada", PASSWORD, "root"),
    ],
)
def test_a_bad_account_is_refused(admins, username, password, role):
    with pytest.raises(InvalidError):
        admins.create(username, password, role)
    assert not admins.exist()


def test_the_last_admin_stays_one(admins):
    admins.create("ada", PASSWORD)
    admins.create("rita", PASSWORD, "read_only")
    with pytest.raises(ConflictError):
        admins.delete("ada")
    with pytest.raises(ConflictError):
        admins.set_role("ada", "read_only")
    assert [admin.role for admin in admins.list().items] == ["admin", "read_only"]


def test_of_several_first_admins_at_once_only_one_is_created(admins):
    def create(username):
        with suppress(ConflictError):
            admins.create(username, PASSWORD, first=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(create, "abcd"))
    assert len(admins.list().items) == 1


@pytest.mark.slow
def test_the_command_reads_a_password_as_an_editor_saves_it(admins):
    assert cli("admin", "create", "ada", stdin=f"\ufeff{PASSWORD}\r\n").returncode == 0
    assert admins.sign_in("ada", PASSWORD)
    refused = cli("admin", "password", "ada", stdin="short")
    assert (refused.returncode, "10 to 1,000 characters" in refused.stderr) == (1, True)
