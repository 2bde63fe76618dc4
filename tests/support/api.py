"""The interfaces that take an API key, without a server. A conftest.py imports these fixtures."""

from contextlib import ExitStack

import httpx
import pytest
from jinja2 import FileSystemBytecodeCache

from tests.support.admin_writes import writes_outside_admin
from tests.support.model_servers import OpenAIServer
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.web.app import create_app

__all__ = ["admin", "api", "app", "client_with", "model"]

ECHO = "function invoke(params) { return params }"
COUNT = "function invoke() { const n = (storage.get('n') ?? 0) + 1; storage.set('n', n); return n }"


def new_key(host, rate_limit=None, **scopes):
    return host.services.keys.create(KeySpec(name="test", scopes=Scopes(**scopes), rate_limit=rate_limit))


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refusal(response):
    """The status and the code of an answer that has the one error shape."""
    error = response.json()["error"]
    assert error["message"]
    return response.status_code, error["code"]


@pytest.fixture
def app(host, tmp_path_factory):
    app = create_app(host)
    # Compiling the templates anew would take most of a page test's time.
    compiled = tmp_path_factory.getbasetemp() / "templates"
    compiled.mkdir(exist_ok=True)
    app.jinja_env.bytecode_cache = FileSystemBytecodeCache(str(compiled))
    with writes_outside_admin(host) as found:
        yield app
    assert not found, "These routes wrote these tables outside admin/."


@pytest.fixture
def client_with(app, host):
    """Makes a key with the given scopes, and a client that sends it. `client.key` is its record."""
    with ExitStack() as opened:

        def connect(**options):
            key = new_key(host, **options)
            client = httpx.Client(
                transport=httpx.WSGITransport(app),
                base_url="http://127.0.0.1/api/v1",
                headers={"Authorization": f"Bearer {key.key}"},
            )
            client.key = key
            return opened.enter_context(client)

        yield connect


@pytest.fixture
def api(client_with):
    """With a new key's scopes."""
    return client_with()


@pytest.fixture
def admin(client_with):
    return client_with(admin=True)


@pytest.fixture
def model(host):
    with OpenAIServer() as server:
        server.add_to(host.services)
        yield server
