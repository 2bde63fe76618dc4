"""The documents that tools search, and the model that embeds them."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited, auditing_failure
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.documents import Document, EmbeddingModel
from toolhost.host import Toolhost


def add(host: Toolhost, caller: Caller, tool_id: int, filename: str, data: bytes) -> Document:
    index, tool = host.services.index, host.tools.get_by_id(tool_id)
    with audited(host, caller, deferred=True) as audit:
        document = index.add(tool_id, filename, data)
        audit.change("document.add", f"{tool.spec.tool_name}: {filename}", {}, {"bytes": len(data)})
        return document


def delete(host: Toolhost, caller: Caller, tool_id: int, filename: str) -> None:
    index = host.services.index
    with audited(host, caller) as audit:
        tool, document = host.tools.get_by_id(tool_id), index.get(tool_id, filename)
        index.delete(tool_id, filename)
        audit.change("document.delete", f"{tool.spec.tool_name}: {filename}", {"bytes": document.size}, {})


def retry(host: Toolhost, caller: Caller, tool_id: int) -> None:
    """Queues the tool's failed and unfinished documents again."""
    index = host.services.index
    with audited(host, caller) as audit:
        tool = host.tools.get_by_id(tool_id)
        index.retry(tool_id)
        audit.event("document.retry", tool.spec.tool_name)


def embeddings_version(model: EmbeddingModel) -> str:
    return digest(model.model_dump(mode="json"))


def set_embedding_model(
    host: Toolhost, caller: Caller, model: EmbeddingModel, *, base_version: str | None = None
) -> EmbeddingModel:
    """Checks that it works, then queues a re-index of every document."""
    index = host.services.index
    with auditing_failure(host, caller, "embeddings.test_failed", model.name):
        tried = index.try_embedding_model(model)
    with audited(host, caller) as audit:
        before = index.embedding_model()
        refuse_outdated(audit, "embeddings", before.name, embeddings_version(before), base_version)
        index.use_embedding_model(tried)
        after = index.embedding_model()
        if after == before:
            audit.event("embeddings.save", after.name, "Chosen again.")
        audit.change("embeddings.save", after.name, before.model_dump(), after.model_dump())
        return after
