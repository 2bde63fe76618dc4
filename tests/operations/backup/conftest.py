import os
from contextlib import ExitStack

import pytest

from tests.support.embeddings import attach, use_endpoint
from tests.support.postgres import PostgresServer, new_database
from tests.support.scripts import store
from toolhost.settings import Settings

SCRIPT = """function invoke(params) {
  const visits = (storage.get("visits") ?? 0) + 1;
  storage.set("visits", visits);
  if (!storage.get("file")) storage.set("file", upload.create("note.txt", btoa("hello")).short_url);
  return {
    visits,
    file: storage.get("file"),
    found: index.search("automobile")[0].fragment,
    text: "nul \\0, snow ☃, line\\u2028end",
  };
}"""


@pytest.fixture
def site(host, web_server):
    """A host with a tool that has been used, and with a secret, a document, an upload and a saved test."""
    tool = store(host, SCRIPT)
    host.services.vault.set("token", "a-value-to-keep-secret")
    use_endpoint(host.services.index, web_server)
    attach(host.services.index, tool.id, "cars.txt", "The car is red.")
    run = host.run("probe")
    assert run.error is None, run.error
    host.tests.keep(tool.id, run, author="test")
    return host


@pytest.fixture(scope="session")
def postgres_url():
    if url := os.environ.get("TEST_POSTGRES_URL"):
        yield url
    else:
        with PostgresServer() as server:
            yield server.url


@pytest.fixture
def target(request, home, tmp_path):
    """Makes the settings of an empty site, which has the secret key that `home` has at that moment."""
    with ExitStack() as opened:

        def settings(kind="sqlite"):
            folder = tmp_path / f"target-{os.urandom(4).hex()}"
            url = f"sqlite:///{folder}/toolhost.db"
            if kind == "postgresql":
                url = opened.enter_context(new_database(request.getfixturevalue("postgres_url")))
            key = (home / "secret.key").read_text() if (home / "secret.key").exists() else None
            return {"home": folder, "database_url": url, "secret_key": key}

        yield lambda kind="sqlite": Settings.load(**settings(kind))
