"""A user whose rights reach past its database is refused."""

import re

import psycopg
import pytest
from sqlalchemy import make_url

from tests.support.postgres import new_database
from toolhost.accounts.caller import CLI
from toolhost.admin import connections
from toolhost.connections.sql.spec import SqlSpec
from toolhost.connections.sql.worker import rights
from toolhost.connections.sql.worker.rights import server_rights_in
from toolhost.errors import InvalidError


def refusal(shop):
    error = shop.error("SELECT 1")
    assert error.kind == "permission", error
    return re.search("because it has (.*), which reaches past its database", error.message)[1]


@pytest.mark.slow
@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_an_administrator_is_refused_with_statements_that_make_a_fitting_user(
    request, host, backend, writable
):
    shop = request.getfixturevalue(backend)
    shop.direct("CREATE TABLE notes (id serial, note text)")
    shop.set(writable=writable)
    shop.point_at(shop.admin_url)
    tested = host.services.connections.test(shop.connection)
    assert (tested.ok, tested.message) == (False, shop.error("SELECT 1").message)

    user = f"{shop.url.username}_new"
    statements = re.sub("toolhost_(reader|writer)", user, tested.message.partition("URL: ")[2])
    shop.as_admin(*statements.replace("<password>", "a-new-password").split("; "))
    shop.point_at(shop.url.set(username=user, password="a-new-password"))
    assert shop.row("SELECT count(*) AS n FROM orders") == {"n": 3}
    shop.set(writable=True)
    shop.run("""db("INSERT INTO notes (note) VALUES ('new')")""")
    assert shop.direct("SELECT note FROM notes") == ["new"] * writable


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_a_save_is_refused_as_a_query_would_be(request, host, backend):
    shop, store = request.getfixturevalue(backend), host.services.connection_store
    host.services.vault.set("admin_url", shop.admin_url.render_as_string(False))
    spec = SqlSpec(name="other", secret="admin_url")
    with pytest.raises(InvalidError, match=r"user is refused.*CREATE USER toolhost_reader"):
        connections.create(host, CLI, spec)
    with pytest.raises(InvalidError, match="user is refused"):
        connections.save(host, CLI, "shop", spec)
    assert [(one.name, one.spec.secret) for one in store.list().items] == [("shop", "shop_url")]


def test_a_database_that_cannot_be_reached_yet_is_saved_but_not_toolhosts_own(host, tmp_path_factory):
    spec = SqlSpec(name="shop", secret="url")
    host.services.vault.set("url", f"sqlite:///{host.settings.home}/toolhost.db")
    with pytest.raises(InvalidError, match="toolhost's own database"):
        connections.create(host, CLI, spec)
    host.services.vault.set("url", f"sqlite:///{tmp_path_factory.mktemp('shop')}/later.db")
    assert connections.create(host, CLI, spec).spec == spec


@pytest.mark.slow
def test_a_hosted_databases_owner_may_read_and_can_make_the_user_that_writes(postgresql, postgresql_url):
    shop, owner = postgresql, postgresql.url.username
    shop.as_admin(f"ALTER ROLE {owner} CREATEDB CREATEROLE")
    with new_database(postgresql_url) as url:
        other = make_url(url).database
        shop.as_admin(f"ALTER DATABASE {other} OWNER TO {owner}")
        assert shop.row("SELECT count(*) AS n FROM orders") == {"n": 3}
        for text in (f"CREATE USER {owner}_made", f"ALTER DATABASE {other} ALLOW_CONNECTIONS false"):
            # In a function, so that it is PostgreSQL that refuses it, and not our reading of the text.
            shop.direct(f"CREATE OR REPLACE FUNCTION try() RETURNS void LANGUAGE sql AS $$ {text} $$")
            assert "read-only transaction" in shop.error("SELECT try()").message
    shop.set(writable=True)
    assert refusal(shop) == "CREATEROLE"

    statements = shop.error("SELECT 1").message.partition("URL: ")[2]
    shop.direct(statements.replace("toolhost_writer", f"{owner}_new").replace("<password>", "a-new-password"))
    shop.point_at(shop.url.set(username=f"{owner}_new", password="a-new-password"))
    assert shop.query("DELETE FROM orders")["changed"] == 3

    shop.as_admin(f"ALTER ROLE {owner}_new CREATEDB")
    assert "cannot run inside a transaction" in shop.error(f"CREATE DATABASE {owner}_made").message


@pytest.mark.slow
def test_a_reader_on_an_old_postgresql_has_no_right_that_outlasts_a_rollback(postgresql, monkeypatch):
    """Version 15 runs the query that is refused here, and keeps the sequence's new value."""
    shop, lift = postgresql, "set_config('transaction_read_only', NULL, true)"
    shop.direct("CREATE SEQUENCE numbers")
    assert "cannot be reset" in shop.error(f"SELECT {lift}, setval('numbers', 77)").message

    with psycopg.connect(shop.url.render_as_string(False), autocommit=True) as connection:
        monkeypatch.setattr(rights, "READ_ONLY_HOLDS_FROM", connection.info.server_version + 1)
        rights.check_postgresql_user(connection, writable=True)
        with pytest.raises(rights.TooManyRightsError, match="change a sequence"):
            rights.check_postgresql_user(connection, writable=False)
        shop.direct("DROP SEQUENCE numbers")
        rights.check_postgresql_user(connection, writable=False)
        shop.as_admin(f"ALTER ROLE {shop.url.username} CREATEROLE")
        with pytest.raises(rights.TooManyRightsError, match="CREATEROLE"):
            rights.check_postgresql_user(connection, writable=False)


