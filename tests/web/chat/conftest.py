from threading import Event

import pytest

from tests.support.api import admin, client_with, model
from tests.support.browser import *  # noqa: F403
from tests.support.browser import __all__ as browser_fixtures
from tests.web.chat.chatting import Member

__all__ = ["admin", "client_with", "model", *browser_fixtures]


@pytest.fixture
def mia(app):
    return Member(app, "mia")


@pytest.fixture
def gate():
    """Holds a server's answer back."""
    gate = Event()
    yield gate
    gate.set()
