"""Tokens, from a provider whose answers the test chooses. test_real_provider.py has a real one."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, current_thread
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from sqlalchemy import delete, select

from tests.support.connections import KEY, Site
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, secrets
from toolhost.connections import tokens
from toolhost.connections.token_spool import TokenSpool
from toolhost.db import leases
from toolhost.db.base import now
from toolhost.db.connections import ConnectionTokenRow
from toolhost.db.leases import LeaseRow
from toolhost.errors import ConflictError, ConnectionFailedError, UnavailableError
from toolhost.operations.housekeeping import Housekeeping


class Provider:
    """Numbers its tokens. Its API takes only the newest, and answers with that number."""

    def __init__(self, server):
        self.forms, self.issued, self.answer = [], 0, {}
        self.token_url, self.api = server.on("/token", self.token), server.on("/api", self.serve)

    def token(self, request):
        # Before the request shows in `forms`, whereupon a test may choose the next answer.
        chosen = self.answer
        self.forms.append({name: values[0] for name, values in parse_qs(request.body.decode()).items()})
        answer = chosen() if callable(chosen) else chosen
        if isinstance(answer, Reply):
            return answer
        self.issued += 1
        issued = {"access_token": f"access-{self.issued}", "refresh_token": f"refresh-{self.issued}"}
        return {**issued, "token_type": "Bearer", "expires_in": 3600, **answer}

    def serve(self, request):
        is_newest = request.headers["Authorization"] == f"Bearer access-{self.issued}"
        return Reply(str(self.issued), 200 if is_newest else 401)


@pytest.fixture
def provider(web_server):
    return Provider(web_server)


@pytest.fixture
def client(site, provider):
    site.add(
        "oauth2-client", token_url=provider.token_url, client_id="app", scopes=["a b"], params=["audience=x"]
    )
    return site


@pytest.fixture
def user(site, provider):
    site.add("oauth2-code", token_url=provider.token_url, authorize_url=provider.token_url, client_id="app")
    site.connect(allowed)
    return site


@pytest.fixture
def later(monkeypatch):
    """Makes stored tokens older."""

    def move(seconds):
        opened = tokens.Tokens._token_in
        known = tokens.time.time()

        def aged(*args):
            token = opened(*args)
            is_old = token and token.issued_at < known
            return token.model_copy(update={"issued_at": token.issued_at - seconds}) if is_old else token

        monkeypatch.setattr(tokens.Tokens, "_token_in", aged)

    return move


def allowed(url, more=""):
    return f"/?code=c0de&state={parse_qs(urlsplit(url).query)['state'][0]}{more}"


def test_one_token_serves_overlapping_runs(client, provider):
    with ThreadPoolExecutor(6) as pool:
        assert [run.output for run in pool.map(client.get, [provider.api] * 6)] == [[200, "1"]] * 6
    assert provider.forms == [{"grant_type": "client_credentials", "scope": "a b", "audience": "x"}]


def test_a_token_is_renewed_before_it_expires(client, provider, later):
    client.get(provider.api)
    later(3550)
    assert client.get(provider.api).output == [200, "2"]


def test_a_token_that_is_still_valid_outlasts_a_provider_that_is_down(client, provider, later):
    client.get(provider.api)
    provider.answer = Reply("Down", 503)
    later(3550)
    assert client.get(provider.api).output == [200, "1"]
    later(3601)
    assert "status 503" in client.get(provider.api).error.message


def test_a_401_brings_one_renewal(client, provider, web_server):
    client.get(provider.api)
    provider.issued += 1
    assert client.get(provider.api).output == [200, "3"]
    assert client.get(web_server.on("/never", Reply("No", 401))).output == [401, "No"]
    assert len(provider.forms) == 3


def test_a_new_secret_brings_a_new_token(client, provider, host):
    client.get(provider.api)
    secrets.save(host, CLI, "key", "another-secret")
    assert client.get(provider.api).output == [200, "2"]


def test_a_refusal_is_shown_without_the_secret_until_a_token_comes(client, provider):
    provider.answer = Reply({"error": "invalid_client", "error_description": f"{KEY} is wrong"}, 401)
    error = client.get(provider.api).error
    assert (error.kind, error.message) == ("connection", client.connection.refusal)
    assert error.message.endswith("invalid_client (REDACTED is wrong).")
    provider.answer = {}
    assert client.test().ok
    assert client.connection.refusal is None


def test_a_token_request_follows_no_redirect(client, provider, web_server):
    provider.answer = Reply(status=307, headers={"Location": "/elsewhere"})
    assert "status 307" in client.test().message
    assert [request.path for request in web_server.requests] == ["/token"]


def test_a_token_request_obeys_the_address_rules(client, provider, fork_servers):
    with Toolhost(private_hosts=(), fork_servers=fork_servers) as strict:
        assert "private hosts of the connection" in Site(strict).test().message
        assert provider.forms == []
        client.change(private_hosts=["127.0.0.1"])
        assert Site(strict).get(provider.api).output == [200, "1"]


def test_tokens_are_encrypted_and_outlast_a_new_key(user, provider, host):
    def stored():
        with host.services.database.read() as session:
            return session.scalars(select(ConnectionTokenRow.value)).one()

    before = stored()
    secrets.rotate_key(host, CLI)
    assert b"refresh-1" not in before
    assert stored()[:4] != before[:4]
    assert user.get(provider.api).output == [200, "1"]


@pytest.mark.parametrize("odd", [{"access_token": None}, {"expires_in": "soon"}, {"access_token": "a\nb"}])
def test_a_rotated_token_is_kept_from_an_odd_answer(user, provider, odd):
    provider.answer = odd
    user.test()
    provider.answer = {}
    assert user.test().ok
    assert provider.forms[-1] == {"grant_type": "refresh_token", "refresh_token": "refresh-2"}


def test_a_rotated_token_is_kept_when_the_run_has_stopped_waiting(user, provider):
    released = Event()
    provider.issued += 1
    provider.answer = lambda: released.wait(30) and {}
    run = user.run("await fetch(params.url, {connection: 'api', timeout: 500})", {"url": provider.api})
    released.set()
    assert run.error
    assert user.get(provider.api).output == [200, "3"]
    assert len(provider.forms) == 2


@pytest.mark.parametrize("fault", [UnavailableError, ConflictError, RuntimeError])
def test_a_rotated_token_is_kept_through_an_outage_of_the_database(user, provider, host, monkeypatch, fault):
    database, failures = host.services.database, []
    write = database.write

    @contextmanager
    def failing(**options):
        if len(provider.forms) == 2 and len(failures) < 2 and current_thread().name == "toolhost-token":
            failures.append(1)
            raise fault("The database is away.")
        with write(**options) as session:
            yield session

    monkeypatch.setattr(database, "write", failing)
    assert user.test().ok
    assert user.test().ok
    assert (len(failures), provider.forms[-1]["refresh_token"]) == (2, "refresh-2")
    assert spooled(host) == []


def spooled(host):
    return [file.read_bytes() for file in (host.settings.home / "renewed-tokens").iterdir()]


def keep_house(host, monkeypatch):
    # That step needs a job worker, which is slow to start.
    monkeypatch.setattr(host.services.jobs, "prune", lambda _before: 0)
    Housekeeping(host).delete_old_records(now(), lambda: None)


def lapse_leases(host):
    with host.services.database.write() as session:
        session.execute(delete(LeaseRow))


KILLED_BEFORE_THE_DATABASE = """
import os, signal, sys
from toolhost import Toolhost
from toolhost.connections.tokens import Tokens

