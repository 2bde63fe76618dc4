import pytest

from tests.support.scripts import output_of, run_body


@pytest.mark.parametrize(
    ("html", "question", "expected"),
    [
        ("caf&eacute; <b>x", "d.body.textContent", "café x"),
        ("", "d.documentElement.outerHTML", "<html><head></head><body></body></html>"),
        ("<title>A &amp; B</title><p>1<p>2", "[d.title, d.body.innerHTML]", ["A & B", "<p>1</p><p>2</p>"]),
        ("<table><tr><td>1<td>2", "d.querySelectorAll('table > tbody td').length", 2),
        ("<A HREF='/?a=1&amp;b'>", "d.querySelector('a[href]').getAttribute('href')", "/?a=1&b"),
        ("<script>ran = 1 < 2</script>", "[typeof ran, d.head.textContent]", ["undefined", "ran = 1 < 2"]),
    ],
)
def test_html_gets_the_tree_that_the_standard_gives_it(host, html, question, expected):
    body = f"const d = new DOMParser().parseFromString(params.html, 'text/html'); return {question}"
    assert output_of(host, body, {"html": html}) == expected


def test_a_feed_is_read_as_xml(host):
    xml = "<?xml version='1.0'?><rss><item><link>a</link><pubDate><![CDATA[<b>]]></pubDate></item></rss>"
    body = """const item = new DOMParser().parseFromString(params.xml,
        "application/xml").querySelector("item");
        return [item.querySelector("link").textContent, item.querySelector("pubDate").textContent]"""
    assert output_of(host, body, {"xml": xml}) == ["a", "<b>"]


def test_an_unknown_type_is_refused(host):
    assert "text/html" in run_body(host, "new DOMParser().parseFromString('<p>', 'html')").error.message


def test_a_long_article_fits_the_default_limits(host):
    html = f"<p class='text'>{'Some words of an article. ' * 20}<a href='/a/b'>More</a></p>" * 700
    body = "return new DOMParser().parseFromString(params.html, 'text/html').querySelectorAll('p a').length"
    assert output_of(host, body, {"html": html}) == 700
