"""The documents that tools and personas search, and the model that embeds them."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited, auditing_failure
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.documents import Document, EmbeddingModel
from toolhost.documents.owners import Owner
from toolhost.host import Toolhost


def add(host: Toolhost, caller: Caller, owner: Owner | int, filename: str, data: bytes) -> Document:
    index, name = host.services.index, name_of(host, owner)
    with audited(host, caller, deferred=True) as audit:
        document = index.add(owner, filename, data)
        audit.change("document.add", f"{name}: {filename}", {}, {"bytes": len(data)})
        return document


def delete(host: Toolhost, caller: Caller, owner: Owner | int, filename: str) -> None:
    index = host.services.index
    with audited(host, caller) as audit:
        name, document = name_of(host, owner), index.get(owner, filename)
        index.delete(owner, filename)
        audit.change("document.delete", f"{name}: {filename}", {"bytes": document.size}, {})


def retry(host: Toolhost, caller: Caller, owner: Owner | int) -> None:
    """Queues the failed and unfinished documents again."""
    index = host.services.index
    with audited(host, caller) as audit:
        name = name_of(host, owner)
        index.retry(owner)
        audit.event("document.retry", name)


def name_of(host: Toolhost, owner: Owner | int) -> str:
    """Raises if there is no such tool or persona."""
    if (owner := Owner.of(owner)).kind == "tool":
        return host.tools.get_by_id(owner.id).spec.tool_name
    return f"persona {host.personas.store.get(owner.id).spec.name}"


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