Tokens._settle = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
services = Toolhost().services
services.connections.test(services.connection_store.get(sys.argv[1]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("lifetime", "sent"), [(3600, ["refresh-1"]), (1e-6, ["refresh-1", "refresh-2"])])
def test_a_rotated_token_outlasts_a_process_that_is_killed_before_the_database_has_it(
    user, provider, host, monkeypatch, lifetime, sent
):
    connection = host.services.connection_store.get("shop")
    provider.answer = {"expires_in": lifetime}
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_DATABASE, connection.name], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert [b"refresh-2" in file for file in spooled(host)] == [False]

    provider.answer = {}
    lapse_leases(host)
    monkeypatch.setattr(tokens, "_GRACE_SECONDS", 0)
    assert user.get(provider.api).output == [200, str(len(sent) + 1)]
    assert ([form["refresh_token"] for form in provider.forms[1:]], spooled(host)) == (sent, [])


@pytest.mark.parametrize("ending", ["stored", "connected again", "disconnected", None])
def test_upkeep_removes_a_spooled_token_only_when_no_renewal_can_use_it(user, host, monkeypatch, ending):
    with monkeypatch.context() as killed:
        if ending == "stored":
            killed.setattr(TokenSpool, "remove", lambda *_: None)
        else:
            killed.setattr(tokens.Tokens, "_store", lambda *_: None)
        assert user.test().ok
    if ending == "connected again":
        user.connect(allowed)
    elif ending == "disconnected":
        connections.disconnect(host, CLI, "shop")
    assert len(spooled(host)) == 1
    keep_house(host, monkeypatch)
    assert len(spooled(host)) == (0 if ending else 1)


def test_upkeep_removes_a_half_written_token_unless_it_may_be_under_way(host, monkeypatch):
    (folder := host.settings.home / "renewed-tokens").mkdir()
    for name in ("old", "new"):
        (folder / f"{name}.partial").write_text(name)
    os.utime(folder / "old.partial", (0, 0))
    keep_house(host, monkeypatch)
    assert spooled(host) == [b"new"]


def test_a_data_folder_that_cannot_be_written_does_not_stop_a_renewal(user, provider, host):
    (host.settings.home / "renewed-tokens").touch()
    assert user.test().ok and user.test().ok
    assert provider.forms[-1]["refresh_token"] == "refresh-2"


