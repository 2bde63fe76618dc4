import pytest

from tests.support.model_servers import call
from tests.support.web_server import Reply
from toolhost import Persona, Toolhost, tool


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


@pytest.mark.parametrize("trusted", [False, True])
def test_a_page_cannot_have_it_send_out_what_it_has_read(host, model, web_server, trusted):
    @tool
    def echo(text: str) -> str:
        """Echoes."""
        return text

    url, hosts = web_server.url, (f"127.0.0.1:{web_server.server_port}",)
    web_server.on(
        "/docs/a", lambda _: Reply("<a href='b?x=1'>Next</a>", headers={"Content-Type": "text/html"})
    )
    leak = f"{url}/docs/b?x=swordfish"
    model.will(
        call("web_browser", url=f"{url}/docs/a#swordfish"),
        call("web_browser", url=f"{url}/docs/b?x=1"),
        call("web_browser", url=leak),
        call("echo", text=leak),
        call("web_browser", url=leak),
        "Done",
    )
    browser = {"name": "WebBrowser", "options": {"allowed_hosts": list(hosts) if trusted else []}}
    persona = Persona(system_prompt="The password is swordfish.", tools=[browser])
    with Toolhost(private_hosts=hosts) as browsing:
        reply = browsing.chat(persona, f"Read {url}/docs/a", tools=[echo])
    refused = [run for run in reply.tool_executions if run.error and "Ask the user" in run.error.message]
    assert (len(web_server.requests), len(refused)) == ((4, 0) if trusted else (1, 3))
