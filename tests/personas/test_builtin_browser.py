import pytest

from tests.support.model_servers import call
from tests.support.web_server import Reply
from toolhost import Persona, Toolhost


@pytest.fixture
def browse(host, model, web_server):
    def visit(path, private_hosts=(f"127.0.0.1:{web_server.server_port}",), **options):
        model.will(call("web_browser", url=web_server.url + path), "Done")
        persona = Persona(system_prompt="Help.", tools=[{"name": "WebBrowser", "options": options}])
        with Toolhost(private_hosts=private_hosts) as browsing:
            (run,) = browsing.chat(persona, f"Read {web_server.url}{path}.").tool_executions
        return run.error.message if run.error else run.output

    return visit


def test_it_follows_redirects_and_reads_what_a_reader_sees(browse, web_server):
    page = "<nav>Menu</nav><script>x()</script><h1>Café</h1><a href='/more'>More</a>".encode("latin-1")
    web_server.on("/old", lambda _: Reply(status=302, headers={"Location": "/new"}))
    web_server.on("/new", lambda _: Reply(page, headers={"Content-Type": "text/html; charset=latin-1"}))
    assert browse("/old") == {
        "url": f"{web_server.url}/new",
        "text": f"# Café\n\n[More]({web_server.url}/more)",
    }


def test_it_is_held_to_the_address_rules_and_to_its_hosts(browse, web_server):
    refusal = browse("/page", private_hosts=())
    assert "127.0.0.1" in refusal and "open it in TOOLHOST_PRIVATE_HOSTS" in refusal
    assert "allowed hosts" in browse("/page", allowed_hosts="docs.example.com, example.org")
    assert not web_server.requests


def test_it_says_what_it_cannot_read(browse, web_server):
    web_server.on("/zip", lambda _: Reply(b"PK", headers={"Content-Type": "application/zip"}))
    web_server.on("/gone", lambda _: Reply("No", 404))
    assert "application/zip" in browse("/zip") and "status 404" in browse("/gone")
