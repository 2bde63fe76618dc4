"""The documents that a tool or a persona searches, and the model that embeds them."""

from pydantic import Field

from toolhost.admin import documents
from toolhost.db.paging import Page
from toolhost.documents import Document, EmbeddingModel, Hit, Index
from toolhost.documents.owners import Owner
from toolhost.documents.values import DEFAULT_HITS, MAX_HITS
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Documents")


class DocumentSearch(Input):
    query: str
    filename: list[str] = Field(default=[], description="Search only these documents, which must exist.")
    limit: int = Field(default=DEFAULT_HITS, ge=1, le=MAX_HITS)


@resource.operation("GET /tools/<tool_name>/documents")
def list_documents(tool_name: str, query: Paging) -> Page[Document]:
    """List a tool's documents"""
    return _index().list(_id_of(tool_name), **dict(query))


@resource.operation("PUT /tools/<tool_name>/documents/<filename>", status=202)
def add_document(tool_name: str, filename: str, body: bytes) -> Document:
    """Add or replace a document

    The body is the file. Indexing goes on after the answer: read the document until its `state` is `ready`.
    """
    return documents.add(current_host(), current_caller(), _id_of(tool_name), filename, body)


@resource.operation("GET /tools/<tool_name>/documents/<filename>")
def get_document(tool_name: str, filename: str) -> Document:
    """Read how far a document is indexed"""
    return _index().get(_id_of(tool_name), filename)


@resource.operation("DELETE /tools/<tool_name>/documents/<filename>")
def delete_document(tool_name: str, filename: str) -> None:
    """Delete a document"""
    documents.delete(current_host(), current_caller(), _id_of(tool_name), filename)


@resource.operation("GET /tools/<tool_name>/index")
def search_documents(tool_name: str, query: DocumentSearch) -> Page[Hit]:
    """Search a tool's documents, as its script would"""
    return _search(_id_of(tool_name), query)


@resource.operation("POST /tools/<tool_name>/index/retry")
def retry_indexing(tool_name: str) -> None:
    """Queue a tool's failed documents again"""
    documents.retry(current_host(), current_caller(), _id_of(tool_name))


@resource.operation("GET /personas/<path:name>/documents")
def list_persona_documents(name: str, query: Paging) -> Page[Document]:
    """List a persona's documents"""
    return _index().list(_persona(name), **dict(query))


@resource.operation("PUT /personas/<path:name>/documents/<filename>", status=202)
def add_persona_document(name: str, filename: str, body: bytes) -> Document:
    """Add or replace a persona's document

    The body is the file. Once its `state` is `ready`, it is searched for each question.
    """
    return documents.add(current_host(), current_caller(), _persona(name), filename, body)


@resource.operation("GET /personas/<path:name>/documents/<filename>")
def get_persona_document(name: str, filename: str) -> Document:
    """Read how far a persona's document is indexed"""
    return _index().get(_persona(name), filename)


@resource.operation("DELETE /personas/<path:name>/documents/<filename>")
def delete_persona_document(name: str, filename: str) -> None:
    """Delete a persona's document"""
    documents.delete(current_host(), current_caller(), _persona(name), filename)


@resource.operation("GET /personas/<path:name>/index")
def search_persona_documents(name: str, query: DocumentSearch) -> Page[Hit]:
    """Search a persona's documents"""
    return _search(_persona(name), query)


@resource.operation("POST /personas/<path:name>/index/retry")
def retry_persona_indexing(name: str) -> None:
    """Queue a persona's failed documents again"""
    documents.retry(current_host(), current_caller(), _persona(name))


@resource.operation("GET /embedding-model")
def get_embedding_model() -> EmbeddingModel:
    """Read the embedding model"""
    return tagged(_index().embedding_model(), documents.embeddings_version)


@resource.operation("PUT /embedding-model", headers=IF_MATCH)
def set_embedding_model(body: EmbeddingModel) -> EmbeddingModel:
    """Change the embedding model

    It is tried first. Then every document is indexed again.
    """
    model = documents.set_embedding_model(current_host(), current_caller(), body, base_version=base_version())
    return tagged(model, documents.embeddings_version)


def _search(owner: Owner | int, wanted: DocumentSearch) -> Page[Hit]:
    for filename in dict.fromkeys(wanted.filename):
        _index().get(owner, filename)
    return Page(items=[*_index().search(owner, wanted.query, filenames=wanted.filename, limit=wanted.limit)])


def _index() -> Index:
    return current_host().services.index


def _id_of(tool_name: str) -> int:
    return current_host().tools.get(tool_name).id


def _persona(name: str) -> Owner:
    return Owner("persona", current_host().personas.store.get(name).id)
