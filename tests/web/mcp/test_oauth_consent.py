"""Discovery, registration, metadata documents and the consent page."""

import html
import re
import ssl

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import ECHO
from tests.support.oauth_client import BASE, CALLBACK, OAuthClient, query_of, register
from tests.support.panel_client import signed_in_client
from tests.support.scripts import store
from tests.support.web_server import Reply, WebServer
from toolhost.accounts import authorizations, oauth_clients
from toolhost.accounts.oauth_clients import ClientMetadata, destination_of
from toolhost.errors import InvalidError
from toolhost.web.app import create_app
from toolhost.web.mcp.oauth import endpoints
from toolhost.web.mcp.oauth.client_documents import document_url


def site_at(host, public_url):
    host.settings.public_url = public_url
    return create_app(host).test_client()


def test_the_401_leads_to_both_documents_under_the_public_url(host):
    base = "https://tools.example/toolhost"
    http = site_at(host, base)
    challenge = http.post("/toolhost/mcp", headers={"Host": "other.example"}).headers["WWW-Authenticate"]
    assert (
        challenge
        == f'Bearer resource_metadata="{base}/.well-known/oauth-protected-resource/mcp", scope="tools"'
    )
    resource = http.get("/toolhost/.well-known/oauth-protected-resource/mcp").json
    assert (resource["resource"], resource["authorization_servers"]) == (f"{base}/mcp", [base])
    server = http.get("/.well-known/oauth-authorization-server/toolhost").json
    assert (server["issuer"], server["token_endpoint"]) == (base, f"{base}/oauth/token")
    assert http.get("/.well-known/oauth-authorization-server/other").status_code == 404
    # The proxy has ended TLS.
    refused = http.post("http://tools.example/toolhost/oauth/token", data={"grant_type": "password"})
    assert refused.json["error"] == "unsupported_grant_type"


@pytest.mark.parametrize(
    ("asked", "issuer"), [("localhost:9000", "localhost:9000"), ("other.example", "127.0.0.1:8000")]
)
def test_a_local_server_goes_by_any_local_name_and_no_other(app, asked, issuer):
    found = app.test_client().get(f"http://{asked}/.well-known/oauth-authorization-server").json
    assert found["issuer"] == f"http://{issuer}"


def test_there_is_no_oauth_over_plain_http(host):
    http = site_at(host, "http://tools.example")
    assert http.post("/mcp").headers["WWW-Authenticate"] == "Bearer"
    assert "TOOLHOST_PUBLIC_URL" in http.post("/oauth/register", json={}).json["error"]["message"]


@pytest.mark.parametrize(
    "uri",
    [
        "http://client.example/cb",
        "http://localhost.client.example/cb",
        "javascript:alert(1)",
        "data:text/html,x",
        "file:///tmp/x",
        "https://client.example/cb#part",
        "https://trusted.example@client.example/",
        "https://trusted.example\\@client.example/",
        "https://clïent.example/",
        "https://[broken/",
        "/relative",
    ],
)
def test_an_unsafe_redirect_is_not_registered(app, uri):
    answer = register(app, redirect_uris=[uri])
    assert (answer.status_code, answer.json["error"]) == (400, "invalid_redirect_uri")


@pytest.mark.parametrize(
    "metadata",
    [
        {"client_name": "x" * 101},
        {"client_name": "Desk\u202e"},
        {"grant_types": ["client_credentials"]},
        {"response_types": ["token"]},
        {"token_endpoint_auth_method": "private_key_jwt"},
    ],
)
def test_other_metadata_is_checked(app, metadata):
    answer = register(app, **metadata).json
    assert (
        answer["error"] == "invalid_client_metadata" and next(iter(metadata)) in answer["error_description"]
    )


def test_registration_is_bounded_and_spares_clients_in_use(app, host, mia, desk, monkeypatch):
    desk.connect(mia)
    assert register(app, software_id="x" * 10_000).status_code == 413
    monkeypatch.setattr(oauth_clients, "MAX_NEVER_ALLOWED", 2)
    monkeypatch.setattr(endpoints, "REGISTRATIONS_PER_HOUR", 5)
    ids = [desk.id, *(OAuthClient(app).id for _ in range(3))]
    assert [bool(host.services.oauth_clients.find(one)) for one in ids] == [True, False, True, True]
    refused = register(app)
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0


@given(st.text("0123456789:/@.\\#?ab", max_size=12), st.sampled_from(["http://127.0.0.1", "http://[::1]"]))
def test_only_the_port_of_a_loopback_redirect_may_differ(inserted, origin):
    metadata = ClientMetadata(redirect_uris=[f"{origin}:3000/cb", "https://client.example/cb"])
    is_a_port = bool(re.fullmatch(r":\d{1,5}", inserted)) and int(inserted[1:]) < 2**16
    assert metadata.redirects_to(f"{origin}{inserted}/cb") == (is_a_port or not inserted)
    assert metadata.redirects_to(f"https://client.example{inserted}/cb") == (not inserted)


@pytest.mark.parametrize("uri", ["http://localhost/cb", "com.example.app:/cb", "cursor://app.example/cb"])
def test_a_program_on_the_device_is_never_shown_as_a_site(app, mia, uri):
    client = OAuthClient(app, redirect_uris=[uri])
    assert destination_of(uri) is None
    assert "a program on this device" in mia.get(client.authorize_url(redirect_uri=uri)).text
    assert client.ask(mia, redirect_uri=uri).startswith(f"{uri}?code=")


