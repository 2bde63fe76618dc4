import gzip
import select
import socket
import ssl
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import brotli
import pytest
import trustme

from tests.support.web_server import Reply, WebServer
from toolhost.egress import Egress, Permit, Request, SecretGuard
from toolhost.egress.messages import Url
from toolhost.errors import BlockedError, HttpError, InvalidError, LimitError
from toolhost.settings import Settings


@pytest.fixture
def egress_with(home):
    with ExitStack() as opened:
        yield lambda **settings: opened.enter_context(closing(Egress(Settings.load(**settings))))


@pytest.fixture
def egress(egress_with):
    return egress_with()


@pytest.fixture
def tls_server(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with WebServer(context) as server:
        server.on("/", "secure")
        server.named_url, server.ca_bundle = f"https://localhost:{server.server_port}/", tmp_path / "ca.pem"
        yield server


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        yield server, f"http://127.0.0.1:{server.getsockname()[1]}"


def send(egress, url, body=None, seconds=20, private_hosts=()):
    permit = Permit((), private_hosts, SecretGuard([], "", ()), seconds, 1_000_000, lambda: None)
    return egress.send(Request("POST" if body else "GET", Url.parse(url), {}, body), permit)


def test_connections_are_reused_and_cookies_are_not(egress, web_server):
    url = web_server.on("/", Reply("ok", headers={"Set-Cookie": "sid=1"}))
    send(egress, url), send(egress, url)
    first, second = web_server.requests
    assert (second.client_port, second.headers["Cookie"]) == (first.client_port, None)


def test_a_connection_to_one_tools_private_host_is_not_lent_to_another(egress_with, web_server):
    egress, url = egress_with(private_hosts=()), web_server.on("/", "ok")
    assert send(egress, url, private_hosts=("127.0.0.1",)).body == b"ok"
    with pytest.raises(BlockedError):
        send(egress, url)
    assert len(web_server.requests) == 1


@pytest.mark.parametrize("host", ["localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_under_any_name(egress_with, web_server, host):
    with pytest.raises(BlockedError, match=r"private network.*private hosts of this tool"):
        send(egress_with(private_hosts=()), f"http://{host}:{web_server.server_port}/")
    assert not web_server.requests


def test_two_hundred_requests_are_under_way_at_once(egress, web_server):
    all_arrived = threading.Barrier(200, timeout=60)
    url = web_server.on("/", lambda _: str(all_arrived.wait()))
    with ThreadPoolExecutor(200) as threads:
        assert len(set(threads.map(lambda _: send(egress, url, seconds=60).body, range(200)))) == 200


def test_a_body_that_drips_cannot_outlast_the_limit(egress, web_server):
    url = web_server.on("/", lambda _: Reply(time.sleep(0.02) or b"x" for _ in range(100_000)))
    with pytest.raises(HttpError, match=r"timed out after 0\.3 s"):
        send(egress, url, seconds=0.3)


@pytest.mark.parametrize(
    ("scheme", "body"), [("http", None), ("http", bytes(30_000_000)), ("https", None)], ids=range(3)
)
def test_a_server_that_stays_silent_cannot_outlast_the_limit(egress, listener, scheme, body):
    with pytest.raises(HttpError, match="timed out"):
        send(egress, listener[1].replace("http", scheme), body, seconds=0.2)


def test_an_endless_body_is_cut_off(egress, web_server):
    url = web_server.on("/", lambda _: Reply(iter(lambda: bytes(65536), None)))
    with pytest.raises(LimitError, match="larger than 1,000,000 bytes"):
        send(egress, url)


def to_brotli(data, quality=5):
    return brotli.compress(data, quality=quality)


@pytest.mark.parametrize(
    ("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("br", to_brotli)]
)
def test_bodies_are_decompressed_but_a_bomb_stays_small(egress, web_server, encoding, compress):
    def serving(body):
        return web_server.on("/", Reply(body, headers={"Content-Encoding": encoding}))

    assert send(egress, serving(compress(b"text"))).body == b"text"
    with pytest.raises(HttpError, match="damaged or cut short"):
        send(egress, serving(compress(b"text")[:-6]))

    bomb = serving(compress(bytes(50_000_000), 1))
    tracemalloc.start()
    with pytest.raises(LimitError):
        send(egress, bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_a_body_that_ends_early_is_an_error(egress, web_server):
    url = web_server.on("/", Reply(iter([b"half"]), headers={"Content-Length": 8}))
    with pytest.raises(HttpError, match="without sending complete message body"):
        send(egress, url)


def test_a_private_authority_is_trusted_only_through_the_setting(egress_with, tls_server):
    with pytest.raises(HttpError, match=r"not trusted.*TOOLHOST_CA_BUNDLE"):
        send(egress_with(), tls_server.named_url)
    trusting = egress_with(ca_bundle=tls_server.ca_bundle)
    assert send(trusting, tls_server.named_url).body == b"secure"
    with pytest.raises(HttpError, match="mismatch"):
        send(trusting, tls_server.url)


def test_a_trusted_request_has_the_authority_but_no_address_rule(egress_with, tls_server):
    egress = egress_with(ca_bundle=tls_server.ca_bundle, private_hosts=())
    assert egress.send_trusted(Request("GET", Url.parse(tls_server.named_url), {}), 30, 100).body == b"secure"


def test_a_proxy_is_used_only_when_it_is_set(egress_with, web_server, monkeypatch):
    url = web_server.on("/", "direct")
    with WebServer() as proxy:
        proxy.on("/", "proxied")
        monkeypatch.setenv("http_proxy", proxy.url)
        assert send(egress_with(), url).body == b"direct"
        assert send(egress_with(proxy=proxy.url.replace("//", "//ann:pw@")), url).body == b"proxied"
        assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic YW5uOnB3"
        with pytest.raises(BlockedError):
            send(egress_with(proxy=proxy.url, private_hosts=()), url)


def test_https_is_tunnelled_through_the_proxy(egress_with, tls_server, listener):
    def tunnel():
        with listener[0].accept()[0] as near, socket.create_connection(tls_server.server_address) as far:
            asked = near.recv(4096)
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([near, far], [], [], 20)[0][0]).recv(65536):
                (far if ready is near else near).sendall(data)
            return asked

    egress = egress_with(proxy=listener[1], ca_bundle=tls_server.ca_bundle)
    with ThreadPoolExecutor() as threads, closing(egress):
        asked = threads.submit(tunnel)
        assert send(egress, tls_server.named_url).body == b"secure"
    assert asked.result().startswith(b"CONNECT localhost:")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"proxy": "proxy:3128"}, "TOOLHOST_PROXY"),
        ({"private_hosts": ("10.0.0.0/99",)}, "TOOLHOST_PRIVATE_HOSTS"),
        ({"ca_bundle": "no-such-file.pem"}, "TOOLHOST_CA_BUNDLE"),
    ],
)
def test_a_bad_setting_is_named(egress_with, settings, named):
    with pytest.raises(InvalidError, match=named):
        egress_with(**settings)
