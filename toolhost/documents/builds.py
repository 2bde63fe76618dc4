"""The life of a build: planned, filled, made the searchable one, retired, swept away.

Every change is made under the owner's lock, so that processes which work at once agree.
"""

import uuid
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.documents import BuildRow, DocumentRow, EmbeddingModelRow, FragmentRow
from toolhost.documents.embedders import CURRENT_MODEL_ID
from toolhost.documents.owners import Owner
from toolhost.jobs import Jobs

JOB_NAME = "index"
SWEEP_BATCH = 1000
IS_LIVE = BuildRow.document_id.is_not(None)
IS_SEARCHABLE = IS_LIVE & (BuildRow.state == "ready")
IS_UNFINISHED = IS_LIVE & (BuildRow.state == "indexing")


def owner_of(build: BuildRow) -> Owner:
    return Owner.of_ids(build.tool_id, build.persona_id)


def plan(session: Session, jobs: Jobs, owner: Owner) -> None:
    """Gives each document a build with today's settings, and asks for the jobs that are missing."""
    document_ids = session.scalars(select(DocumentRow.id).where(owner.has(DocumentRow))).all()
    if not document_ids:
        return
    wanted, up_to_date = _wanted_settings(session, owner), set()
    for build in session.scalars(select(BuildRow).where(owner.has(BuildRow), IS_LIVE)):
        if all(getattr(build, name) == value for name, value in wanted.items()):
            up_to_date.add(build.document_id)
        elif build.state != "ready":
            build.document_id = None
    for document_id in document_ids:
        if document_id not in up_to_date:
            session.add(build := BuildRow(**owner.columns, document_id=document_id, **wanted))
            session.flush()
            request(session, jobs, build)


def request(session: Session, jobs: Jobs, build: BuildRow) -> None:
    """Asks for a new job, which takes the place of any earlier one."""
    build.state, build.error, build.job_key = "indexing", None, uuid.uuid4().hex
    remind(session, jobs, build)


def remind(session: Session, jobs: Jobs, build: BuildRow) -> None:
    """Asks for the build's own job, which keeps its place if it is queued already."""
    jobs.enqueue(JOB_NAME, build.job_key, [build.id, build.job_key], session)


def make_searchable(session: Session, build: BuildRow) -> None:
    """In one step it takes the place of the document's older build, and of older files of that name."""
    build.state = "ready"
    document = session.get_one(DocumentRow, build.document_id)
    older = (BuildRow.document_id == document.id) & (BuildRow.id != build.id)
    session.execute(update(BuildRow).where(older).values(document_id=None))
    session.execute(
        delete(DocumentRow).where(named(owner_of(build), document.filename), DocumentRow.id < document.id)
    )


def named(owner: Owner, filename: str) -> ColumnElement[bool]:
    return (owner.has(DocumentRow)) & (DocumentRow.filename == filename)


def sweep(database: Database, owner: Owner) -> None:
    """Deletes retired builds in short transactions, as runs wait for SQLite's one write lock."""
    with database.read() as session:
        retired = session.scalars(select(BuildRow.id).where(owner.has(BuildRow), ~IS_LIVE)).all()
    for build_id in retired:
        some = select(FragmentRow.id).filter_by(build_id=build_id).limit(SWEEP_BATCH)
        while True:
            with database.write() as session:
                owner.lock(session)
                if ids := session.scalars(some).all():
                    session.execute(delete(FragmentRow).where(FragmentRow.id.in_(ids)))
                    continue
                session.execute(delete(BuildRow).filter_by(id=build_id))
                break
    if retired:
        forget_unused_models(database)


def forget_unused_models(database: Database) -> None:
    """That frees their secrets."""
    with database.write() as session:
        is_old = EmbeddingModelRow.id < CURRENT_MODEL_ID.correlate(None).scalar_subquery()
        session.execute(
            delete(EmbeddingModelRow).where(is_old, EmbeddingModelRow.id.not_in(select(BuildRow.model_id)))
        )


def _wanted_settings(session: Session, owner: Owner) -> dict[str, Any]:
    tokens, overlap = owner.chunk_sizes(session)
    return {"model_id": session.scalar(CURRENT_MODEL_ID), "chunk_tokens": tokens, "overlap_tokens": overlap}
