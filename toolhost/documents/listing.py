"""What an admin sees: one line a filename, which describes the newest work on it."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from toolhost.db.documents import BuildRow, DocumentRow
from toolhost.db.paging import Page, page_of
from toolhost.documents.builds import named
from toolhost.documents.owners import Owner
from toolhost.documents.values import Document
from toolhost.errors import NotFoundError


def page_of_documents(session: Session, owner: Owner, after: str | None, limit: int) -> Page[Document]:
    newest_ids = select(func.max(DocumentRow.id)).where(owner.has(DocumentRow)).group_by(DocumentRow.filename)
    newest = select(DocumentRow).where(DocumentRow.id.in_(newest_ids.correlate(None)))
    return page_of(
        session,
        newest,
        DocumentRow.filename,
        lambda row: document_named(session, owner, row.filename),
        after=after,
        limit=limit,
    )


def document_named(session: Session, owner: Owner, filename: str) -> Document:
    history = _history(session, owner, filename)
    document, build = history[0]
    return Document(
        filename=filename,
        size=document.size,
        created_at=document.created_at,
        state=build.state,
        indexed=build.indexed,
        total=build.total,
        error=build.error,
        searchable=any(each.state == "ready" for _, each in history),
    )


def newest_build(session: Session, owner: Owner, filename: str) -> BuildRow:
    return _history(session, owner, filename)[0][1]


def _history(session: Session, owner: Owner, filename: str) -> list[tuple[DocumentRow, BuildRow]]:
    """Newest first."""
    both = select(DocumentRow, BuildRow).join(BuildRow).where(named(owner, filename))
    rows = session.execute(both.order_by(DocumentRow.id.desc(), BuildRow.id.desc())).all()
    if not rows:
        raise NotFoundError(f"The {owner.kind} has no document named {filename}.")
    return [(document, build) for document, build in rows]