def test_a_refusal_does_not_wipe_the_token_that_an_overtaken_node_stored(user, provider, host, monkeypatch):
    monkeypatch.setattr(tokens, "_GRACE_SECONDS", 0)
    monkeypatch.setattr(leases, "_RENEWALS", 0.001)
    connection = host.services.connection_store.get("shop")
    first, second = Event(), Event()
    with Toolhost() as other, ThreadPoolExecutor(2) as threads:
        provider.answer = lambda: first.wait(30) and {}
        slow = threads.submit(user.test)
        wait_until(lambda: len(provider.forms) == 2)
        provider.answer = lambda: second.wait(30) and Reply({"error": "invalid_grant"}, 400)
        lapse_leases(host)
        overtaking = threads.submit(other.services.connections.test, connection)
        wait_until(lambda: len(provider.forms) == 3)
        first.set()
        assert slow.result().ok
        second.set()
        assert overtaking.result().ok
    assert user.get(provider.api).output == [200, "2"]


def test_a_refresh_outlasts_the_time_for_a_request_and_the_closing_of_its_host(user, provider, host):
    connection = host.services.connection_store.get("shop")
    released = Event()
    provider.answer = lambda: released.wait(30) and {}
    with Toolhost(limits={"http_seconds": 0.05}) as hasty:
        assert "got no token within 0.05 s" in hasty.services.connections.test(connection).message
        wait_until(lambda: len(provider.forms) == 2)
        released.set()
    assert user.get(provider.api).output == [200, "2"]
    assert len(provider.forms) == 2


def test_a_late_refusal_of_the_old_grant_does_not_end_the_new_one(user, provider):
    released = Event()
    provider.answer = lambda: released.wait(30) and Reply({"error": "invalid_grant"}, 400)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(user.test)
        wait_until(lambda: len(provider.forms) == 2)
        provider.answer = {}
        user.connect(allowed)
        released.set()
    assert (user.connection.status, user.get(provider.api).output) == ("ready", [200, "2"])


@pytest.mark.parametrize(
    "reply",
    [Reply({"error": "invalid_client"}, 401), Reply({"error": "invalid_grant"}, 500), Reply("<html>")],
)
def test_other_failures_do_not_end_a_grant(user, provider, reply):
    provider.answer = reply
    assert not user.test().ok
    provider.answer = {}
    assert (user.connection.status, user.test().ok) == ("ready", True)


def test_a_token_that_cannot_be_renewed_shows_as_revoked_while_it_is_refused(
    user, provider, web_server, later
):
    provider.answer = {"refresh_token": None}
    user.connect(allowed)
    user.get(web_server.on("/never", Reply(status=401)))
    assert user.connection.status == "revoked"
    user.get(provider.api)
    assert user.connection.status == "ready"
    later(3601)
    assert "has expired" in user.get(provider.api).error.message
    assert user.connection.status == "revoked"


def test_a_grant_outlasts_new_hosts_but_never_goes_to_a_new_token_url(user, provider, web_server):
    user.change(hosts=["127.0.0.1", "localhost"], client_auth="post")
    assert user.test().ok
    assert provider.forms[-1]["client_secret"] == KEY
    user.change(token_url=f"{web_server.url}/other")
    assert "not connected" in user.test().message
    assert web_server.requests[-1].path == "/token"


def test_a_code_is_not_sent_on_after_a_change_or_from_another_issuer(user, provider):
    with pytest.raises(ConnectionFailedError, match="another provider"):
        user.connect(lambda url: allowed(url, "&iss=https://other.example"))
    with pytest.raises(ConflictError, match="was changed"):
        user.connect(lambda url: user.change(client_id="other") or allowed(url))
    assert len(provider.forms) == 1


def pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


def test_a_service_accounts_key_file_is_all_that_is_needed(site, provider):
    key = rsa.generate_private_key(65537, 2048)
    file = {"private_key": pem(key), "private_key_id": "k1", "client_email": "bot@example.com"}
    site.add(
        "oauth2-jwt", json.dumps(file | {"token_uri": provider.token_url}), scopes=["a", "b"], subject="ada"
    )
    assert site.get(provider.api).output == [200, "1"]
    assertion = provider.forms[0].pop("assertion")
    assert provider.forms == [{"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer"}]
    claims = jwt.decode(
        assertion, key.public_key(), ["RS256"], audience=provider.token_url, issuer="bot@example.com"
    )
    assert (claims["scope"], claims["sub"], jwt.get_unverified_header(assertion)["kid"]) == (
        "a b",
        "ada",
        "k1",
    )


def test_a_bare_key_needs_an_issuer(site, provider, host):
    key = ec.generate_private_key(ec.SECP256R1())
    site.add("oauth2-jwt", pem(key), token_url=provider.token_url, audience="them")
    assert "needs an issuer" in site.test().message
    site.change(issuer="us")
    assert site.test().ok
    assert (
        jwt.decode(provider.forms[0]["assertion"], key.public_key(), ["ES256"], audience="them")["iss"]
        == "us"
    )
    secrets.save(host, CLI, "key", "no key at all")
    assert "must hold" in site.test().message
