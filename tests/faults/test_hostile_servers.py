"""Every client that we have, against every way in which a server can misbehave."""

import gzip
import socket
import struct
import time
import tracemalloc
from contextlib import suppress
from functools import cache
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest

from tests.faults.effort import IS_FULL, figure
from tests.support.scripts import run_body
from toolhost import Toolhost
from toolhost.documents import EmbeddingModel
from toolhost.documents.endpoint import Endpoint
from toolhost.errors import ForumError, LimitError, ModelError
from toolhost.forum import SYSTEM_READER
from toolhost.forum.site import LiveForum
from toolhost.models.messages import Message, Prompt
from toolhost.models.spec import ModelSpec

OK, FAILED = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 400 Bad Request\r\n"
FLOOD_MB, MOST_MEMORY_MB = 300, 200
DRIPS = 400
"""Twenty seconds of them: a client that waits for all has no deadline."""


def _drip(start, piece):
    yield start
    for _ in range(DRIPS):
        time.sleep(0.05)
        yield piece


def _flood(start):
    yield start + b"\r\n"
    yield from [b" " * 2**20] * FLOOD_MB


@cache
def _bomb(layers):
    return gzip.compress(b" " * 2**20 * FLOOD_MB if layers == 1 else _bomb(layers - 1), 6)


def _compressed(start, layers):
    body, names = _bomb(layers), b", ".join([b"gzip"] * layers)
    return [start + b"Content-Encoding: %b\r\nContent-Length: %d\r\n\r\n%b" % (names, len(body), body)]


SLOW = {
    "drips its headers": lambda: _drip(OK + b"X-Slow: ", b"x"),
    "says for ever that it is busy": lambda: _drip(b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    "drips its body": lambda: _drip(OK + b"\r\n", b" "),
    "drips an error": lambda: _drip(FAILED + b"\r\n", b" "),
    "hangs": lambda: _drip(b"", b""),
}
ENDLESS = {"floods": lambda: _flood(OK), "floods an error": lambda: _flood(FAILED)}
BRIEF = {
    "sends a bomb": lambda: _compressed(OK, 1),
    "sends a bomb as an error": lambda: _compressed(FAILED, 1),
    "sends a bomb in a bomb": lambda: _compressed(OK, 2),
    "resets at once": list,
    "resets in the body": lambda: [OK + b"Content-Length: 100\r\n\r\n{"],
    "does not speak HTTP": lambda: [bytes(range(256)) + b"\r\n\r\n"],
}


class HostileServer(ThreadingTCPServer):
    def __init__(self, pieces):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.pieces, self.was_heard_out = pieces, False
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        connection = self.request
        connection.settimeout(60)
        with suppress(OSError):
            connection.recv(2**16)
            for piece in self.server.pieces():
                connection.sendall(piece)
                if not piece and _has_left(connection):
                    return
            self.server.was_heard_out = True
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        time.sleep(0.05)
        connection.close()


def _has_left(connection):
    connection.settimeout(0)
    with suppress(BlockingIOError):
        return not connection.recv(2**16)
    return False


def _script(host, url, _seconds):
    assert run_body(host, f"await fetch('{url}')").error.kind in ("http", "limit")


def _model(provider, streaming):
    def ask(host, url, seconds):
        model = ModelSpec(name="hostile", provider=provider, model_id="any", base_url=url)
        prompt = Prompt(messages=[Message(role="user", content="Hello")])
        with pytest.raises(ModelError):
            list(host.services.models.ask(model, prompt, streaming=streaming, seconds=seconds))

    return ask


def _embeddings(host, url, seconds):
    endpoint = Endpoint(
        host.settings, host.services.database, EmbeddingModel(name="hostile", base_url=url), None
    )
    with pytest.raises(ModelError):
        endpoint.embed(["Hello"], seconds)
    endpoint.close()


def _forum(host, url, seconds):
    host.services.vault.set("forum", "an API key")
    host.services.site.set_live_forum(LiveForum(url=url, api_key_secret="forum", bot_username="bot"))
    with pytest.raises((ForumError, LimitError)):
        host.services.forums.current(lambda: seconds).post(SYSTEM_READER, 1)


CLIENTS = {"script": _script, "model": _model("openai", True), "embeddings": _embeddings, "forum": _forum}
if IS_FULL:
    CLIENTS |= {"whole_model": _model("openai", False), "anthropic": _model("anthropic", True)}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("behaviour", SLOW)
def test_a_slow_server_is_left_at_the_deadline(home, client, behaviour):
    with Toolhost(limits={"http_seconds": 0.3}) as host, HostileServer(SLOW[behaviour]) as server:
        CLIENTS[client](host, server.url, 0.3)
    assert not server.was_heard_out


@pytest.mark.parametrize("client", CLIENTS)
def test_a_huge_or_broken_answer_is_an_error_and_takes_little_memory(host, client):
    peaks = {}
    for behaviour, pieces in reversed((ENDLESS | BRIEF).items()):
        pieces()
        with HostileServer(pieces) as server:
            # The first pays for the client's imports, which are slow while memory is traced.
            if peaks:
                tracemalloc.start()
            try:
                CLIENTS[client](host, server.url, 60)
                peaks[behaviour] = tracemalloc.get_traced_memory()[1] / 1e6
            finally:
                tracemalloc.stop()
        assert not (behaviour in ENDLESS and server.was_heard_out), behaviour
    assert max(peaks.values()) < MOST_MEMORY_MB, peaks
    figure(f"{client}: at most {max(peaks.values()):.0f} MB for answers of {FLOOD_MB} MB")
