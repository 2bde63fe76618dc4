"""Playwright acts as soon as an element is drawn, which can be before the page's scripts listen to it."""

from functools import wraps

from playwright.sync_api import Locator, Page

# A form that htmx has sent stays marked until the page that it leads to comes. Importing a module again
# waits for its top-level `await`, which the load event does not.
_IS_READY = """() => document.readyState === "complete"
  && !document.querySelector(".htmx-request")
  && Promise.all([...document.querySelectorAll("script[type=module][src]")].map(({ src }) => import(src)))"""

_ON_AN_ELEMENT = (
    *("check", "clear", "click", "dblclick", "fill", "focus", "hover", "press", "press_sequentially"),
    *("select_option", "set_checked", "set_input_files", "uncheck"),
)
# Chromium refuses these, or cuts them off, while one page is taking the place of another.
_ON_A_PAGE = ("content", "go_back", "go_forward", "goto", "reload")


def wait_until_ready(page):
    """The page has loaded, its scripts have run, and htmx waits for no answer."""
    page.wait_for_function(_IS_READY)


def act_only_when_ready(patch):
    """Makes each action wait for that, so that no test can forget to."""
    for name in _ON_AN_ELEMENT:
        patch.setattr(Locator, name, _after(_wait_for_the_page_of, getattr(Locator, name)))
    for name in _ON_A_PAGE:
        patch.setattr(Page, name, _after(wait_until_ready, getattr(Page, name)))


def _wait_for_the_page_of(locator):
    # The element first, since it may be on a page that is yet to come.
    locator.first.wait_for(state="attached")
    wait_until_ready(locator.page)


def _after(wait, action):
    @wraps(action)
    def wait_and_act(subject, *arguments, **options):
        __tracebackhide__ = True
        wait(subject)
        return action(subject, *arguments, **options)

    return wait_and_act
