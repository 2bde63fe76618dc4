import pytest

from tests.support.connections import Site


@pytest.fixture
def site(host):
    return Site(host)
