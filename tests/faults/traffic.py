"""Clients that keep a server busy while something is done to it."""

import itertools
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from threading import Event
from typing import Any, NamedTuple

from tests.support.scripts import store
from tests.support.waiting import wait_until
from tests.support.web_server import Reply


class Answer(NamedTuple):
    status: int | None
    """None if the connection was refused or lost."""
    body: Any

    @property
    def is_ok(self):
        return self.status == 200 and self.body["status"] == "ok"


def ask(server, key, method, path, body=None, headers=None, root="/api/v1"):
    """One attempt, on a connection of its own. Much lighter than httpx, which would be the load itself."""
    content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=120)) as connection:
        try:
            sent = {"Authorization": f"Bearer {key}", **(headers or {})}
            connection.request(method, root + path, content, sent)
            response = connection.getresponse()
            return Answer(response.status, json.loads(response.read() or "null"))
        except (ConnectionError, HTTPException):
            return Answer(None, None)


class Witness:
    """The tool `witnessed` reports its `n` to a loopback server, so that a repeated run cannot hide."""

    def __init__(self, host, web_server):
        self._web_server = web_server
        url = web_server.on("/witness", Reply("seen", headers={"Connection": "close"}))
        store(host, taking_n(f"http.get('{url}?n=' + n); return n"), "witnessed", parameters=[N])

    def counts(self):
        reports = [request for request in self._web_server.requests if request.path == "/witness"]
        return Counter(int(request.query["n"][0]) for request in reports)


N = {"name": "n", "type": "integer", "required": True}


def taking_n(body):
    return f"async function invoke({{ n }}) {{ {body} }}"


@contextmanager
def repeating(*actions, numbers=None, pause=0.01):
    """Calls each action again and again, on a thread of its own, always with a new number."""
    numbers, stop = numbers or itertools.count(), Event()

    def repeat(action):
        while not stop.is_set():
            action(next(numbers))
            time.sleep(pause)

    with ThreadPoolExecutor(len(actions)) as threads:
        running = [threads.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            stop.set()
    for each in running:
        each.result()


def wait_until_ready(server):
    with server.client() as client:
        wait_until(lambda: client.get("/readyz").status_code == 200, 120)
