"""The real `toolhost serve`, in a process of its own, on a free loopback port."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

START_SECONDS = 120
STOP_SECONDS = 30


class Server:
    """`with Server() as server:` serves the data folder in the environment, which the `home` fixture sets.

    Keywords are settings, such as `home=folder` or `max_workers=1`. Two that share a database are two nodes.
    """

    def __init__(self, port=0, **settings):
        self._port = port
        self._environment = {f"TOOLHOST_{name.upper()}": str(value) for name, value in settings.items()}

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "server.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "toolhost", "serve", "--port", str(self._port)],
                env=os.environ | self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self.url = self._url_once_serving()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        finally:
            self.kill()
            self._folder.cleanup()

    @property
    def output(self):
        """All that it has printed so far."""
        return self._log.read_text()

    @property
    def children(self):
        """The processes that answer requests."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("--multiprocessing-fork" in child.cmdline())
        return found

    def client(self, key=None, **options):
        """An httpx client for this server. The caller closes it."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, **options)

    def kill(self):
        """`kill -9` for the server and the processes that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _url_once_serving(self):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if announced := re.search(r"serving on (\S+)\n", self.output):
                with suppress(httpx.TransportError):
                    httpx.get(f"{announced[1]}/healthz", trust_env=False).raise_for_status()
                    return announced[1]
            time.sleep(0.05)
        raise RuntimeError(f"toolhost serve did not start:\n{self.output}")