def test_the_page_names_the_client_its_redirect_and_the_tools(app, host, mia):
    store(host, ECHO, "open", name="Open <tool>"), store(host, ECHO, "guarded", grants=["forum_admin"])
    page = mia.get(OAuthClient(app, client_name="<b>Desk</b>").authorize_url())
    assert all(part in page.text for part in ("&lt;b&gt;Desk", CALLBACK, "Open &lt;tool&gt;", "mia"))
    assert "guarded" not in page.text and "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert host.services.authorizations.list().items == []


def test_both_answers_carry_the_state_and_the_issuer(mia, desk):
    allowed, denied = query_of(desk.ask(mia, scope="openid")), query_of(desk.ask(mia, "deny"))
    assert (denied["error"], "code" in denied, "code" in allowed) == ("access_denied", False, True)
    assert {(each["state"], each["iss"]) for each in (allowed, denied)} == {("a b&c", BASE)}


def test_a_popup_keeps_its_opener_through_the_sign_in(app, desk):
    pages = app.test_client().get(desk.authorize_url(), follow_redirects=True)
    policies = [page.headers["Cross-Origin-Opener-Policy"] for page in (*pages.history, pages)]
    assert policies == ["unsafe-none"] * 2
    assert app.test_client().get("/sign-in").headers["Cross-Origin-Opener-Policy"] == "same-origin"


def test_consent_needs_a_sign_in_the_csrf_token_and_tools(app, host, mia, desk):
    assert app.test_client().get(desk.authorize_url()).location.startswith("/sign-in?next=")
    assert mia.http.post(desk.authorize_url(), data={"answer": "allow"}).status_code == 403
    reader = signed_in_client(app, "rita", "read_only")
    assert reader.post(desk.authorize_url(), {"answer": "allow"}).status_code == 403
    assert host.services.authorizations.list().items == []


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"redirect_uri": "https://other.example/callback"}, None),
        ({"client_id": "unknown"}, None),
    ],
)
def test_a_bad_request_redirects_nowhere_by_itself(mia, desk, change, error):
    page = mia.get(desk.authorize_url(**change))
    link = re.search(r'href="(https:[^"]+)"', page.text)
    assert page.status_code in (400, 422)
    assert (link and re.search(r"error=(\w+)", html.unescape(link[1]))[1]) == error
    assert mia.post(desk.authorize_url(**change), {"answer": "allow"}).status_code == 422


def test_one_person_allows_only_so_many(mia, desk, monkeypatch):
    monkeypatch.setattr(authorizations, "MAX_PER_PERSON", 1)
    assert "Revoke one first" in mia.post(desk.connect(mia).authorize_url(), {"answer": "allow"}).text


@pytest.fixture
def publisher(host, tmp_path):
    """Serves a metadata document at `document_url`."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    host.settings.ca_bundle = tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(host.settings.ca_bundle)
    with WebServer(context) as server:
        server.document_url = server.on("/client.json", lambda _request: server.document)
        server.document = {
            "client_id": server.document_url,
            "client_name": "Published",
            "redirect_uris": [CALLBACK],
            "grant_types": ["authorization_code", "refresh_token"],
        }
        yield server


def test_a_metadata_document_stands_in_for_registration(publisher, app, host, mia):
    client = OAuthClient(app, publisher.document_url)
    assert app.test_client().get(client.authorize_url()).status_code == 302
    assert client.redeem("thc_0").json["error"] == "invalid_client"
    assert publisher.requests == []
    assert "given by 127.0.0.1:" in mia.get(client.authorize_url()).text
    assert client.connect(mia).is_admitted() and client.refresh().status_code == 200
    assert len(publisher.requests) == 2
    publisher.document["redirect_uris"] = ["https://client.example/moved"]
    assert mia.get(client.authorize_url()).status_code == 422


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"client_id": "https://client.example/client.json"}, "other than its own URL"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "token_endpoint_auth_method"),
        ({"redirect_uris": ["javascript:0"]}, "redirect_uris"),
        ({"logo_uri": "x" * 10_000}, "could not be read"),
        (Reply("", 302, {"Location": "/moved.json"}), "answered 302"),
        (Reply("<html>"), "JSON"),
    ],
)
def test_a_bad_document_is_refused(publisher, app, mia, change, reason):
    publisher.document = change if isinstance(change, Reply) else publisher.document | change
    page = mia.get(OAuthClient(app, publisher.document_url).authorize_url())
    assert (page.status_code, reason in page.text, len(publisher.requests)) == (422, True, 1)


def test_a_document_is_fetched_under_the_address_rules(publisher, host, request):
    host.settings.private_hosts = ()
    app, mia = request.getfixturevalue("app"), request.getfixturevalue("mia")
    assert "could not be read" in mia.get(OAuthClient(app, publisher.document_url).authorize_url()).text
    assert publisher.requests == []


def test_why_a_document_was_not_fetched_is_for_the_log_alone(publisher, app, mia, caplog):
    def page_for(url):
        page = mia.get(OAuthClient(app, url).authorize_url())
        return re.search(r"could not be read[^<]*", page.text)[0]

    publisher.document["logo_uri"] = "x" * 10_000
    urls = publisher.document_url, publisher.document_url.replace("127.0.0.1", "localhost")
    assert page_for(urls[0]) == page_for(urls[1])
    causes = {record.getMessage().partition("be read: ")[2] for record in caplog.records}
    assert len(causes - {""}) == 2


@pytest.mark.parametrize(
    "rest", ["a.example", "a.example/", "a.example/x/../c", "u@a.example/c", "a.example/c#x"]
)
def test_a_documents_url_is_plain(rest):
    with pytest.raises(InvalidError, match="must be a plain one"):
        document_url(f"https://{rest}")
