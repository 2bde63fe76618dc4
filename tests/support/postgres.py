import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from tests.support.needs import missing, program
from tests.support.ports import free_ports

# Each database lasts for one test. Dropping it goes over all the shared buffers.
_SETTINGS = (
    "max_connections=300",
    "fsync=off",
    "full_page_writes=off",
    "autovacuum=off",
    "shared_buffers=32MB",
)


class PostgresServer:
    """A real PostgreSQL in a temporary folder, on a free loopback port."""

    def __enter__(self):
        self._pg_ctl = program("pg_ctl")
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="toolhost-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._port,) = free_ports(1)
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._control("init", "-o", "--username postgres --auth trust --encoding UTF8 --no-sync")
        self.start()
        with psycopg.connect(self.url) as connection:
            vector = connection.execute(
                "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"
            ).fetchone()
        if not vector:
            self.__exit__()
            missing(f"the PostgreSQL of {self._pg_ctl} lacks pgvector")
        return self

    def __exit__(self, *_error):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -c " + " -c ".join(_SETTINGS)
        self._control("start", "--log", self._folder / "log", "-o", options)

    def stop(self):
        self._control("stop", "--mode", "fast")

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL, check=True)


@contextmanager
def new_database(server_url, template="template1"):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
