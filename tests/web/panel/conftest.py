import pytest

from tests.support.browser import *  # noqa: F403
from tests.support.panel_client import signed_in_client


@pytest.fixture
def client(app):
    """Signed in as the admin `ada`, without a browser."""
    return signed_in_client(app)


@pytest.fixture
def reader(app):
    """Signed in as the read-only `rita`."""
    return signed_in_client(app, "rita", "read_only")
