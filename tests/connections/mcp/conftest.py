import pytest

from tests.support.mcp_servers import SdkServer


@pytest.fixture(scope="package")
def running_server():
    server = SdkServer()
    yield server
    server.close()


@pytest.fixture
def server(running_server):
    running_server.reset()
    return running_server
