import socket
import sys
from contextlib import ExitStack, suppress

import pytest

from tests.support.api import ECHO, new_key
from tests.support.scripts import output_of, store
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost.web.server.process import SPARE_THREADS

pytestmark = pytest.mark.slow


def all_of(connection):
    received = b""
    with suppress(ConnectionError):
        while data := connection.recv(65536):
            received += data
    return received


def test_slow_and_broken_clients_cost_nothing_lasting(host):
    tool = store(host, ECHO)
    key = new_key(host, admin=True).key
    big = output_of(host, "return upload.create('big.zip', new Uint8Array(15e6).fill(255)).url").partition(
        "8000"
    )[2]

    with (
        Server(max_workers=1, client_seconds=3) as server,
        server.client(key) as client,
        ExitStack() as opened,
    ):

        def send(start, more=""):
            connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)
            connection.sendall(
                f"{start} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n{more}".encode()
            )
            return opened.enter_context(connection)

        half_a_body = "Content-Length: 100\r\n\r\nRefunds take"
        send("PUT /api/v1/tools/probe/documents/cut.txt", half_a_body).shutdown(socket.SHUT_WR)
        one_chunk = "Transfer-Encoding: chunked\r\n\r\n4\r\nRefu\r\n"
        send("PUT /api/v1/tools/probe/documents/chunks.txt", one_chunk).shutdown(socket.SHUT_WR)
        half_a_head = send("GET /healthz")
        never_reads = send(f"GET {big}", "\r\n")
        bodies = (half_a_body, "Content-Length: 1000000\r\n\r\n{") * (SPARE_THREADS + 10)
        stalled = [send("POST /api/v1/tools/probe/run", body) for body in bodies]

        assert client.post("/api/v1/tools/probe/run").status_code == 200
        assert all_of(half_a_head) == b""
        assert host.services.index.list(tool.id).items == []

        for alike in (stalled[::2], stalled[1::2]):
            # On a busy machine, the time may run out before a head is read, and that gets no answer.
            assert {all_of(each)[:12] for each in alike} - {b""} == {b"HTTP/1.1 408"}

        if sys.platform == "linux":
            wait_until(lambda: never_reads.getsockname() not in peers_of(server))
            assert 0 < len(all_of(never_reads)) < 15e6


def peers_of(server):
    return [connection.raddr for child in server.children for connection in child.net_connections()]
