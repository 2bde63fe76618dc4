import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pymysql

from tests.support.needs import program
from tests.support.ports import free_ports
from tests.support.waiting import wait_until


class MysqlServer:
    """The `mysqld` on the PATH, MariaDB's or MySQL's, in a temporary folder and on a free loopback port."""

    def __enter__(self):
        server = program("mysqld")
        self._folder = Path(tempfile.mkdtemp(prefix="toolhost-mysql-"))
        (self._port,) = free_ports(1)
        shared = ["--no-defaults", f"--datadir={self._folder}/data", *(["--user=root"] * (os.geteuid() == 0))]
        if b"MariaDB" in subprocess.check_output([server, "--version"]):
            install = [program("mariadb-install-db"), *shared, "--auth-root-authentication-method=normal"]
            # Its anonymous user would be matched before those that tests make.
            install.append("--skip-test-db")
        else:
            install = [server, *shared, "--initialize-insecure"]
        subprocess.run(install, capture_output=True, check=True)
        listening = ["--bind-address=127.0.0.1", f"--port={self._port}", f"--socket={self._folder}/socket"]
        command = [server, *shared, *listening, "--loose-mysqlx=OFF", "--innodb-flush-log-at-trx-commit=0"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_until(self._is_up, 120)
        return self

    def __exit__(self, *_error):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    @contextmanager
    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with closing(self._connect()) as admin:
            admin.query(f"CREATE DATABASE {name} CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci")
        yield f"mysql://root@127.0.0.1:{self._port}/{name}"

    def _connect(self):
        return pymysql.connect(host="127.0.0.1", port=self._port, user="root")

    def _is_up(self):
        with suppress(pymysql.OperationalError), closing(self._connect()):
            return True
        return False
