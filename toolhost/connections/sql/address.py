"""Reads a database URL. No error quotes it, since a password may stand anywhere in a wrong one."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from toolhost.connections.sql.messages import Address, Backend, own_database
from toolhost.errors import ConnectionFailedError
from toolhost.settings import Settings

_BACKENDS: dict[str, Backend] = {
    "postgres": "postgresql",
    "postgresql": "postgresql",
    "sqlite": "sqlite",
    "mysql": "mysql",
    "mariadb": "mysql",
}
_MYSQL_TEXTS = ("unix_socket", "collation", "ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password")
_MYSQL_FLAGS = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")


class MalformedUrlError(ConnectionFailedError):
    """It could not work on any machine, or at any later time."""


def address_of(text: str, settings: Settings, own: URL) -> Address:
    try:
        url = make_url(text.strip())
        backend = _BACKENDS[url.get_backend_name().lower()]
    except (ArgumentError, ValueError, KeyError):
        raise MalformedUrlError(
            "Its secret is not a database URL such as postgresql://user:password@host/name, "
            "mysql://user:password@host/name or sqlite:////srv/shop.db."
        ) from None
    if backend == "sqlite":
        return Address(backend, {"path": _sqlite_file(url, settings, own)})
    if "@" in f"{url.host}{url.database}":
        raise MalformedUrlError("In a database URL, write an @ of the password as %40.")
    options = _postgresql_options(url) if backend == "postgresql" else _mysql_options(url)
    credentials = (value for name, value in options.items() if name == "user" or "password" in name)
    return Address(backend, options, tuple(map(str, filter(None, credentials))))


def _postgresql_options(url: URL) -> dict[str, object]:
    url = url.set(drivername="postgresql+psycopg")
    try:
        options = url.get_dialect()().create_connect_args(url)[1]
    except ArgumentError:
        raise MalformedUrlError("The hosts and ports in its URL cannot be read.") from None
    return dict(options)


def _mysql_options(url: URL) -> dict[str, object]:
    if find_spec("pymysql") is None:
        raise ConnectionFailedError("MySQL needs an extra: pip install 'toolhost[mysql]'")
    options: dict[str, object] = url.translate_connect_args(username="user")
    for name, (*_, value) in url.normalized_query.items():
        if name in _MYSQL_TEXTS:
            options[name] = value
        elif name in _MYSQL_FLAGS and value.lower() in ("true", "false"):
            options[name] = value.lower() == "true"
        elif (name, value) != ("charset", "utf8mb4"):
            raise MalformedUrlError(
                f"A MySQL URL takes only these options: {', '.join(_MYSQL_TEXTS)}, "
                f"and as true or false, {', '.join(_MYSQL_FLAGS)}."
            )
    return options


def _sqlite_file(url: URL, settings: Settings, own: URL) -> Path:
    given = url.database or ""
    if url.host or url.query or "\0" in given or not given.startswith("/"):
        raise MalformedUrlError(
            "A SQLite URL is four slashes and the file's whole path, with no options: sqlite:////srv/shop.db"
        )
    path = Path(os.path.realpath(given))
    ours = [settings.home, settings.home / "toolhost.db"]
    ours += [Path(own.database)] if own.get_backend_name() == "sqlite" and own.database else []
    ours += [Path(settings.uploads_url.removeprefix("file://"))] if settings.uploads_url else []
    # By inode, which also catches hard links, mounts and another letter case.
    if {_inode(one) for one in (path, *path.parents)} & {_inode(one) for one in ours} - {None}:
        raise own_database()
    if not (_inode(path) and path.is_file()):
        raise ConnectionFailedError("There is no file at the path in its URL, or toolhost may not open it.")
    return path


def _inode(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
