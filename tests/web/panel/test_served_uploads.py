import pytest

from toolhost import Context
from toolhost.forum.short_url import served_path
from toolhost.uploads import NewFile

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>top.ran.push("svg")</script></svg>'
)


@pytest.fixture
def app(app, host):
    """With a page of our origin that has no policy of its own and loads uploads in every way."""

    def path(name, text):
        return served_path(host.services.uploads.create(NewFile(name, text.encode()), Context()).short_url)

    script, page = 'ran.push("script")', '<script>top.ran.push("page")</script>'
    tags = [
        '<link rel="icon" href="data:,"><script>ran = ["own"]</script>',
        f"<img src={path('a.svg', SVG)}>",
    ]
    tags += [f"<script src={path(name, script)}></script>" for name in ("a.js", "a.txt")]
    tags += [f"<iframe src={path(name, page)}></iframe>" for name in ("a.html", "a.txt")]
    tags += [f"<iframe src={path('a.svg', SVG)}></iframe>"]
    app.add_url_rule("/careless", "careless", lambda: "".join(tags))
    return app


def test_an_upload_can_be_drawn_but_never_runs(visitor):
    page = visitor.open("/careless")
    assert page.evaluate("[ran, document.images[0].naturalWidth]") == [["own"], 7]
    assert all("Refused to execute script" in problem for problem in visitor.problems)
    visitor.problems.clear()
