"""The deployment page's nginx configuration, with TLS, in front of a real server."""

import os
import re
import socket
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import pytest
import trustme

from tests.support.api import new_key, ok
from tests.support.manual import example
from tests.support.needs import program
from tests.support.personas import store_body
from tests.support.ports import free_ports
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.admin.sessions import ATTEMPTS_PER_NAME_AND_ADDRESS
from toolhost.web.app import create_app

PASSWORD = "a long password"


@contextmanager
def nginx(folder, port, upstream):
    """Yields the TLS context that trusts it."""
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
    site = example("deployment.md", "Behind a reverse proxy")
    site = site.replace("127.0.0.1:8000", upstream).replace("listen 443", f"listen 127.0.0.1:{port}")
    site = re.sub(r"/etc/ssl/[^;]+", f"{folder}/tls.pem", site)
    scratch = "".join(f"{it}_temp_path {it};" for it in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid pid;" + ("user root;" if os.geteuid() == 0 else "")
    (folder / "nginx.conf").write_text(f"{main} events {{}} http {{ access_log off; {scratch} {site} }}")
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: listens(port))
            trust = ssl.create_default_context()
            authority.configure_trust(trust)
            yield trust
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def sign_in(client, password, headers=None):
    page = client.get("admin/sign-in")
    form = {"username": "ada", "password": password}
    form["csrf_token"] = re.search(r'name="csrf-token" content="([^"]+)"', page.text)[1]
    return client.post("admin/sign-in", data=form, headers={"Referer": str(page.url), **(headers or {})})


@pytest.mark.parametrize("prefix", ["", "/toolhost"])
@pytest.mark.slow
def test_urls_cookies_and_addresses_are_the_clients_own(host, tmp_path, prefix):
    host.services.admins.create("ada", PASSWORD)
    store_body(host, "probe", "return upload.create('a.txt', btoa('hello')).url")
    authorised = {"Authorization": f"Bearer {new_key(host).key}"}
    (port,) = free_ports(1)
    url = f"https://127.0.0.1:{port}{prefix}"

    with (
        Server(public_url=url, trusted_proxies=1) as server,
        nginx(tmp_path, port, server.url.removeprefix("http://")) as trust,
        httpx.Client(
            base_url=url, transport=httpx.HTTPTransport(trust, local_address="127.0.0.2")
        ) as guesser,
        httpx.Client(base_url=url, transport=httpx.HTTPTransport(trust), timeout=60) as owner,
    ):
        guesser.timeout = 60
        guesses = [
            sign_in(guesser, "a wrong password", {"X-Forwarded-For": f"127.0.1.{number}"}).status_code
            for number in range(ATTEMPTS_PER_NAME_AND_ADDRESS + 1)
        ]
        assert guesses[-2:] == [403, 429]

        asked_to_sign_in = owner.get("admin/runs", follow_redirects=True).url
        assert asked_to_sign_in.params["next"] == f"{prefix}/admin/runs"
        cookie = sign_in(owner, PASSWORD).headers["Set-Cookie"].split("; ")
        assert {"Secure", "HttpOnly", f"Path={prefix or '/'}"} <= set(cookie)
        page = owner.get("", follow_redirects=True)
        assert page.url == f"{url}/admin/tools"
        assert all(
            link.startswith(f"{prefix}/a") for link in re.findall(r'(?:href|src)="(/[^"]*)', page.text)
        )

        described = ok(owner.get("api/v1/tool-server/openapi.json", headers=authorised))
        assert described["servers"] == [{"url": f"{url}/api/v1/tool-server"}]
        assert (
            owner.get(ok(owner.post("api/v1/tools/probe/run", headers=authorised))["output"]).text == "hello"
        )


def test_forwarded_headers_count_for_nothing_by_default(host):
    headers = {"Authorization": f"Bearer {new_key(host).key}", "X-Forwarded-Host": "other.example"}
    described = create_app(host).test_client().get("/api/v1/tool-server/openapi.json", headers=headers)
    assert described.json["servers"] == [{"url": "http://localhost/api/v1/tool-server"}]


def test_a_proxy_may_strip_the_prefix(home):
    with Toolhost(public_url="https://example.com/toolhost/") as host:
        location = create_app(host).test_client().get("/admin/runs").location
    assert location.startswith("/toolhost/admin/sign-in")
