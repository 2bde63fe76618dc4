import pytest

from tests.support.api import *  # noqa: F403
from tests.support.browser import *  # noqa: F403
from tests.support.members import member_client
from tests.support.oauth_client import OAuthClient


@pytest.fixture
def mia(app):
    return member_client(app, "mia")


@pytest.fixture
def desk(app):
    """A client that has registered."""
    return OAuthClient(app)
