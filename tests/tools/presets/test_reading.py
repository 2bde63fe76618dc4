import pytest

from tests.support.web_server import Reply

PROSE = "Ferries leave the harbour every hour, and the crossing takes forty minutes in calm weather. "
RSS = """<?xml version="1.0"?><rss><channel><title>News</title>
<item><title>007</title><link>/a?x=1&amp;y=2</link><pubDate>Fri, 01 Jan 2027 10:00:00 GMT</pubDate>
<description><![CDATA[<p>Fish &amp; chips</p><p>Caf&eacute;</p>]]></description></item>
<item><title>Second</title></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title type="text">News</title><entry><title>007</title>
<link rel="self" href="/self"/><link href="/a?x=1&amp;y=2"/><updated>Fri, 01 Jan 2027 10:00:00 GMT</updated>
%s</entry></feed>"""
SUMMARIES = [
    "<summary>Fish &amp; chips Café</summary>",
    '<content type="html">&lt;p&gt;Fish &amp;amp; chips&lt;/p&gt;Caf&amp;eacute;</content>',
    '<content type="html"><![CDATA[<p>Fish &amp; chips</p>Café]]></content>',
    '<content type="xhtml"><div>Fish <b>&amp;</b> chips<br/>Café</div></content>',
]


@pytest.fixture
def read(host, install, web_server):
    def run(tool_name, body, content_type, **arguments):
        install(tool_name)
        private = [web_server.url.removeprefix("http://")]
        host.tools.update(tool_name, lambda spec: spec.changed(private_hosts=private), author="test")
        web_server.on("/it", Reply(body=body.encode(), headers={"Content-Type": content_type}))
        done = host.run(tool_name, {"url": f"{web_server.url}/it", **arguments})
        assert done.error is None
        return done.output

    return run


def test_a_long_page_is_read_in_parts_without_its_menu(read):
    article = f"<p>{PROSE}<a href='/x'>More</a></p>" * 1000
    page = (
        "<!doctype html><html><head><title>Island ferries</title><script>track()</script></head>"
        f"<body><nav><a href='/'>Home</a></nav><article>{article}</article></body></html>"
    )
    output = read("read_web_page", page, "text/html", length=200)
    assert (output["title"], output["next_start"]) == ("Island ferries", 200)
    assert output["text"] == (f"{PROSE}More\n" * 3)[:200]


@pytest.mark.parametrize(
    ("body", "content_type", "wanted"),
    [
        (f"<p>{PROSE}", "text/html", {"text": PROSE.strip()}),
        ("a < b", "text/plain", {"text": "a < b"}),
        ("%PDF", "application/pdf", {"error": "This is not a web page, but application/pdf."}),
    ],
)
def test_what_is_no_whole_page_is_read_or_named(read, body, content_type, wanted):
    assert wanted.items() <= read("read_web_page", body, content_type).items()


@pytest.mark.parametrize("feed", [RSS, *(ATOM % each for each in SUMMARIES)], ids=range(5))
def test_rss_and_atom_give_the_same_entry(read, web_server, feed):
    entry = {
        "title": "007",
        "link": f"{web_server.url}/a?x=1&y=2",
        "published": "Fri, 01 Jan 2027 10:00:00 GMT",
        "summary": "Fish & chips Café",
    }
    assert read("read_feed", feed, "application/xml", count=1) == {"title": "News", "entries": [entry]}
