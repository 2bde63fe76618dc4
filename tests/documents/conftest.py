import pytest

from tests.support.embeddings import use_endpoint
from tests.support.scripts import store


@pytest.fixture
def index(host, web_server):
    use_endpoint(host.services.index, web_server)
    return host.services.index


@pytest.fixture
def tool(host):
    """The id of a tool with short fragments."""
    return store(host, "function invoke() {}", rag_chunk_tokens=12, rag_chunk_overlap_tokens=0).id
