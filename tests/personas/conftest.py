import pytest

from tests.support.model_servers import AnthropicServer, OpenAIServer


@pytest.fixture
def model(host):
    """The default model."""
    with OpenAIServer() as server:
        server.add_to(host.services)
        yield server


@pytest.fixture(params=[OpenAIServer, AnthropicServer])
def either_model(host, request):
    with request.param() as server:
        server.add_to(host.services)
        yield server
