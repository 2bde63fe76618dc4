import pytest

from tests.support.embeddings import attach, use_model
from tests.support.needs import missing
from tests.support.scripts import cli, store
from toolhost.documents import EmbeddingModel
from toolhost.errors import ModelError

# The first test may have to download the model.
pytestmark = pytest.mark.timeout(900)

POLICIES = [
    "Customers may send goods back within thirty days and get their money returned.",
    "Parcels leave our warehouse on weekdays and reach most addresses in two days.",
    "If you cannot sign in, request a link to choose a new password.",
]


@pytest.fixture
def index(host):
    index = host.services.index
    try:
        use_model(index, index.embedding_model())
    except ModelError as error:
        missing(str(error))
    return index


@pytest.mark.slow
def test_the_default_model_finds_a_paraphrase_and_later_needs_no_network(
    index, tool, web_server, monkeypatch
):
    attach(index, tool, "a.txt", "".join(f"[[metadata {n}]]{text}" for n, text in enumerate(POLICIES)))
    questions = ["Can I have a refund?", "How long does shipping take?", "I forgot my login"]
    assert [index.search(tool, question)[0].metadata for question in questions] == ["0", "1", "2"]

    monkeypatch.setenv("HF_ENDPOINT", web_server.url)
    search = cli("docs", "search", "probe", questions[1], "--limit", 1)
    assert (search.stdout.splitlines()[0], search.stderr, web_server.requests) == ("1. a.txt (1)", "", [])


def test_text_beyond_the_models_window_counts(host, index):
    tool = store(host, "function invoke() {}", rag_chunk_tokens=2000).id
    opening = "The committee met and discussed the annual budget. " * 65
    for number, policy in enumerate(POLICIES):
        assert attach(index, tool, f"{number}.txt", opening + f"{policy} " * 8).total == 1
    assert index.search(tool, "I forgot my login")[0].filename == "2.txt"


def test_a_model_can_come_from_a_folder(index, tool, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    folder = try_to_load_from_cache(index.embedding_model().name, "tokenizer.json").removesuffix(
        "/tokenizer.json"
    )
    with pytest.raises(ModelError, match="The folder has none of onnx/"):
        use_model(index, EmbeddingModel(name=str(tmp_path)))
    use_model(index, EmbeddingModel(name=folder))
    assert attach(index, tool, "a.txt", POLICIES[0]).state == "ready"