@pytest.mark.slow
def test_postgresql_rights_count_through_roles_that_are_not_inherited(postgresql, postgresql_url):
    postgresql.set(writable=True)
    user = postgresql.url.username
    near, far = f"{user}_near", f"{user}_far"
    postgresql.as_admin(f"CREATE ROLE {near} NOINHERIT ROLE {user}", f"CREATE ROLE {far} ROLE {near}")
    for right in ("SUPERUSER", "REPLICATION", "CREATEROLE"):
        postgresql.as_admin(f"ALTER ROLE {far} {right}")
        assert refusal(postgresql) == right
        postgresql.as_admin(f"ALTER ROLE {far} NO{right}")
    roles = ("read_server_files", "write_server_files", "execute_server_program", "signal_backend")
    for granted, named in {
        **{f"pg_{role}": f"the role pg_{role}" for role in (*roles, "monitor", "read_all_data")},
        "EXECUTE ON FUNCTION pg_read_binary_file(text)": "EXECUTE on pg_read_binary_file",
        "EXECUTE ON FUNCTION lo_export": "EXECUTE on lo_export",
        "SELECT ON pg_shadow": "SELECT on pg_shadow",
    }.items():
        postgresql.as_admin(f"GRANT {granted} TO {far}")
        assert refusal(postgresql) == named
        postgresql.as_admin(f"REVOKE {granted} FROM {far}")
    with new_database(postgresql_url) as other:
        postgresql.as_admin(f"ALTER DATABASE {re.search(r'test_[0-9a-f]{32}', other)[0]} OWNER TO {far}")
        assert refusal(postgresql) == "the ownership of another database"
    assert postgresql.row("SELECT 1 AS one") == {"one": 1}


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["role", "session_authorization"])
def test_a_superuser_that_starts_in_another_role_is_refused(postgresql, setting):
    options = {"options": f"-c{setting}={postgresql.url.username}"}
    postgresql.point_at(postgresql.admin_url.update_query_dict(options))
    assert refusal(postgresql) == "SUPERUSER"


@pytest.mark.slow
def test_mysql_rights_count_through_roles_that_are_off(mysql):
    user = mysql.url.username
    near, far = f"{user}_near", f"{user}_far"
    mysql.as_admin(f"CREATE ROLE {near}, {far}", f"GRANT {far} TO {near}", f"GRANT {near} TO {user}")
    for holder in (user, far):
        for granted, named in {
            "FILE ON *.*": "FILE on *.*",
            "SUPER ON *.*": "SUPER on *.*",
            "REPLICATION SLAVE ON *.*": "REPLICATION SLAVE on *.*",
            "SELECT ON *.*": "SELECT on *.*",
            "UPDATE ON mysql.db": "UPDATE in the database mysql",
            "SELECT ON `%`.*": "SELECT in the database mysql",
        }.items():
            mysql.as_admin(f"GRANT {granted} TO {holder}")
            assert refusal(mysql) == named
            mysql.as_admin(f"REVOKE {granted} FROM {holder}")
    role = mysql.row("SELECT CURRENT_ROLE() AS role")["role"]
    assert role == mysql.direct("SELECT CURRENT_ROLE()")[0]


@pytest.mark.slow
def test_a_mysql_user_keeps_its_default_role_and_is_checked_at_each_connect(mysql):
    user, role = f"{mysql.url.username}_new", f"{mysql.url.username}_role"
    to = "FOR" if "MariaDB" in mysql.direct("SELECT VERSION()")[0] else "TO"
    mysql.as_admin(f"CREATE USER {user} IDENTIFIED BY '{mysql.url.password}'", f"CREATE ROLE {role}")
    mysql.as_admin(f"GRANT SELECT ON {mysql.url.database}.* TO {role}", f"GRANT {role} TO {user}")
    mysql.as_admin(f"SET DEFAULT ROLE {role} {to} {user}")
    mysql.point_at(mysql.url.set(username=user))
    assert mysql.row("SELECT count(*) AS n FROM orders") == {"n": 3}
    mysql.as_admin(f"GRANT FILE ON *.* TO {user}")
    # Its session may have been opened before the grant.
    mysql.run("db('SELECT 1')")
    assert refusal(mysql) == "FILE on *.*"


@pytest.mark.parametrize(
    ("grant", "reach"),
    [
        ("GRANT USAGE ON *.* TO `sam`@`%` IDENTIFIED BY PASSWORD '*A4B6'", None),
        ("GRANT ALL PRIVILEGES ON `my\\_ql`.* TO `sam`@`%`", None),
        ("GRANT `FILE ON *.*` TO `sam`@`%`", None),
        ("GRANT SELECT (`a ON b`) ON `mysql`.`user` TO `sam`@`%`", "SELECT (`a ON b`) in the database mysql"),
        ('GRANT SELECT ON "my_ql".* TO "sam"@"%"', "SELECT in the database mysql"),
        ("GRANT EXECUTE ON PROCEDURE `sys`.`diagnostics` TO `sam`@`%`", "EXECUTE in the database sys"),
        ("GRANT BACKUP_ADMIN,CLONE_ADMIN ON *.* TO `sam`@`%`", "BACKUP_ADMIN, CLONE_ADMIN on *.*"),
        ("GRANT PROXY ON ``@`` TO `sam`@`%`", "PROXY"),
    ],
)
def test_a_line_of_mysqls_grants_is_read(grant, reach):
    assert server_rights_in(grant) == reach
