"""Refuses a user whose rights reach past its database.

No transaction or role can hold such a user back: a query may take up any right that its login has.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from toolhost.connections.sql.messages import Address
from toolhost.errors import DeniedError

if TYPE_CHECKING:
    import psycopg
    from pymysql.cursors import Cursor

READ_ONLY_HOLDS_FROM = 160_000
"""Before this version, `set_config('transaction_read_only', NULL, true)` makes a transaction writable."""

# MEMBER also counts a role that is not inherited, since `set_config('role', …)` can take it. Of the built-in
# roles, even pg_read_all_data reaches too far: it reads every user's password hash.
# CREATEROLE and ownership act only through statements that a read-only transaction refuses. CREATEDB is of no
# use to a script, since CREATE DATABASE runs in no transaction. No rollback undoes a change to a sequence.
_POSTGRESQL_RIGHTS = """
    WITH held AS (SELECT * FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER'))
    SELECT 1, 'SUPERUSER' FROM held WHERE rolsuper
    UNION SELECT 2, 'REPLICATION' FROM held WHERE rolreplication
    UNION SELECT 2, 'CREATEROLE' FROM held WHERE rolcreaterole AND %(can_write)s
    UNION SELECT 3, 'the role ' || rolname FROM held WHERE rolname ~ '^pg_'
        AND rolname NOT IN ('pg_database_owner', 'pg_use_reserved_connections')
    UNION SELECT 4, 'EXECUTE on ' || proname FROM held, pg_catalog.pg_proc f
        WHERE proname IN (
            'pg_read_file', 'pg_read_binary_file', 'pg_ls_dir', 'pg_stat_file', 'lo_import', 'lo_export',
            'pg_file_write', 'pg_file_rename', 'pg_file_unlink', 'dblink_connect_u'
        ) AND f.proacl IS NOT NULL AND pg_catalog.has_function_privilege(held.oid, f.oid, 'EXECUTE')
    UNION SELECT 4, 'SELECT on ' || catalog FROM held,
        (VALUES ('pg_authid', 'rolpassword'), ('pg_shadow', 'passwd')) hashes (catalog, field)
        WHERE pg_catalog.has_column_privilege(held.oid, 'pg_catalog.' || catalog, field, 'SELECT')
    UNION SELECT 5, 'the ownership of another database' FROM held, pg_catalog.pg_database
        WHERE datdba = held.oid AND datname <> pg_catalog.current_database() AND %(can_write)s
    UNION SELECT 6, 'the right to change a sequence' FROM held, pg_catalog.pg_sequence
        WHERE %(must_not_write)s AND %(can_write)s
        AND pg_catalog.has_sequence_privilege(held.oid, seqrelid, 'USAGE, UPDATE')
    ORDER BY 1, 2 LIMIT 1"""
_SEQUENCE_RANK = 6
_MYSQL_GRANT = re.compile(
    r"GRANT (?P<rights>(?:[^`\"']|`[^`]*`|\"[^\"]*\")+?) ON (?:[A-Z]+ )*"
    r"(?P<database>\*|`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\"|[^.]*)"
)
_MYSQL_OWN_DATABASES = ("mysql", "performance_schema", "sys")
_LIKE = {"%": ".*", "_": "."}


class TooManyRightsError(Exception):
    """Its text is one of them."""

    danger = "reaches past its database"

    def explained(self, address: Address) -> DeniedError:
        user = "toolhost_writer" if address.writable else "toolhost_reader"
        rights = "SELECT, INSERT, UPDATE, DELETE" if address.writable else "SELECT"
        if address.backend == "mysql":
            database = address.options.get("database", "<database>")
            statements = [
                f"CREATE USER {user} IDENTIFIED BY '<password>';",
                f"GRANT {rights} ON {_quoted(database)}.* TO {user};",
            ]
        else:
            statements = [
                f"CREATE USER {user} PASSWORD '<password>';",
                f"GRANT {rights} ON ALL TABLES IN SCHEMA public TO {user};",
                *[f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {user};"] * address.writable,
            ]
        return DeniedError(
            f"The connection's user is refused, because it has {self}, which {self.danger}. "
            f"Run these statements in that database, and put the new user in the connection's URL: "
            + " ".join(statements)
        )


class _CouldWriteError(TooManyRightsError):
    danger = "a read-only query could use before PostgreSQL 16"


def check_postgresql_user(connection: psycopg.Connection, *, writable: bool) -> None:
    can_write = writable or connection.info.server_version < READ_ONLY_HOLDS_FROM
    values = {"can_write": can_write, "must_not_write": not writable}
    if found := connection.execute(_POSTGRESQL_RIGHTS, values).fetchone():
        rank, right = found
        raise (_CouldWriteError if rank == _SEQUENCE_RANK else TooManyRightsError)(right)


def check_mysql_user(cursor: Cursor) -> None:
    for grant in _mysql_grants(cursor):
        if right := server_rights_in(grant):
            raise TooManyRightsError(right)


def server_rights_in(grant: str) -> str | None:
    """What a line of SHOW GRANTS gives on the whole server, or on the databases that run it."""
    parts = _MYSQL_GRANT.match(grant)
    if parts is None or parts["rights"] == "USAGE":
        return None
    if parts["rights"] == "PROXY":
        return "PROXY"
    rights = ", ".join(re.split(", ?", parts["rights"])[:3])
    if parts["database"] == "*":
        return f"{rights} on *.*"
    # The name in a grant is a pattern, as for LIKE.
    signs = re.findall(r"\\?.", parts["database"].strip('`"'))
    pattern = "".join(_LIKE.get(sign) or re.escape(sign[-1]) for sign in signs)
    reached = [name for name in _MYSQL_OWN_DATABASES if re.fullmatch(pattern, name, re.IGNORECASE)]
    return f"{rights} in the database {reached[0]}" if reached else None


def _mysql_grants(cursor: Cursor) -> Iterator[str]:
    """SHOW GRANTS covers only the roles that are on, and a procedure can switch on any other."""

    def column(text: str) -> list[str]:
        cursor.execute(text)
        return [row[0] for row in cursor.fetchall()]

    yield from column("SHOW GRANTS")
    (version,) = column("SELECT VERSION()")
    if version.startswith("5."):
        return
    (at_first,) = column("SELECT CURRENT_ROLE()")
    roles = ["ALL"]
    if "MariaDB" in version:
        granted = "SELECT role_name FROM information_schema.applicable_roles WHERE grantee = CURRENT_USER()"
        roles, at_first = list(map(_quoted, column(granted))), _quoted(at_first) if at_first else "NONE"
    for role in roles:
        cursor.execute(f"SET ROLE {role}")
        yield from column("SHOW GRANTS")
    if roles:
        cursor.execute(f"SET ROLE {at_first}")


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
