"""The panel in Chromium. A conftest.py imports these fixtures; tests use `panel` or `visitor`."""

import asyncio
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.support.api import app
from tests.support.needs import program
from tests.support.readiness import act_only_when_ready, wait_until_ready

__all__ = ["app", "chromium", "panel", "site_url", "visitor"]

PASSWORD = "correct horse battery"
AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
WAIT_MS = 60_000
# What is busy is dimmed, and so has too little contrast.
IS_AT_REST = """() => ![...document.querySelectorAll("[aria-busy=true], .loading")]
  .some(element => element.checkVisibility())"""
# A page hears of a new size or theme in one frame, and Monaco redraws in the next.
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
# htmx logs these for a request that a newer one replaces. One that fails is logged under a further name.
CUT_OFF = ("htmx:afterRequest", "htmx:sendAbort")

expect.set_options(timeout=WAIT_MS / 2)


class Visitor:
    """One person's browser. `page` is Playwright's."""

    def __init__(self, context, url):
        self.url, self.context, self.problems = url, context, []
        self._expected = []
        context.set_default_timeout(WAIT_MS)
        context.on("console", self._check_message)
        context.on("weberror", lambda error: self.problems.append(f"Uncaught: {error.error.stack}"))
        context.on("request", self._check_request)
        self.page = context.new_page()

    def open(self, path):
        self.page.goto(self.url + path)
        return self.page

    def sign_in(self, username, password=PASSWORD):
        self.open("/admin/sign-in")
        self.page.get_by_label("Username").fill(username)
        self.page.get_by_label("Password").fill(password)
        self.page.get_by_role("button", name="Sign in").click()
        self.page.wait_for_url("**/admin/tools")

    def expect_refusal(self, status):
        """Chromium logs every 4xx answer as an error. This allows those with one status, or net:: code."""
        self._expected.append(str(status))

    def check_quality(self):
        """The page as it stands has no serious axe-core finding in either theme, and fits 400 px."""
        wait_until_ready(self.page)
        self.page.wait_for_function(IS_AT_REST)
        self.page.evaluate(AXE.read_text())
        for scheme, width in (("dark", 400), ("light", 1440)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": 900})
            self.page.evaluate(TWO_FRAMES)
            self.page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
            found = self.page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
            serious = [
                (finding["id"], [(node["html"], node["failureSummary"]) for node in finding["nodes"][:3]])
                for finding in found
                if finding["impact"] in ("serious", "critical")
            ]
            assert serious == [], f"{self.page.url} in {scheme} at {width} px: {serious}"

    def _check_message(self, message):
        text = message.text
        about_a_request = text.startswith(("Failed to load resource", "Response Status Error Code"))
        expected = about_a_request and any(each in text for each in self._expected)
        if message.type == "error" and not expected and text not in CUT_OFF:
            self.problems.append(f"Console: {text} at {message.location['url']}")

    def _check_request(self, request):
        if not request.url.startswith((f"{self.url}/", "data:", f"blob:{self.url}/")):
            self.problems.append(f"Request to another host: {request.url}")


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_message):
        pass


@contextmanager
def _running(loop):
    """Playwright leaves its loop marked as running, which would stop `asyncio.run` in other tests."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def chromium():
    executable = program("chromium")
    with _running(None):
        playwright = sync_playwright().start()
        loop = asyncio.get_running_loop()
        browser = playwright.chromium.launch(executable_path=executable)
    yield browser, loop
    with _running(loop):
        browser.close()
        playwright.stop()


@pytest.fixture
def site_url(app):
    """Serves the test's own `host`, in threads."""
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_QuietHandler)
    server.daemon_threads = False
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    server.server_close()


@pytest.fixture
def visitor(chromium, site_url, monkeypatch):
    """Not signed in. The test fails on a console error or a request to another host."""
    browser, loop = chromium
    act_only_when_ready(monkeypatch)
    with _running(loop), browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        visitor = Visitor(context, site_url)
        yield visitor
    assert not visitor.problems, "\n".join(visitor.problems)


@pytest.fixture
def panel(visitor, host):
    """Signed in as the admin `ada`."""
    host.services.admins.create("ada", PASSWORD)
    visitor.sign_in("ada")
    return visitor
